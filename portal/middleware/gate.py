"""Enforces GPU_PORTAL_REQUIRE_SIGN_IN by path, so that new and unknown routes are covered too."""

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_cache_control

from portal.access.refusals import ask_for_token, is_browser
from portal.middleware import Handler

_OPEN = frozenset({"/healthz", "/logo", "/accounts/login/", "/accounts/oidc/", "/accounts/oidc/callback/"})
_OPEN |= {"/alerts/stop/"}  # The signed token in its address stands for the user.


def require_sign_in(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info in _OPEN:
            return get_response(request)
        if request.user.is_authenticated:
            response = get_response(request)
            patch_cache_control(response, private=True)
            return response
        if is_browser(request):
            # A redirect after signing in cannot send a form again.
            return redirect_to_login(request.get_full_path() if request.method == "GET" else "")
        response = ask_for_token(request, "not_authenticated", "This portal requires signing in.")
        if "HTTP_HX_REQUEST" in request.META:
            response["HX-Refresh"] = "true"  # an open page whose session has ended
        return response

    return middleware
