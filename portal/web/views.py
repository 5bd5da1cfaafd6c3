"""The health check and the error pages."""

import sys

from django.core.exceptions import DisallowedHost
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from inventory.models import Collection
from inventory.web.text_reply import bare_text, wants_text
from portal.api.errors import error_response
from portal.storage.outage import database_outage


def health(request: HttpRequest) -> HttpResponse:
    try:
        Collection.objects.exists()
    except DatabaseError:
        return JsonResponse({"ok": False, "problem": "the database does not answer"}, status=503)
    return JsonResponse({"ok": True})


def api_home(request: HttpRequest) -> HttpResponse:
    return redirect("api-docs")


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    explained = exception.args and isinstance(exception.args[0], str)
    message = exception.args[0] if explained else "There is nothing at this address."
    if _is_api(request) or wants_text(request):
        return failure(request, 404, "not_found", message)
    return render(request, "not_found.html", {"message": message}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request cannot be read."
    if isinstance(exception, DisallowedHost):
        message = "The portal does not answer to this host name. Add it to GPU_PORTAL_ALLOWED_HOSTS."
    return failure(request, 400, "bad_request", message)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception."""
    if outage := database_outage(sys.exception()):
        response = failure(request, 503, "unavailable", f"{outage} Try again shortly.")
        response["Retry-After"] = "30"
        return response
    return failure(
        request,
        500,
        "server_error",
        "The portal ran into an error. If it happens again, tell an admin, "
        "who will find the cause in the portal's log.",
    )


def failure(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    """An error that needs neither the database nor a valid request."""
    if _is_api(request):
        return error_response(status, code, message)
    if wants_text(request):
        return bare_text(message, status)
    return HttpResponse(render_to_string("failure.html", {"message": message}), status=status)
