from django.conf import settings
from django.http import HttpRequest, HttpResponse

from portal.middleware import Handler
from portal.views import failure


def refuse_large_bodies(get_response: Handler) -> Handler:
    """Refuses before anything is read. Django never reads past the length that a request declares."""
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def middleware(request: HttpRequest) -> HttpResponse:
        length = str(request.META.get("CONTENT_LENGTH") or 0)
        if length.isdecimal() and (len(length) > 20 or int(length) > limit):
            message = (
                f"The request is larger than {limit >> 20} MiB. Of a long log, send the end: tail -c 10M."
            )
            return failure(request, 413, "too_large", message)
        return get_response(request)

    return middleware
