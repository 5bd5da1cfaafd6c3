import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.urls import reverse
from django.utils import timezone

from advisor.models import CpuJobOptions, Notice, SetupLines, SoftwareBuild
from docs_app.models import GuidePage
from inventory.admin.guard import GuardedAdmin
from inventory.models import Card, GpuGroup, Node, Partition, PartitionRule
from inventory.models.edits import card_by_slug
from portal.models import ApiToken
from tests.support.clusters import collect_lines, node_line
from tests.support.forms import form_of

pytestmark = pytest.mark.django_db
EDITED = [model for model in admin.site._registry if model._meta.app_label != "axes"]


def path_of(row):
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


@pytest.fixture
def node():
    return collect_lines(node_line("n1", "gpu:v100:2")).nodes.get()


@pytest.fixture
def partition(node):
    partition = Partition.objects.get()
    for qos in ("short", "long"):
        partition.rules.create(qos=qos)
    return partition


def test_every_admin_has_the_guard():
    assert [model for model, each in admin.site._registry.items() if not isinstance(each, GuardedAdmin)] == []


@pytest.mark.parametrize("model", EDITED, ids=lambda model: model.__name__)
def test_saving_an_untouched_form_changes_nothing(demo, admin_client, admin_user, model):
    Notice.objects.create(text="Soon", show_until=timezone.now() + timedelta(1))
    SetupLines.objects.create(lines="module purge\nmodule load cuda\n")
    CpuJobOptions.objects.create(cluster=demo, options="--partition=cpu")
    SoftwareBuild.objects.create(name="ours", version="1", min_capability="7.0")
    GuidePage.objects.create(slug="ours", markdown="# Ours\n\nText\n")
    admin_user.groups.add(Group.objects.create(name="hpc"))
    ApiToken(user=admin_user, name="cron").issue()
    before, path = list(model.objects.order_by("pk").values()), path_of(model.objects.first())

    page = admin_client.get(path)

    assert admin_client.post(path, form_of(page)).status_code == 302

    # Otherwise Back would put what was typed earlier into a page that holds a newer record.
    assert '<form autocomplete="off" ' in page.text
    assert set(re.findall(r'autocomplete="(.*?)"', page.text)) == {"off"}
    assert list(model.objects.order_by("pk").values()) == before


def test_saving_a_description_keeps_the_card_and_driver_set_meanwhile(admin_client, node):
    form = form_of(admin_client.get(path_of(node)))
    GpuGroup.objects.update(card=card_by_slug("v100-32gb"))
    Node.objects.update(driver="550.54")

    admin_client.post(path_of(node), form | {"description": "Rack 4"})

    assert Node.objects.values_list("description", "driver").get() == ("Rack 4", "550.54")
    assert GpuGroup.objects.get().card.slug == "v100-32gb"
    assert not GpuGroup.history.exists()


def test_a_form_that_came_back_with_an_error_still_keeps_the_change_of_another(admin_client, node):
    form = form_of(admin_client.get(path_of(node)))
    Node.objects.update(description="Theirs")

    again = form_of(admin_client.post(path_of(node), form | {"driver": "new"}))
    admin_client.post(path_of(node), again | {"driver": "550"})

    assert Node.objects.values_list("description", "driver").get() == ("Theirs", "550")


def test_two_changes_of_one_field_are_refused_once_and_nothing_typed_is_lost(admin_client, node):
    typed = {"description": ["Mine"], "gpu_groups-0-card": ["v100-16gb"]}
    form = form_of(admin_client.get(path_of(node)))
    GpuGroup.objects.update(card=card_by_slug("v100-32gb"))

    refused = admin_client.post(path_of(node), form | typed)

    assert "someone changed this to “V100 32 GB”" in refused.text
    assert typed.items() <= form_of(refused).items()
    assert (Node.objects.get().description, Card.objects.get().slug) == ("", "v100-32gb")
    admin_client.post(path_of(node), form_of(refused))
    assert (Node.objects.get().description, GpuGroup.objects.get().card.slug) == ("Mine", "v100-16gb")


def test_a_stale_user_form_does_not_let_a_shut_out_user_back_in(admin_client):
    ann = User.objects.create_user("ann")
    ann.groups.add(Group.objects.create(name="hpc"))
    form = form_of(admin_client.get(path_of(ann)))
    User.objects.filter(pk=ann.pk).update(is_active=False)
    ann.groups.clear()

    admin_client.post(path_of(ann), form | {"first_name": "Ann"})

    ann.refresh_from_db()
    assert (ann.first_name, ann.is_active, ann.groups.count()) == ("Ann", False, 0)


def test_rules_added_or_deleted_meanwhile_stay_so(admin_client, partition):
    form = form_of(admin_client.get(path_of(partition)))
    partition.rules.first().delete()
    partition.rules.create(qos="theirs")

    admin_client.post(path_of(partition), form | {"rules-1-max_gpus": 2})

    assert list(partition.rules.values_list("qos", "max_gpus")) == [("long", 2), ("theirs", None)]


def test_an_edit_of_a_deleted_rule_is_refused_and_shown_again(admin_client, partition):
    typed = {"rules-0-account": ["lab"], "rules-1-max_gpus": ["2"]}
    form = form_of(admin_client.get(path_of(partition)))
    partition.rules.first().delete()

    refused = admin_client.post(path_of(partition), form | typed)

    assert "Someone has deleted this row" in refused.text
    assert typed.items() <= form_of(refused).items()
    admin_client.post(path_of(partition), form_of(refused))
    assert list(partition.rules.values_list("qos", "account", "max_gpus")) == [("long", "", 2)]


def test_deleting_a_rule_that_has_changed_is_refused_once(admin_client, partition):
    form = form_of(admin_client.get(path_of(partition)))
    PartitionRule.objects.update(account="lab")

    refused = admin_client.post(path_of(partition), form | {"rules-0-DELETE": "on"})

    assert ("changed this to “lab”" in refused.text, partition.rules.count()) == (True, 2)
    admin_client.post(path_of(partition), form_of(refused))
    assert partition.rules.get().qos == "long"


def test_the_merged_row_must_be_valid_too(admin_client, partition):
    form = form_of(admin_client.get(path_of(partition)))
    PartitionRule.objects.update(max_gpus=2)

    refused = admin_client.post(path_of(partition), form | {"rules-0-min_gpus": 4})

    assert "The minimum number of GPUs is above the maximum" in refused.text


def test_text_typed_into_a_deleted_page_is_handed_back(admin_client):
    path = path_of(GuidePage.objects.create(slug="ours", markdown="# Ours"))
    form = form_of(admin_client.get(path))
    GuidePage.objects.all().delete()

    refused = admin_client.post(path, form | {"markdown": "# An hour of work"})

    assert (refused.status_code, "# An hour of work" in refused.text) == (409, True)


def test_a_card_of_the_catalog_can_be_chosen_and_cleared(admin_client, node):
    path = path_of(GpuGroup.objects.get())
    assert 'value="h200"' in admin_client.get(path_of(node)).text

    admin_client.post(path, form_of(admin_client.get(path)) | {"card": "h200"})
    assert GpuGroup.objects.get().card.slug == "h200"

    admin_client.post(path, form_of(admin_client.get(path)) | {"card": ""})
    assert GpuGroup.objects.get().card is None
