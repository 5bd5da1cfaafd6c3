"""Who is calling, and whether a token's scope covers the call.

A view sets `only_asks` if its POST changes nothing, and `for_agents` if it is the node agents' route.
"""

from datetime import timedelta

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from portal.models import ApiToken, digest


def _view_has(request: Request, flag: str) -> bool:
    return bool(getattr((request.parser_context or {}).get("view"), flag, False))


def bearer_token(request: HttpRequest) -> ApiToken | None:
    """The request's valid token, or None if it has none. Raises AuthenticationFailed for a bad one."""
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() not in ("bearer", "token"):
        return None
    token = ApiToken.objects.select_related("user").filter(digest=digest(secret.strip())).first()
    if token is None:
        raise AuthenticationFailed("This token is not known.")
    if token.revoked_at or not token.user.is_active:
        raise AuthenticationFailed("This token has been revoked.")
    if token.expired:
        raise AuthenticationFailed("This token has expired.")
    now = timezone.now()
    # Reading should not mean writing on every call.
    if not token.last_used_at or now - token.last_used_at > timedelta(minutes=5):
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


class TokenAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        token = bearer_token(request._request)
        if token is None:
            return None
        if (token.scope == ApiToken.Scope.AGENT) != _view_has(request, "for_agents"):
            raise PermissionDenied(
                "An agent's token sends measurements and nothing else, and no other token does."
            )
        writes = request.method not in SAFE_METHODS and not _view_has(request, "only_asks")
        if writes and token.scope == ApiToken.Scope.READ:
            raise PermissionDenied("This token may only read.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SessionAuthentication(authentication.SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        return None if _view_has(request, "for_agents") else super().authenticate(request)

    def enforce_csrf(self, request: Request) -> None:
        if not _view_has(request, "only_asks"):
            super().enforce_csrf(request)
