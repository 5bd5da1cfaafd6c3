"""Bearer tokens, on every route, and what each scope covers.

An API view sets `only_asks` if its POST changes nothing, and `for_agents` if it is the node agents' route.
A page whose POST changes nothing is `csrf_exempt`.
"""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from django.utils import timezone

from inventory.clusters.viewer import RIGHTS_LAST, rights_have_lapsed
from portal.access.refusals import ask_for_token, refuse
from portal.api.authentication import TOKEN
from portal.middleware import Handler
from portal.models import TOKEN_PREFIX, ApiToken, digest
from portal.storage.write_queue import if_writable


def accept_tokens(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if "HTTP_AUTHORIZATION" not in request.META or (secret := _secret(request)) is None:
            return get_response(request)
        token = ApiToken.objects.select_related("user").filter(digest=digest(secret)).first()
        if token is None or (fault := _fault(token)):
            return ask_for_token(
                request, "authentication_failed", fault if token else "The portal does not know this token."
            )
        if overreach := _overreach(request, token):
            return refuse(request, 403, "permission_denied", overreach)
        now = timezone.now()
        # Reading should not mean writing on every call.
        if not token.last_used_at or now - token.last_used_at > timedelta(minutes=5):
            with if_writable():
                ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
        request.user, request.META[TOKEN] = token.user, token
        return get_response(request)

    return middleware


def _secret(request: HttpRequest) -> str | None:
    scheme, _, secret = str(request.META["HTTP_AUTHORIZATION"]).partition(" ")
    # A proxy that signs users in may pass on a bearer token of its own.
    foreign = settings.PROXY_HEADERS and not secret.strip().startswith(TOKEN_PREFIX)
    return secret.strip() if scheme.lower() in ("bearer", "token") and not foreign else None


def _fault(token: ApiToken) -> str:
    if token.revoked_at or not token.user.is_active:
        return "This token has been revoked."
    if token.expired:
        return "This token has expired."
    if token.scope != ApiToken.Scope.AGENT and rights_have_lapsed(token.user):
        return (
            f"This token belongs to an admin who has not signed in for {RIGHTS_LAST.days} days. "
            "It will work again after they sign in."
        )
    return ""


def _route(request: HttpRequest) -> tuple[Callable[..., object] | None, str | None]:
    try:
        match = resolve(request.path_info)
    except Resolver404:
        return None, None
    return match.func, match.url_name


def only_reads(request: HttpRequest) -> bool:
    if request.method in ("GET", "HEAD", "OPTIONS") or (view := _route(request)[0]) is None:
        return True
    api = getattr(view, "cls", None)
    return getattr(api, "only_asks", False) if api else getattr(view, "csrf_exempt", False)


def _overreach(request: HttpRequest, token: ApiToken) -> str:
    view, name = _route(request)
    api = getattr(view, "cls", None)
    agents_route = getattr(api, "for_agents", False)
    if (token.scope == ApiToken.Scope.AGENT) != agents_route and name not in ("agent-file", "health"):
        return (
            "This token has the wrong scope. Use a token with the scope agent to send measurements, "
            "and one with the scope read or write for everything else."
        )
    if only_reads(request):
        return ""
    if api is None:  # or a token could make another that outlives it
        return "A token changes things only through the API. Sign in to use this form."
    return (
        "This token may only read. To make a change, use one with the scope write."
        if token.scope == ApiToken.Scope.READ
        else ""
    )
