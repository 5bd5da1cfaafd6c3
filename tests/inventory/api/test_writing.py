import pytest

from inventory.models import Card, Node, PartitionRule

pytestmark = pytest.mark.usefixtures("demo")


def first_option(client, query=""):
    return client.get(f"/api/v1/advice/?{query}").json()["options"][0]


def test_editing_a_card_changes_the_advice_and_is_recorded(client, as_admin):
    assert first_option(client, "vram_gb=12")["card"] == "v100-32gb"

    reply = as_admin("patch", "cards/titan-v/", {"vram_mib": 12288})

    assert reply.json()["vram_mib"] == 12288
    assert first_option(client, "vram_gb=12")["card"] == "titan-v"
    assert Card.history.get().history_user.username == "admin"


def test_a_card_can_be_added_given_to_a_node_taken_back_and_deleted(client, as_admin):
    card = {"card": "zeta", "model": "Zeta", "vram_mib": 4096, "compute_capability": "8.0"}
    assert as_admin("post", "cards/", card).status_code == 201

    node = as_admin(
        "patch", "nodes/compute-117/", {"cards": {"titanv": "zeta"}, "description": "Swapped"}
    ).json()

    assert (node["description"], node["gpus"][1]["card"]) == ("Swapped", "zeta")
    assert first_option(client)["card"] == "zeta"
    assert as_admin("delete", "cards/zeta/").json()["error"]["code"] == "in_use"
    as_admin("patch", "nodes/compute-117/", {"cards": {"titanv": None}})
    assert as_admin("delete", "cards/zeta/").status_code == 204
    assert first_option(client)["card"] == "titan-v"


def test_a_partitions_rules_shape_the_command(client, as_admin):
    rule = {
        "account": "lab_g",
        "gpu_option": "gpus",
        "extra_options": "--gres-flags=enforce-binding",
        "cpus_per_gpu": 2,
    }

    reply = as_admin("patch", "partitions/gpu/", {"note": "Be kind.", "rules": [rule]}).json()

    option = first_option(client)
    assert {"--account=lab_g", "--gpus=titanv:1", "--cpus-per-task=2", rule["extra_options"]} <= set(
        option["args"]
    )
    assert "Be kind." in option["notes"]
    assert as_admin("patch", "partitions/gpu/", {"rules": reply["rules"]}).json()["rules"] == reply["rules"]


@pytest.mark.parametrize(
    ("route", "body", "field"),
    [
        ("cards/l40s/", {"vram_mib": 48}, "vram_mib"),
        ("cards/l40s/", {"vram": 49140}, "vram"),
        ("cards/l40s/", {"compute_capability": "ampere"}, "compute_capability"),
        ("cards/l40s/", {"slug": "other"}, "slug"),
        ("nodes/compute-126/", {"description": "Half", "cards": {"tesa100": "nope"}}, "cards"),
        ("nodes/compute-126/", {"cards": {"nope": "t4"}}, "cards"),
        (
            "partitions/gpu/",
            {"rules": [{"extra_options": "--mail-type=END; rm -rf ~"}]},
            "rules.0.extra_options",
        ),
        ("partitions/gpu/", {"rules": [{"extra_options": "--constrain=a100"}]}, "rules.0.extra_options"),
        ("partitions/gpu/", {"rules": [{"account": "a\n#SBATCH --x"}]}, "rules.0.account"),
        ("partitions/gpu/", {"rules": [{"extra_gres": "nvme:1,gpu:2"}]}, "rules.0.extra_gres"),
        ("partitions/gpu/", {"rules": [{"min_gpus": 4, "max_gpus": 2}]}, "rules.0"),
        ("partitions/gpu/", {"rules": [{"acount": "a"}]}, "rules.0.acount"),
    ],
)
def test_a_bad_edit_names_its_field_and_changes_nothing(as_admin, route, body, field):
    reply = as_admin("patch", route, body)

    assert (reply.status_code, list(reply.json()["error"]["fields"])) == (400, [field])
    assert (Card.history.count(), Node.history.count(), PartitionRule.objects.count()) == (0, 0, 0)
