import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.support.settings import read_settings

CLIENT = {"OIDC_CLIENT_ID": "portal", "OIDC_CLIENT_SECRET": "secret"}
LDAP = {"LDAP_URL": "ldaps://127.0.0.1", "LDAP_USER_BASE": "dc=edu", "LDAP_GROUP_BASE": "dc=edu"}
PROXY = {"TRUSTED_PROXIES": "127.0.0.1", "USER_HEADER": "X-User", "PROXY_SECRET": "open sesame"}


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"REQUIRE_SIGN_IN": "yes"}, "GPU_PORTAL_REQUIRE_SIGN_IN is"),
        ({"RATE_LIMIT": "-1"}, "GPU_PORTAL_RATE_LIMIT is"),
        (CLIENT, "needs GPU_PORTAL_OIDC_ISSUER"),
        ({**CLIENT, "OIDC_ISSUER": "http://login.example.edu"}, "https address"),
        ({**CLIENT, "OIDC_ISSUER": "https://login.example.edu/.well-known/openid-configuration"}, "without"),
        ({"LDAP_URL": "ldaps://127.0.0.1"}, "needs GPU_PORTAL_LDAP_USER_BASE and GPU_PORTAL_LDAP_GROUP_BASE"),
        ({**LDAP, "LDAP_BIND_DN": "cn=portal"}, "needs GPU_PORTAL_LDAP_BIND_PASSWORD"),
        ({**LDAP, "LDAP_URL": "ldaps://127.0.0.1,ldap://127.0.0.2"}, "all ldaps://HOST"),
        ({**LDAP, "LDAP_CA_FILE": __file__}, "readable PEM file"),
        ({**LDAP, "LDAP_USER_ATTRIBUTE": "uid="}, "an attribute's name"),
        ({**LDAP, "LDAP_USER_FILTER": "objectClass=person"}, "in parentheses"),
        ({"USER_HEADER": "X-User"}, "needs GPU_PORTAL_TRUSTED_PROXIES"),
        ({**PROXY, "PROXY_SECRET": " "}, "needs GPU_PORTAL_PROXY_SECRET.*openssl rand.*X-Proxy-Secret"),
        ({**PROXY, "USER_HEADER": "REMOTE_USER"}, "without underscores"),
        ({**PROXY, "ADMIN_GROUPS": "hpc"}, "needs GPU_PORTAL_GROUPS_HEADER"),
        ({"GROUPS_HEADER": "X-Groups"}, "need GPU_PORTAL_USER_HEADER"),
        ({"ADMIN_GROUPS": "hpc"}, "needs GPU_PORTAL_OIDC_ISSUER or"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_start(variables, complaint):
    with pytest.raises(ImproperlyConfigured, match=complaint):
        read_settings(**variables)
