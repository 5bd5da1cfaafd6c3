from datetime import timedelta

import pytest
from django.utils import timezone

from inventory.collecting.collection import collect, ensure_cluster
from inventory.collecting.lease import LeaseTaken, lease
from inventory.models import Card, Collection, GpuGroup, Node, Partition
from inventory.slurm.errors import SlurmError
from inventory.slurm.snapshot import Snapshot
from inventory.slurm.text.nodes import parse_nodes
from tests.support.clusters import collect_lines, node_line

pytestmark = pytest.mark.django_db


def failing():
    raise SlurmError("slurm_load_node error: Unable to contact slurm controller")


def test_nodes_gres_and_partitions_are_discovered():
    collect_lines(node_line("n1", "gpu:l40s:4,gpu:v100:2", "ib", "gpu,long"), node_line("c1", "(null)"))

    assert list(Node.objects.values_list("name", "cpus", "memory_mib", "features")) == [
        ("c1", 32, 256000, ""),
        ("n1", 32, 256000, "ib"),
    ]
    groups = GpuGroup.objects.order_by("gres_type").values_list(
        "gres_type", "count", "detected_card__vram_mib"
    )
    assert list(groups) == [("l40s", 4, 46068), ("v100", 2, None)]
    assert list(Partition.objects.values_list("name", flat=True)) == ["gpu", "long"]


def test_edits_survive_collection_and_only_they_have_history():
    collect_lines(node_line("n1"))
    node, card = Node.objects.get(), Card.objects.get()
    node.description, card.vram_mib = "Loud fans", 16384
    node.save()
    card.save()

    collect_lines(node_line("n1", "gpu:t4:1", "new"))

    assert Node.objects.values_list("description", "features").get() == ("Loud fans", "new")
    assert Card.objects.get().vram_mib == 16384
    assert (Node.history.count(), Card.history.count(), GpuGroup.history.count()) == (1, 1, 0)


def test_an_edit_begun_before_a_collection_does_not_undo_it():
    collect_lines(node_line("n1", features="old"))
    node = Node.objects.get()
    collect_lines(node_line("n1", features="new"))

    node.description = "Edited"
    node.save()

    assert Node.objects.values_list("description", "features").get() == ("Edited", "new")


def test_a_failure_keeps_the_last_reading_and_marks_everything_stale(client):
    cluster = collect_lines(node_line("n1"))
    before = client.get("/api/v1/availability/").json()

    with pytest.raises(SlurmError):
        collect(cluster, failing)

    after = client.get("/api/v1/availability/").json()
    assert (before["stale"], after["stale"]) == (False, True)
    assert (after["totals"], after["collected_at"]) == (before["totals"], before["collected_at"])
    assert [option["starts_now"] for option in client.get("/api/v1/advice/").json()["options"]] == [None]
    for route in ("nodes/", "nodes/n1/", "cards/", "cards/t4/", "partitions/", "partitions/gpu/"):
        assert client.get(f"/api/v1/{route}").json()["stale"] is True
    for path in ("/", "/advisor/", "/guide/", "/cards/t4/", "/nodes/n1/", "/jobs/"):
        page = client.get(path).text
        assert "The portal last read Slurm" in page, path
        assert "slurm_load_node" not in page


def test_admins_see_why_collection_fails(admin_client):
    with pytest.raises(SlurmError):
        collect(collect_lines(node_line("n1")), failing)

    assert "Unable to contact slurm controller" in admin_client.get("/").text


def test_a_reading_goes_stale_with_age_and_recovers(client):
    collect_lines(node_line("n1"))
    Collection.objects.update(collected_at=timezone.now() - timedelta(minutes=10))
    assert "2 of 2 GPUs were free 10 min ago" in client.get("/").text

    collect_lines(node_line("n1"))

    assert "2 of 2 GPUs are free now" in client.get("/").text


@pytest.mark.parametrize("cluster_exists", [False, True])
def test_without_a_reading_there_are_no_zeros(client, cluster_exists):
    if cluster_exists:
        with pytest.raises(SlurmError):
            collect(ensure_cluster("site", "slurm"), failing)

    reply = client.get("/api/v1/availability/").json()

    assert (reply["totals"], reply["collected_at"], reply["stale"]) == (None, None, True)
    assert client.get("/api/v1/advice/").json()["caveats"] == [
        "Slurm has not been read yet, so the portal has no advice. Try again in a few minutes."
    ]
    assert "The portal has no data yet" in client.get("/").text
    assert "The portal has no data yet" in client.get("/advisor/").text
    assert "once the portal has read Slurm" in client.get("/guide/").text


def test_the_lease_admits_one_collection_at_a_time():
    cluster = ensure_cluster("site", "slurm")

    with lease(cluster, wait=False), pytest.raises(LeaseTaken):
        collect(cluster, failing, wait=False)

    assert Collection.objects.get().failures == 0


def test_a_reading_that_outlives_its_lease_does_not_replace_a_newer_one(client):
    cluster = ensure_cluster("site", "slurm")

    def slow_read():
        Collection.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
        collect_lines(node_line("newer"))
        return Snapshot(*parse_nodes(node_line("older")))

    with pytest.raises(LeaseTaken):
        collect(cluster, slow_read)

    assert [node["name"] for node in client.get("/api/v1/nodes/").json()["results"]] == ["newer"]


def test_clusters_are_kept_apart_and_the_first_is_the_default(client):
    collect_lines(node_line("n1", "gpu:t4:2"), name="first")
    collect_lines(node_line("n1", "gpu:l4:3"), name="second")

    assert client.get("/api/v1/availability/").json()["totals"]["total"] == 2
    assert client.get("/api/v1/availability/?cluster=second").json()["totals"]["total"] == 3
    assert 'href="/cards/l4/?cluster=second"' in client.get("/?cluster=second").text
    missing = client.get("/api/v1/availability/?cluster=third")
    assert missing.status_code == 404
    assert (
        missing.json()["error"]["message"] == 'There is no cluster "third". The portal has first and second.'
    )
    assert client.get("/?cluster=third").status_code == 404
