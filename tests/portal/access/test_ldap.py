from importlib.util import find_spec

import pytest
from django.contrib.auth.models import User
from django.test import Client

from tests.support.programs import free_port, skip_for_want_of
from tests.support.slapd import certificate, slapd


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if find_spec("django_auth_ldap") is None:
        skip_for_want_of(
            "the ldap extra: apt-get install slapd gcc python3-dev libldap-dev libsasl2-dev, then `make test`"
        )
    with slapd(tmp_path_factory.mktemp("slapd")) as running:
        yield running


@pytest.fixture
def use(server, configure, db):
    usual = {"REQUIRE_SIGN_IN": 1, "ADMIN_GROUPS": "hpc-admins", "USER_DOMAIN": "example.edu"}
    configure(**server.settings | usual)
    return lambda **changes: configure(**server.settings | usual | changes)


def sign_in(name, password, client=None):
    form = {"username": name, "password": password, "next": "/doctor/"}
    return (client or Client()).post("/accounts/login/", form)


def groups_of(name):
    return set(User.objects.get(username=name).groups.values_list("name", flat=True))


@pytest.mark.parametrize("scheme", ["ldap", "ldaps"])
def test_a_user_signs_in_with_their_groups_of_every_kind(server, use, client, scheme):
    use(LDAP_URL=f"{scheme}://127.0.0.1:{free_port()}, {server.urls[scheme]}")  # The first is down.

    assert "campus user name" in client.get("/accounts/login/").text
    assert sign_in("ANN@example.edu", "ann-secret", client)["Location"] == "/doctor/"

    user = client.get("/doctor/").context["user"]
    assert (user.username, user.has_usable_password(), user.is_staff) == ("ann", False, False)
    assert groups_of("ann") == {"students", "vision", "course"}
    User.objects.update(is_active=False)
    assert client.get("/doctor/").status_code == 401
    assert "has been turned off" in sign_in("ann", "ann-secret").text


def test_a_nested_group_makes_an_admin_until_it_is_lost(server, use, client):
    sign_in("bob", "bob-secret", client)
    assert groups_of("bob") == {"operators", "hpc-admins"}
    assert client.get("/admin/").status_code == 200
    assert "_session_expiry" in client.session

    use(LDAP_GROUP_BASE=server.settings["LDAP_USER_BASE"])
    sign_in("bob", "bob-secret")

    assert groups_of("bob") == set()
    assert client.get("/admin/").status_code == 302


@pytest.mark.parametrize(
    ("name", "password"),
    [("ann", "wrong"), ("ann", ""), ("nobody", "ann-secret"), ("an*", "ann-secret"), ("bob", "bob-secret")],
)
def test_a_wrong_name_or_password_signs_nobody_in(use, name, password):
    use(LDAP_USER_FILTER="(&(gidNumber=100)(!(cn=100%)))")  # This leaves bob out.

    assert sign_in(name, password).context["form"].errors
    assert not User.objects.exists()
    assert sign_in("ann", "ann-secret").status_code == 302


def test_every_spelling_of_a_name_counts_towards_one_lock_out(use):
    for name in ("ann", "Ann", "aNn", "ANN", "ann@example.edu"):
        sign_in(name, "wrong")

    assert sign_in("anN", "ann-secret").status_code == 429


def test_a_local_admin_is_not_taken_over(server, use, client, admin_user):
    assert sign_in("admin", "admin-secret", client).context["form"].errors
    assert "uid=admin" not in server.log.read_text()
    for spelling in ("Admin", "admin@example.edu"):
        assert "a local account with a password" in sign_in(spelling, "admin-secret", client).text

    assert client.get("/doctor/").status_code == 401
    assert User.objects.get().is_superuser


@pytest.mark.parametrize("scheme", ["ldap", "ldaps"])
@pytest.mark.parametrize("fault", ["another authority", "another host"])
def test_no_password_goes_to_a_server_that_is_not_verified(server, use, tmp_path, scheme, fault):
    if fault == "another host":
        use(LDAP_URL=server.urls[scheme].replace("127.0.0.1", "127.0.0.2"))
    else:
        use(LDAP_URL=server.urls[scheme], LDAP_CA_FILE=certificate(tmp_path, "another"))
    binds = server.log.read_text().count(" BIND ")

    assert "verified TLS" in sign_in("ann", "ann-secret").text
    assert server.log.read_text().count(" BIND ") == binds


def test_no_password_goes_to_a_server_without_tls(use, tmp_path):
    with slapd(tmp_path, tls=False) as plain:
        use(**plain.settings)

        assert "verified TLS" in sign_in("ann", "ann-secret").text
    assert " BIND " not in plain.log.read_text()


@pytest.mark.parametrize("name", ["LDAP_BIND_DN", "LDAP_USER_BASE", "LDAP_GROUP_BASE"])
def test_a_wrong_set_up_is_named(use, caplog, name):
    use(**{name: "cn=mistyped,dc=example,dc=edu"})

    assert f"GPU_PORTAL_{name}" in sign_in("ann", "ann-secret").text
    assert "-secret" not in caplog.text
    assert not User.objects.exists()


def test_an_outage_locks_nobody_out_and_local_accounts_work_as_ever(use, admin_user):
    use(LDAP_URL=f"ldaps://127.0.0.1:{free_port()}")

    assert {sign_in("ann", "ann-secret").status_code for _ in range(6)} == {403}
    assert sign_in("admin", "password").status_code == 302
    assert [sign_in("admin", "wrong").status_code for _ in range(5)][-1] == 429
    use()
    assert sign_in("ann", "ann-secret").status_code == 302
