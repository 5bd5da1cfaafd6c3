"""OpenID Connect, by Authlib. Imported only where that is set up, as the package is an extra."""

from typing import Any
from urllib.parse import quote, urlencode

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client.errors import MismatchingIssuerError
from authlib.integrations.django_client import DjangoIntegration, DjangoOAuth2App
from authlib.oauth2.rfc6749 import OAuth2Token
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from joserfc.errors import JoseError

from inventory.slurm.errors import excerpt
from portal.access.campus_users import SignInRefused, apply_groups, campus_user
from portal.config.sign_in import PROVIDER_URL, OidcClient, group_names
from portal.models import OidcSubject

_TIMEOUT_SECONDS = 10
_CLOCK_SKEW_SECONDS = 60
_WAYS_TO_SEND_THE_SECRET: dict[str, dict[str, Any]] = {
    "basic": {"token_endpoint_auth_method": "client_secret_basic", "encode_client_credentials": False},
    # RFC 6749 has the secret form-encoded inside Basic, which only some providers undo.
    "encoded": {"token_endpoint_auth_method": "client_secret_basic", "encode_client_credentials": True},
    "post": {"token_endpoint_auth_method": "client_secret_post"},
}
_accepted: dict[OidcClient, str] = {}
"""The way of sending its secret that the provider last took."""


class Backend(ModelBackend):
    """Sessions that began at the provider name this backend, so they end when OIDC is turned off."""

    def authenticate(self, *_: Any, **__: Any) -> None:
        return None


class _CodeSpent(Exception):
    """The provider took the secret at a later try, but the first had used up the code."""


def begin(request: HttpRequest) -> HttpResponse:
    provider, callback = _Provider(), request.build_absolute_uri(reverse("oidc-callback"))
    onward = request.GET.get("next")
    if not url_has_allowed_host_and_scheme(onward, request.get_host(), request.is_secure()):
        onward = reverse(settings.LOGIN_REDIRECT_URL)
    asked = provider.create_authorization_url(callback)
    provider.save_authorize_data(request, redirect_uri=callback, onward=onward, **asked)
    return redirect(asked["url"])


