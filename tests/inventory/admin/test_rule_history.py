import pytest
from django.utils.html import strip_tags

from inventory.models import Card, Partition, PartitionRule
from inventory.models.edits import card_by_slug
from tests.support.forms import form_of

pytestmark = pytest.mark.usefixtures("demo")


def page_of(client, name):
    return client.get(f"/admin/inventory/partition/{Partition.objects.get(name='gpu').pk}/{name}/")


def history(client):
    return " ".join(strip_tags(page_of(client, "history").text).split())


def test_a_partitions_history_shows_who_changed_its_rules_and_how(admin_client):
    rule = Partition.objects.get(name="gpu").rules.create(qos="short", max_gpus=2)
    page = page_of(admin_client, "change")

    admin_client.post(page.request["PATH_INFO"], form_of(page) | {"rules-0-max_gpus": 4})

    assert "Changedadmin Max GPUs per job: 2 → 4" in history(admin_client)
    rule.delete()
    assert "Deleted" in history(admin_client)


def test_the_api_records_only_the_rules_that_it_changes(admin_client, as_admin):
    short, middle, long = ({"qos": name} for name in ("short", "middle", "long"))
    as_admin("patch", "partitions/gpu/", {"rules": [short, middle, long]})

    as_admin("patch", "partitions/gpu/", {"rules": [short, long | {"account": "lab"}]})

    changes = PartitionRule.history.exclude(history_type="+")
    assert set(changes.values_list("qos", "history_type", "history_user__username")) == {
        ("middle", "-", "admin"),
        ("long", "~", "admin"),
    }
    assert "Account: (blank) → lab" in history(admin_client)


@pytest.mark.parametrize("order", ["cba", "xabc", "axc", "aab", ""])
def test_rules_come_back_in_the_order_sent(as_admin, order):
    as_admin("patch", "partitions/gpu/", {"rules": [{"qos": name} for name in "abc"]})

    reply = as_admin("patch", "partitions/gpu/", {"rules": [{"qos": name} for name in order]})

    assert [rule["qos"] for rule in reply.json()["rules"]] == list(order)


def test_the_history_outlives_a_rules_card(admin_client):
    Partition.objects.get(name="gpu").rules.create(card=card_by_slug("t4")).delete()
    Card.objects.get(slug="t4").delete()

    assert "a deleted card" in history(admin_client)
