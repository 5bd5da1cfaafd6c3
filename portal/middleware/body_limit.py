from django.conf import settings
from django.http import HttpRequest, HttpResponse

from portal.access.refusals import refuse
from portal.middleware import Handler

# A failed sign-in is stored with its form.
_ACCOUNT_FORM_BYTES = 16 * 1024


def refuse_large_bodies(get_response: Handler) -> Handler:
    """Refuses before anything is read. Django never reads past the length that a request declares."""
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def middleware(request: HttpRequest) -> HttpResponse:
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal():
            size = int(length) if len(length) <= 20 else limit + 1
            if size > _ACCOUNT_FORM_BYTES and request.path_info.startswith("/accounts/"):
                return refuse(
                    request, 413, "too_large", f"The form is larger than {_ACCOUNT_FORM_BYTES >> 10} KiB."
                )
            if size > limit:
                message = (
                    f"The request is larger than {limit >> 20} MiB. If your log is that long, "
                    "send the end of it, which `tail -c 10M FILE` prints."
                )
                return refuse(request, 413, "too_large", message)
        elif "HTTP_TRANSFER_ENCODING" in request.META:  # Django would take the body for empty
            return refuse(
                request, 411, "length_required", "Send the body with Content-Length, not in chunks."
            )
        return get_response(request)

    return middleware
