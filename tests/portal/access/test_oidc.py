from datetime import timedelta

import pytest
import requests
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from portal.models import ApiToken
from tests.support.oidc_provider import CLIENT_SECRET, oidc_provider
from tests.support.programs import free_port

BROWSER = {"Accept": "text/html"}


@pytest.fixture
def provider(configure, db, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with oidc_provider() as running:
        configure(**running.settings, REQUIRE_SIGN_IN=1, ADMIN_GROUPS="hpc admins", USER_DOMAIN="example.edu")
        yield running


def way_back(client, next="/doctor/"):
    """Where the provider sends the browser."""
    there = client.get("/accounts/oidc/", {"next": next})["Location"]
    return requests.get(there, allow_redirects=False, timeout=30).headers["Location"]


def sign_in(client, **options):
    return client.get(way_back(client, **options), headers=BROWSER)


@pytest.mark.parametrize(
    "discovery",
    [{}, {"token_endpoint_auth_methods_supported": ["client_secret_post"]}, {"userinfo_endpoint": None}],
    ids=["basic", "post", "no userinfo"],
)
def test_a_user_signs_in_and_comes_back_to_the_page(provider, client, discovery):
    provider.discovery = discovery
    provider.method = "post" if "token_endpoint_auth_methods_supported" in discovery else "basic"
    provider.claims["preferred_username"] = provider.id_token["preferred_username"] = "ann@Example.edu"

    assert sign_in(client)["Location"] == "/doctor/"

    assert client.get("/doctor/").context["user"].username == "ann"
    assert not User.objects.get().has_usable_password()
    assert "_session_expiry" in client.session
    User.objects.update(is_active=False)
    assert client.get("/doctor/").status_code == 401


BOTH = {"token_endpoint_auth_methods_supported": ["client_secret_post", "client_secret_basic"]}


@pytest.mark.parametrize(
    ("method", "secret", "tried"),
    [
        ("basic", "plain", "basic basic"),
        ("basic", "a+b", "basic basic basic"),
        ("post", "plain", "basic post post"),
    ],
)
def test_basic_comes_first_and_what_worked_is_remembered(provider, configure, method, secret, tried):
    provider.discovery, provider.method, provider.secret = BOTH, method, secret
    configure(**provider.settings | {"OIDC_CLIENT_SECRET": secret})

    assert [sign_in(Client())["Location"] for _ in range(2)] == ["/doctor/"] * 2
    assert provider.tried == tried.split()


def test_a_code_spent_on_the_wrong_method_starts_the_sign_in_again(provider, client):
    provider.discovery, provider.method, provider.spends_codes = BOTH, "post", True

    assert sign_in(client)["Location"] == "/accounts/oidc/?next=%2Fdoctor%2F"
    assert sign_in(client)["Location"] == "/doctor/"


def test_an_issuer_may_end_with_a_slash_that_the_setting_lacks(provider, client):
    provider.discovery["issuer"] = provider.id_token["iss"] = f"{provider.url}/"

    assert sign_in(client)["Location"] == "/doctor/"


def test_the_way_back_leads_to_no_other_site(provider, client):
    assert sign_in(client, next="https://elsewhere.example.org/")["Location"] == "/"


@pytest.mark.parametrize("later", [{"groups": ["staff"]}, {}], ids=["other groups", "no claim"])
def test_a_group_makes_an_admin_until_it_is_lost(provider, client, later):
    ann = provider.claims
    provider.claims = ann | {"groups": ["staff", "hpc admins"]}
    sign_in(client)
    token = {"Authorization": f"Bearer {ApiToken(user=User.objects.get(), name='cron').issue()}"}
    assert [client.get("/admin/").status_code, Client().get("/admin/", headers=token).status_code] == [
        200,
        200,
    ]

    provider.claims = ann | later
    sign_in(Client())

    assert [client.get("/admin/").status_code, Client().get("/admin/", headers=token).status_code] == [
        302,
        302,
    ]
    assert list(User.objects.get().groups.values_list("name", flat=True)) == later.get("groups", [])


def test_an_admins_token_does_not_outlast_the_providers_word(provider, client):
    provider.claims["groups"] = "hpc admins"
    sign_in(client)
    script = Client(
        headers={"Authorization": f"Bearer {ApiToken(user=User.objects.get(), name='x').issue()}"}
    )
    User.objects.update(last_login=timezone.now() - timedelta(31))

    assert "has not signed in for 30 days" in script.get("/metrics").text
    sign_in(client)
    assert script.get("/metrics").status_code == 200


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"key": "another"}, "bad_signature"),
        ({"id_token": {"aud": "another client"}}, "&#x27;aud&#x27;"),
        ({"id_token": {"iss": "https://elsewhere.example.org"}}, "&#x27;iss&#x27;"),
        ({"id_token": {"exp": 1}}, "expired"),
        ({"id_token": {"nonce": "old"}}, "&#x27;nonce&#x27;"),
        ({"id_token": {"sub": "1002"}}, "does not match the ID token sub"),
        ({"claims": {"sub": "1", "uid": "ann"}}, "GPU_PORTAL_OIDC_USER_CLAIM"),
        (
            {"claims": {"sub": "1", "preferred_username": "<b>ann</b>"}},
            "&lt;b&gt;ann&lt;/b&gt;&quot; cannot be",
        ),
        ({"claims": {"sub": "1", "preferred_username": "admin"}}, "a local account with a password"),
    ],
)
def test_a_bad_answer_signs_nobody_in_and_says_why(provider, client, admin_user, fault, complaint):
    vars(provider).update(fault)

    reply = sign_in(client)

    assert (reply.status_code, complaint in reply.text) == (403, True)
    assert client.get("/").status_code == 401
    assert User.objects.count() == 1


