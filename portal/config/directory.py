"""The LDAP directory that checks users' passwords."""

import re
import ssl
from dataclasses import dataclass, field
from importlib.util import find_spec

from django.core.exceptions import ImproperlyConfigured

from portal.config.environment import bad_value, require, text, words

_URL = re.compile(r"(ldaps?)://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?/?", re.ASCII)


@dataclass(frozen=True)
class Directory:
    urls: tuple[str, ...]
    ca_file: str
    bind_dn: str
    bind_password: str = field(repr=False)
    user_base: str
    user_attribute: str
    user_filter: str
    group_base: str


def ldap_directory() -> Directory | None:
    required = ("LDAP_URL", "LDAP_USER_BASE", "LDAP_GROUP_BASE")
    account = ("LDAP_BIND_DN", "LDAP_BIND_PASSWORD")
    if not any(map(text, required + account)):
        return None
    # A name without a password would be an anonymous bind, which a server accepts in silence.
    require("Signing in by LDAP", required + (account if any(map(text, account)) else ()))
    directory = Directory(
        urls=_urls(),
        bind_dn=text("LDAP_BIND_DN"),
        bind_password=text("LDAP_BIND_PASSWORD"),
        user_base=text("LDAP_USER_BASE"),
        user_attribute=text("LDAP_USER_ATTRIBUTE", "uid"),
        user_filter=text("LDAP_USER_FILTER"),
        group_base=text("LDAP_GROUP_BASE"),
        ca_file=_ca_file(),
    )
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", directory.user_attribute):
        raise bad_value("LDAP_USER_ATTRIBUTE", "use an attribute's name, such as uid")
    if not re.fullmatch(r"(\(.+\))?", directory.user_filter):
        raise bad_value("LDAP_USER_FILTER", "put the filter in parentheses, as in (objectClass=posixAccount)")
    if find_spec("django_auth_ldap") is None:
        raise ImproperlyConfigured(
            "GPU_PORTAL_LDAP_URL needs the ldap extra: pip install -r requirements-ldap.txt"
        )
    return directory


def _urls() -> tuple[str, ...]:
    urls = tuple(words("LDAP_URL"))
    # StartTLS is on for all of the servers or for none, so a mixed list could send a password in plain text.
    if {match and match[1] for match in map(_URL.fullmatch, urls)} not in ({"ldap"}, {"ldaps"}):
        raise bad_value("LDAP_URL", "give servers that are all ldaps://HOST, or all ldap://HOST for StartTLS")
    return urls


def _ca_file() -> str:
    path = text("LDAP_CA_FILE") or ssl.get_default_verify_paths().cafile or ""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError as error:
        raise bad_value(
            "LDAP_CA_FILE", "name a readable PEM file with the authority that signed the server's certificate"
        ) from error
    return path
