import re

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from tests.support.portal import Portal
from tests.support.settings import read_settings

URL = "https://hpc.example.edu/gpus/"


def test_a_real_server_answers_under_a_sub_path_stripped_or_not(tmp_path):
    portal = Portal(tmp_path, URL=URL).migrated()
    assert "no issues" in portal.run("check", "--deploy", "--fail-level=WARNING")

    with portal.serving("--demo"):
        portal.wait_for_availability("a reading", bool)
        for prefix in ("", "/gpus"):
            status, page = portal.fetch(f"{prefix}/guide/", Host="hpc.example.edu")
            links = set(re.findall(r'(?:href|src|action)="(/[^"]*)"', page))

            assert status == 200
            assert "/gpus/static/portal/site.css" in links
            assert [link for link in links if not link.startswith("/gpus/")] == []
            assert portal.fetch(f"{prefix}/static/portal/site.css")[0] == 200
            assert portal.fetch(f"{prefix}/gpus")[1].startswith("#!")
        assert "GPUs are free" in portal.fetch("/gpus", Accept="text/html")[1]
        assert portal.api("nodes/?page_size=1")["next"].startswith(f"{URL}api/v1/nodes/?")
        assert portal.fetch("/gpus/", Host="elsewhere.example.edu")[0] == 400


def test_signing_in_over_https_under_a_sub_path(configure, admin_user):
    configure(URL="https://HPC.example.edu:443/gpus")
    client = Client(enforce_csrf_checks=True, headers={"Host": "127.0.0.1:8000"})
    form = {"username": "admin", "password": "password"}
    form["csrfmiddlewaretoken"] = client.get("/gpus/accounts/login/").cookies["gpu_portal_csrf"].value

    def sign_in(origin):
        return client.post("/gpus/accounts/login/", form, headers={"Origin": origin})

    assert sign_in("https://elsewhere.example.edu").status_code == 403
    reply = sign_in("https://hpc.example.edu")
    cookie = reply.cookies["gpu_portal_session"]
    assert (reply["Location"], cookie["path"], cookie["secure"]) == ("/gpus/", "/gpus", True)
    assert reply["Strict-Transport-Security"] == "max-age=31536000"
    assert client.get("/gpus/advisor")["Location"] == "/gpus/advisor/"


def test_plain_http_is_redirected_only_on_a_trusted_proxys_word(configure, db):
    configure(URL=URL, TRUSTED_PROXIES="10.0.0.0/24")
    client = Client(headers={"Host": "hpc.example.edu", "X-Forwarded-Proto": "http"})

    assert client.get("/gpus/doctor/?a=1", REMOTE_ADDR="10.0.0.7")["Location"] == f"{URL}doctor/?a=1"
    assert client.get("/gpus/doctor/", REMOTE_ADDR="10.0.1.7").status_code == 200
    assert client.get("/healthz", REMOTE_ADDR="10.0.0.7").status_code == 200


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("10.0.0.7", "192.0.2.1", "192.0.2.1"),
        ("::ffff:10.0.0.7", "2001:DB8::1", "2001:db8::1"),
        ("10.0.0.7", "198.51.100.9, 192.0.2.1, 10.0.0.8", "192.0.2.1"),
        ("10.0.0.7", "192.0.2.1, unknown", "10.0.0.7"),
        ("10.0.0.7", "", "10.0.0.7"),
        ("192.0.2.5", "192.0.2.1", "192.0.2.5"),
    ],
)
def test_the_users_address_is_the_last_that_is_not_a_proxys(configure, db, peer, forwarded, expected):
    configure(TRUSTED_PROXIES="10.0.0.0/24, ::1")
    headers = {"X-Forwarded-For": forwarded, "X-Forwarded-Proto": "https", "X-Forwarded-Host": "localhost"}

    request = Client().get("/healthz", REMOTE_ADDR=peer, headers=headers).wsgi_request

    assert request.META["REMOTE_ADDR"] == expected
    assert request.build_absolute_uri("/") == (
        "http://testserver/" if peer == "192.0.2.5" else "https://localhost/"
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", "hpc.example.edu"),
        ("URL", "https://hpc.example.edu/gpus/?x=1"),
        ("URL", "https://hpc.example.edu/../"),
        ("URL", "https://hpc.example.edu:99999/"),
        ("TRUSTED_PROXIES", "proxy.example.edu"),
        ("TRUSTED_PROXIES", "10.0.0.1/24"),
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(ImproperlyConfigured, match=re.escape(f'GPU_PORTAL_{name} is "{value}"; ')):
        read_settings(**{name: value})


def test_a_request_cannot_choose_the_prefix_of_links(client, db):
    assert client.get("/doctor", SCRIPT_NAME="/elsewhere")["Location"] == "/doctor/"
