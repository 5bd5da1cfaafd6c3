"""Counts in this process's memory: the libraries use a cache, which costs more than most replies."""

import math
from time import monotonic

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from portal.access.refusals import refuse
from portal.api.authentication import TOKEN
from portal.middleware import Handler
from portal.models import ApiToken

WINDOW_SECONDS = 60
_MAX_CALLERS = 100_000
_BYTES_A_REQUEST = 64 * 1024
# Hashing a password, or calling the provider, takes as long as many requests.
_COSTS = {
    ("POST", "/accounts/login/"): 50,
    ("POST", "/accounts/password/"): 50,
    ("GET", "/accounts/oidc/"): 10,
}


def limit_rate(get_response: Handler) -> Handler:
    limit = settings.RATE_LIMIT
    # Threads share these without a lock: a lost count only lets one request more through.
    spent: dict[str | int, int] = {}
    window_ends = -math.inf

    def middleware(request: HttpRequest) -> HttpResponse:
        nonlocal window_ends
        token = request.META.get(TOKEN)
        # All nodes share one token, and often one address.
        if request.path_info == "/healthz" or (token and token.scope == ApiToken.Scope.AGENT):
            return get_response(request)
        now = monotonic()
        if now >= window_ends or len(spent) >= _MAX_CALLERS:
            window_ends = now + WINDOW_SECONDS
            spent.clear()
        caller = token.user_id if token else request.META.get("REMOTE_ADDR", "")
        so_far = spent.get(caller, 0)
        if so_far >= limit:
            return _too_many(request, limit, math.ceil(window_ends - now), bool(token))
        spent[caller] = so_far + _cost(request)
        return get_response(request)

    return middleware


def _cost(request: HttpRequest) -> int:
    length = str(request.META.get("CONTENT_LENGTH", ""))
    for_body = int(length) // _BYTES_A_REQUEST if length.isdecimal() else 0
    return _COSTS.get((request.method or "", request.path_info), 1) + for_body


def _too_many(request: HttpRequest, limit: int, seconds: int, by_token: bool) -> HttpResponse:
    who = "Your tokens have" if by_token else "Your network address has"
    message = f"{who} made {limit:,} requests in a minute, which is the limit. Try again in {seconds} s."
    response = refuse(request, 429, "throttled", message)
    response["Retry-After"] = seconds
    return response
