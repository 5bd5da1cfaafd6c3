import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.core.management import CommandError, call_command
from django.utils import timezone

from portal.models import ApiToken

pytestmark = pytest.mark.usefixtures("demo")


def edit(client, secret):
    headers = {"Authorization": f"Bearer {secret}"}
    return client.patch(
        "/api/v1/cards/l40s/", {"description": "x"}, "application/json", headers=headers
    ).status_code


def test_a_token_is_shown_once_stored_hashed_and_revocable(client, admin_client, admin_user):
    page = admin_client.post(
        "/admin/portal/apitoken/add/", {"name": "cron", "scope": "write", "user": admin_user.pk}, follow=True
    )
    secret = re.search(r"<code>(gpup_[^<]+)</code>", page.text)[1]

    assert secret not in admin_client.get("/admin/portal/apitoken/").text
    assert secret not in str(ApiToken.objects.values().get())
    assert edit(client, secret) == 200
    admin_client.post(
        "/admin/portal/apitoken/", {"action": "revoke", "_selected_action": [ApiToken.objects.get().pk]}
    )
    assert edit(client, secret) == 401


def test_a_token_has_only_its_users_rights(client):
    user = User.objects.create_user("helper")
    output = io.StringIO()
    call_command("create_token", "helper", "--scope=write", stdout=output)
    secret = output.getvalue().strip()
    assert (edit(client, secret), edit(client, "gpup_guess")) == (403, 401)

    User.objects.update(is_staff=True)
    assert edit(client, secret) == 403
    user.user_permissions.add(Permission.objects.get(codename="change_card"))
    assert edit(client, secret) == 200
    User.objects.update(is_active=False)
    assert edit(client, secret) == 401


def test_the_command_gives_a_reading_token_for_a_year_unless_asked(client, admin_user):
    def create(*options):
        output = io.StringIO()
        call_command("create_token", "admin", *options, stdout=output)
        return edit(client, output.getvalue().strip()), ApiToken.objects.latest("pk").expires_at

    status, expires_at = create()

    assert (status, round((expires_at - timezone.now()) / timedelta(1))) == (403, 365)
    assert create("--scope=write", "--days=never") == (200, None)


def test_both_forms_offer_a_reading_token_that_expires(admin_client):
    in_admin = admin_client.get("/admin/portal/apitoken/add/").context["adminform"].form
    on_page = admin_client.get("/accounts/tokens/").context["form"]

    assert in_admin["scope"].value() == on_page.fields["scope"].choices[0][0] == "read"
    assert round((in_admin["expires_at"].value() - timezone.now()) / timedelta(1)) == 365
    assert on_page["days"].value() == 90


def test_an_expiry_in_the_past_is_refused(admin_client, admin_user):
    form = {"name": "cron", "scope": "read", "user": admin_user.pk, "expires_at_1": "12:00"}

    page = admin_client.post("/admin/portal/apitoken/add/", form | {"expires_at_0": "2020-01-01"})

    assert "This time is in the past" in page.text
    for days in ("0", "-1", "soon", "9" * 5000):
        with pytest.raises(CommandError, match="--days must be from 1"):
            call_command("create_token", "admin", f"--days={days}")
    assert not ApiToken.objects.exists()
