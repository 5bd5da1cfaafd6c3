"""Says no in the form that the caller can read."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from inventory.web.text_reply import bare_text
from portal.web.views import failure


def is_browser(request: HttpRequest) -> bool:
    return "text/html" in request.META.get("HTTP_ACCEPT", "")


def refuse(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if is_browser(request) or request.path_info.startswith("/api/"):
        return failure(request, status, code, message)
    return bare_text(message, status)


def ask_for_token(request: HttpRequest, code: str, cause: str) -> HttpResponse:
    page = request.build_absolute_uri(reverse("tokens"))
    remedy = f"Make a token at {page} and send it as the header `Authorization: Bearer TOKEN`."
    response = refuse(request, 401, code, f"{cause} {remedy}")
    response["WWW-Authenticate"] = "Bearer"
    return response


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        f"The form did not come from this portal's own page: {reason} Load the page again, with cookies "
        "allowed. Behind a proxy, GPU_PORTAL_URL must be the address that users type."
    )
    return refuse(request, 403, "permission_denied", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, 403, "permission_denied", "You do not have permission to do this.")
