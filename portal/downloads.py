from importlib.resources import files

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe


@require_safe
def gpus(request: HttpRequest) -> HttpResponse:
    """The terminal client, with this portal's address in it."""
    address = request.build_absolute_uri(reverse("availability"))
    source = (
        files("portal").joinpath("gpus.py").read_text().replace('PORTAL = ""', f"PORTAL = {address!a}", 1)
    )
    return HttpResponse(source, "text/plain; charset=utf-8")
