"""What measurements do to the advice, and what admins are told."""

from datetime import timedelta

import pytest
from django.utils import timezone

from inventory.clusters.now import all_clusters
from inventory.collecting import discovery
from inventory.collecting.drift import find_drift
from inventory.measurements.models import NodeMeasurement
from inventory.models import Card, GpuGroup, Node
from inventory.models.edits import card_by_slug
from tests.support.clusters import collect_lines, node_line
from tests.support.reports import gpu, mig_slice

pytestmark = pytest.mark.django_db
DRIFT = "/admin/inventory/cluster/drift/"
V100_32, V100_16 = gpu(), gpu("Tesla V100-PCIE-16GB", 16384)
T4, L40S = gpu("Tesla T4", 15360, "7.5"), gpu("NVIDIA L40S", 46068, "8.9")
UNHEARD_OF = gpu("NVIDIA Z9000", 65536, "13.0")


def h200(*slices):
    return gpu("NVIDIA H200", 143771, "9.0", slices=slices)


def cards():
    return {each.gres_type: getattr(each.effective_card, "slug", None) for each in GpuGroup.objects.all()}


def memory():
    return {slug: view.card.vram_mib for slug, view in all_clusters()[0].state.cards.items()}


def findings():
    return [(each.hosts, each.message) for each in find_drift(all_clusters()[0]).measured]


@pytest.mark.parametrize(
    ("gres", "measured", "expected"),
    [
        ("gpu:v100:2", [V100_16] * 2, {"v100": "v100-16gb"}),
        ("gpu:2", [L40S] * 2, {"": "l40s"}),
        ("gpu:v100:1,gpu:big:2", [L40S, V100_32, L40S], {"v100": "v100-32gb", "big": "l40s"}),
        ("gpu:t4:1", [L40S], {"t4": "l40s"}),
        ("gpu:1", [UNHEARD_OF], {"": "nvml-z9000-64gb"}),
        # Never on a guess:
        ("gpu:v100:2", [V100_16, V100_32], {"v100": None}),
        ("gpu:v100:2", [V100_32], {"v100": None}),
        ("gpu:red:1,gpu:blue:1", [T4, L40S], {"red": None, "blue": None}),
        ("gpu:part:2", [h200(*[mig_slice("1c.3g.71gb", 71424)] * 2)], {"part": None}),
        # A card for the console says nothing of AMD's.
        ("gpu:mi210:1", [T4], {"mi210": "mi210"}),
    ],
)
def test_which_card_stands_behind_each_gres_type(report, gres, measured, expected):
    collect_lines(node_line("n1", gres))

    report(*measured)
    assert cards() == expected

    collect_lines(node_line("n1", gres))
    assert cards() == expected


def test_agents_cannot_add_cards_without_bound(report, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_UNCATALOGUED_CARDS", 2)
    collect_lines(node_line("n1", "gpu:1"))

    for number in range(4):
        report(UNHEARD_OF | {"name": f"Z900{number}"})

    assert (Card.objects.count(), cards()) == (2, {"": None})


def test_the_least_memory_counts_and_an_admins_figure_wins(report):
    collect_lines(node_line("n1", "gpu:l40s:1"), node_line("n2", "gpu:l40s:1"))
    without_ecc = L40S | {"memory_mib": 49140}

    report(without_ecc)
    assert memory() == {"l40s": 46068}  # a job may land on n2
    report(without_ecc, node="n2")
    assert memory() == {"l40s": 49140}

    card = Card.objects.get()
    card.vram_mib = 45000
    card.save()
    assert memory() == {"l40s": 45000}
    assert findings() == [
        (
            "n[1-2]",
            "The agent measures 49140 MiB on the L40S, but the portal uses 45000 MiB, "
            "which an admin entered. You can change it under Cards.",
        )
    ]


def test_the_measured_driver_rules_software_out_unless_an_admin_gave_one(report, client):
    def fits():
        return bool(client.get("/api/v1/advice/?software=cuda==12.4").json()["options"])

    collect_lines(node_line("n1", "gpu:t4:1"))
    assert fits()

    report(T4, driver="470.82.01")
    assert not fits()

    node = Node.objects.get()
    node.driver = "550"
    node.save()
    assert fits()
    assert "driver 470.82.01, but the portal uses 550" in findings()[0][1]
    report(T4)
    assert findings() == []


def test_an_admins_card_wins_and_the_disagreement_is_shown(report, admin_client):
    collect_lines(node_line("n1", "gpu:v100:1"))
    GpuGroup.objects.update(card=card_by_slug("v100-16gb"))

    report(V100_32)

    assert memory() == {"v100-16gb": 16384}
    assert "V100 32 GB, measured by the agent" in admin_client.get(DRIFT).text


@pytest.mark.parametrize(
    ("measured", "finding"),
    [
        ([T4], "A card is missing: Slurm lists 2 GPUs, and the agent sees 1."),
        ([T4, {"error": "it is lost"}], "GPU 1 cannot be read: it is lost."),
        ([T4, T4 | {"ecc_uncorrected": 3}], "GPU 1 has 3 uncorrected ECC errors."),
        (
            [L40S, L40S],
            "Slurm calls it gpu:t4, but the agent measures L40S 45 GB. The portal uses the measured card.",
        ),
        (
            [T4, L40S],
            "The agent sees 1 x NVIDIA L40S and 1 x Tesla T4, "
            "but the portal cannot tell which card is behind gpu:t4. "
            "Choose its card in GPU groups.",
        ),
    ],
)
def test_a_fault_is_listed_until_it_is_mended(report, admin_client, measured, finding):
    collect_lines(node_line("n1", "gpu:t4:2"))

    report(*measured)
    assert findings() == [("n1", finding)]
    assert finding in admin_client.get(DRIFT).text

    report(T4, T4 | {"ecc_corrected": 8})
    assert findings() == []


def test_a_silent_agents_cards_stand_until_an_admin_forgets_them(report, admin_client):
    collect_lines(node_line("n1", "gpu:v100:1"), node_line("n2", "gpu:v100:1"))
    report(V100_32)
    NodeMeasurement.objects.update(reported_at=timezone.now() - timedelta(hours=1))
    report(V100_16, node="n2")
    assert "Silent agents" in admin_client.get(DRIFT).text
    assert set(memory()) == {"v100-16gb", "v100-32gb"}

    admin_client.post(DRIFT, {"answer": "silent"})

    assert set(memory()) == {"v100-16gb", "unidentified-v100"}