def test_a_name_given_to_someone_else_does_not_bring_the_account(provider, client):
    sign_in(Client())
    provider.claims["sub"] = "2002"

    assert "belongs to someone else" in sign_in(client).text


def test_a_link_back_works_once_in_its_own_browser_and_failures_lock_nobody_out(provider, client):
    link = way_back(client)

    assert {Client().get(link).status_code for _ in range(7)} == {403}
    assert [client.get(link).status_code for _ in range(2)] == [302, 403]
    assert "access_denied" in client.get("/accounts/oidc/callback/?error=access_denied").text
    assert client.get("/doctor/").status_code == 200


def test_a_wrong_set_up_is_named(provider, configure, caplog):
    configure(**provider.settings | {"OIDC_CLIENT_SECRET": f"{CLIENT_SECRET}-mistyped"})
    assert "HTTP 401" in sign_in(Client()).text
    assert "GPU_PORTAL_OIDC_CLIENT_ID" in caplog.text
    assert CLIENT_SECRET not in caplog.text

    provider.discovery = {"issuer": "https://elsewhere.example.org"}
    assert "differs from GPU_PORTAL_OIDC_ISSUER" in Client().get("/accounts/oidc/").text


@pytest.mark.parametrize(
    "name", ["authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint"]
)
def test_every_address_of_the_provider_must_be_https(provider, client, name):
    provider.discovery = {name: "ftp://127.0.0.1/"}

    assert f"no https address as its {name}" in client.get("/accounts/oidc/").text


def test_a_local_admin_gets_in_while_the_provider_is_down(provider, configure, client, admin_user):
    configure(**provider.settings | {"OIDC_ISSUER": f"http://127.0.0.1:{free_port()}"})

    assert "cannot read the sign-in provider" in client.get("/accounts/oidc/").text
    assert client.post("/accounts/login/", {"username": "admin", "password": "wrong"}).status_code == 200
    client.post("/accounts/login/", {"username": "admin", "password": "password"})
    assert client.get("/admin/").status_code == 200
