from collections.abc import Callable, Iterable
from functools import wraps
from typing import Literal

from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.cache import patch_vary_headers

from inventory.current import cluster_of

View = Callable[[HttpRequest], HttpResponse]
Outcome = Literal["ok", "nothing-fits", "fault-found"]
_TERMINAL_PROGRAMS = ("curl/", "wget/", "httpie/")


def wants_text(request: HttpRequest) -> bool:
    accept: str = request.META.get("HTTP_ACCEPT", "")
    if "format" in request.GET or "html" in accept:
        return request.GET.get("format") == "text"
    program: str = request.META.get("HTTP_USER_AGENT", "").lower()
    return accept.startswith("text/plain") or program.startswith(_TERMINAL_PROGRAMS)


def page_or_text(view: View) -> View:
    """For a view that asks `wants_text`. Its "not found" is text too."""

    @wraps(view)
    def negotiated(request: HttpRequest) -> HttpResponse:
        try:
            response = view(request)
        except Http404 as error:
            if not wants_text(request):
                raise
            response = bare_text(str(error), 404)
        patch_vary_headers(response, ["Accept", "User-Agent"])
        return response

    return negotiated


def bare_text(text: str, status: int = 200) -> HttpResponse:
    """Nothing in it can steer a terminal, whoever wrote it."""
    lines = (
        line if line.isprintable() else "".join(c if c.isprintable() or c == "\t" else "?" for c in line)
        for line in text.strip("\n").split("\n")
    )
    return HttpResponse("\n".join(lines) + "\n", "text/plain; charset=utf-8", status)


def text_reply(request: HttpRequest, lines: Iterable[str], outcome: Outcome = "ok") -> HttpResponse:
    """The lines under the banners that every page has."""
    banners = render_to_string("banners.txt", {"cluster": cluster_of(request)}).strip()
    response = bare_text("\n".join([banners, "", *lines]))
    response["Portal-Outcome"] = outcome
    return response


def no_reading() -> HttpResponse:
    return bare_text("The portal has not been able to read Slurm yet, so it cannot say what is free.", 503)
