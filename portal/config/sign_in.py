"""The ways of signing in besides a local account."""

import re
from dataclasses import dataclass, field
from importlib.util import find_spec

from django.core.exceptions import ImproperlyConfigured

from portal.config.address import PublicAddress
from portal.config.environment import bad_value, require, text, words

# The client's secret and the user's identity travel over it, so plain HTTP is for loopback alone.
PROVIDER_URL = re.compile(r"(https://[^\s/?#@]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/[^\s#]*)?")


@dataclass(frozen=True)
class OidcClient:
    issuer: str
    client_id: str
    secret: str = field(repr=False)
    scopes: str
    user_claim: str
    groups_claim: str


@dataclass(frozen=True)
class ProxyHeaders:
    """The headers are keys of request.META."""

    user: str
    groups: str
    secret: str = field(repr=False)


def group_names(listed: str) -> frozenset[str]:
    """Parted by semicolons if there are any, since a directory's names hold commas."""
    return frozenset(filter(None, map(str.strip, listed.split(";" if ";" in listed else ","))))


def oidc_client() -> OidcClient | None:
    required = ("OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET")
    if not any(map(text, required)):
        return None
    require("Signing in by OIDC", required)
    if not PROVIDER_URL.fullmatch(text("OIDC_ISSUER")) or ".well-known" in text("OIDC_ISSUER"):
        raise bad_value("OIDC_ISSUER", "use the provider's https address, without /.well-known/...")
    if find_spec("authlib") is None:
        raise ImproperlyConfigured("GPU_PORTAL_OIDC_ISSUER needs the oidc extra: pip install '.[oidc]'")
    return OidcClient(
        issuer=text("OIDC_ISSUER"),
        client_id=text("OIDC_CLIENT_ID"),
        secret=text("OIDC_CLIENT_SECRET"),
        scopes=" ".join(dict.fromkeys(["openid", *(words("OIDC_SCOPES") or ["profile"])])),
        user_claim=text("OIDC_USER_CLAIM", "preferred_username"),
        groups_claim=text("OIDC_GROUPS_CLAIM", "groups"),
    )


def proxy_headers() -> ProxyHeaders | None:
    if not text("USER_HEADER"):
        if text("GROUPS_HEADER") or text("PROXY_SECRET"):
            raise ImproperlyConfigured(
                "GPU_PORTAL_GROUPS_HEADER and GPU_PORTAL_PROXY_SECRET need GPU_PORTAL_USER_HEADER."
            )
        return None
    if not text("TRUSTED_PROXIES"):
        raise ImproperlyConfigured(
            "GPU_PORTAL_USER_HEADER needs GPU_PORTAL_TRUSTED_PROXIES. "
            "Set that to your proxy's address, so that nobody else can send the header."
        )
    if text("ADMIN_GROUPS") and not text("GROUPS_HEADER"):
        raise ImproperlyConfigured(
            "GPU_PORTAL_ADMIN_GROUPS needs GPU_PORTAL_GROUPS_HEADER to learn the groups."
        )
    if not text("PROXY_SECRET"):
        raise ImproperlyConfigured(
            "GPU_PORTAL_USER_HEADER needs GPU_PORTAL_PROXY_SECRET, or anyone on the proxy's host could sign "
            "in as any user. Set it to the output of `openssl rand -hex 32`, and have your proxy send the "
            "same value in the header X-Proxy-Secret."
        )
    return ProxyHeaders(_meta_key("USER_HEADER"), _meta_key("GROUPS_HEADER"), text("PROXY_SECRET"))


def munge_socket(address: PublicAddress | None) -> str:
    if (socket := text("MUNGE_SOCKET")) and not (address and PROVIDER_URL.fullmatch(address.url)):
        raise ImproperlyConfigured(
            "GPU_PORTAL_MUNGE_SOCKET needs GPU_PORTAL_URL, because each credential names that address. "
            "Use an https address, or one on localhost."
        )
    return socket


def _meta_key(name: str) -> str:
    if not (header := text(name)):
        return ""
    # The web server drops a header with an underscore, which could pass for one with a hyphen.
    if not re.fullmatch(r"[A-Za-z0-9-]+", header):
        raise bad_value(name, "use a header's name without underscores, such as X-Remote-User")
    return "HTTP_" + header.upper().replace("-", "_")
