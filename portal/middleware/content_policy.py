"""django-csp's header, built once: its own middleware builds it anew for each reply."""

from csp.constants import HEADER
from csp.utils import build_policy
from django.http import HttpRequest, HttpResponse

from portal.middleware import Handler


def add_content_policy(get_response: Handler) -> Handler:
    usual = build_policy()
    framed = build_policy(replace={"frame-ancestors": None})

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if HEADER not in response.headers:
            response[HEADER] = framed if getattr(response, "xframe_options_exempt", False) else usual
        return response

    return middleware