def finish(request: HttpRequest) -> HttpResponse:
    if refusal := request.GET.get("error"):
        raise SignInRefused(f'Your sign-in provider did not sign you in: "{excerpt(refusal, 60)}".')
    begun = DjangoIntegration("oidc").get_state_data(request.session, request.GET.get("state"))
    if not (begun and request.GET.get("code")):
        raise SignInRefused("This sign-in was begun in another browser, or has been used already. Try again.")
    try:
        user = _user_of(_Provider().claims(request))
    except _CodeSpent:
        return redirect(f"{reverse('oidc-start')}?{urlencode({'next': begun['onward']})}")
    except requests.RequestException as error:
        status = f"HTTP {error.response.status_code}" if error.response is not None else type(error).__name__
        raise SignInRefused(
            f"Your sign-in provider did not confirm the sign-in ({status}). If this goes on, "
            "ask an admin to check "
            "GPU_PORTAL_OIDC_CLIENT_ID and its secret."
        ) from error
    except (AuthlibBaseError, JoseError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise SignInRefused(
            f"Your sign-in provider's answer is not valid: {excerpt(str(error), 200)}"
        ) from error
    login(request, user, f"{__name__}.Backend")
    return HttpResponseRedirect(begun["onward"])


def _client() -> OidcClient:
    assert settings.OIDC is not None
    return settings.OIDC


class _Provider(DjangoOAuth2App):
    """It is discovered anew at each step of a sign-in, so a provider that is down stops no start."""

    def __init__(self) -> None:
        client = _client()
        address = f"{client.issuer.rstrip('/')}/.well-known/openid-configuration"
        super().__init__(
            DjangoIntegration("oidc"),
            "oidc",
            client_id=client.client_id,
            client_secret=client.secret,
            server_metadata_url=address,
            compliance_fix=lambda session: session.register_compliance_hook("access_token_response", _if_ok),
            client_kwargs={
                "scope": client.scopes,
                "code_challenge_method": "S256",
                "default_timeout": _TIMEOUT_SECONDS,
                "leeway": 0,  # Otherwise an access token that lasts a minute counts as expired at once.
            },
        )
        try:
            described = self.load_server_metadata()
        except MismatchingIssuerError as error:
            raise SignInRefused(
                "The sign-in provider's name differs from GPU_PORTAL_OIDC_ISSUER. "
                f"Ask an admin to compare that with the issuer at {address}"
            ) from error
        except (requests.RequestException, AttributeError) as error:
            raise SignInRefused(
                f"The portal cannot read the sign-in provider's settings at {address} "
                f"({type(error).__name__}). Try again later."
            ) from error
        optional = described.keys() & {"userinfo_endpoint"}
        for name in ("authorization_endpoint", "token_endpoint", "jwks_uri", *optional):
            if not PROVIDER_URL.fullmatch(str(described.get(name))):
                raise SignInRefused(f"The sign-in provider gives no https address as its {name}.")

    def claims(self, request: HttpRequest) -> dict[str, Any]:
        token = self.authorize_access_token(request, leeway=_CLOCK_SKEW_SECONDS)
        if "id_token" not in token:
            raise SignInRefused(
                "The sign-in provider sent no ID token. An admin should allow the scope openid there."
            )
        details = self.userinfo(token=token) if "userinfo_endpoint" in self.server_metadata else {}
        return {**token["userinfo"], **details}

    def fetch_access_token(self, *args: Any, **kwargs: Any) -> OAuth2Token:
        """Discovery lists the provider's methods, but not which one this client is registered for."""
        client, refusals = _client(), list[requests.HTTPError]()
        for way in sorted(self._ways(), key=lambda way: way != _accepted.get(client)):
            self.client_kwargs |= _WAYS_TO_SEND_THE_SECRET[way]
            try:
                token = super().fetch_access_token(*args, **kwargs)
            except requests.HTTPError as error:
                if error.response is None or error.response.status_code not in (400, 401, 403):
                    raise
                if "invalid_grant" not in error.response.text:
                    refusals.append(error)
                    continue
                if not refusals:
                    raise
                _accepted[client] = way
                raise _CodeSpent from error
            _accepted[client] = way
            return token
        raise refusals[0]

    def _ways(self) -> list[str]:
        methods = str(self.server_metadata.get("token_endpoint_auth_methods_supported"))
        post = ["post"] if "client_secret_post" in methods else []
        if post and "client_secret_basic" not in methods:
            return post
        credentials = f"{self.client_id}{self.client_secret}"
        return ["basic", *(["encoded"] if quote(credentials, safe="") != credentials else []), *post]


def _if_ok(reply: requests.Response) -> requests.Response:
    """Providers word a refusal in many ways, so its status is what counts."""
    reply.raise_for_status()
    return reply


def _user_of(claims: dict[str, Any]) -> User:
    client = _client()
    name = claims.get(client.user_claim)
    if not isinstance(name, str):
        sent = excerpt(", ".join(sorted(claims)), 300)
        raise SignInRefused(
            f'The sign-in provider sent no claim "{client.user_claim}", only {sent}. '
            "An admin should check GPU_PORTAL_OIDC_USER_CLAIM and GPU_PORTAL_OIDC_SCOPES."
        )
    if client.user_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise SignInRefused(
            "Your sign-in provider has not verified your email address. Verify it there, then try again."
        )
    user = campus_user(name)
    if not OidcSubject.claim(user, claims["iss"], claims["sub"]):
        raise SignInRefused(
            f'The account "{user.username}" belongs to someone else at the sign-in provider. '
            "If the name is now yours, ask an admin to delete the old account."
        )
    groups = claims.get(client.groups_claim)
    if isinstance(groups, list):
        apply_groups(user, [each for each in groups if isinstance(each, str)])
    else:
        apply_groups(user, group_names(groups) if isinstance(groups, str) else None)
    return user
