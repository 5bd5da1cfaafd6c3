from datetime import timedelta

import pytest
from django.utils import timezone

from inventory.models import Collection, Node
from inventory.slurm.errors import SlurmError
from inventory.slurm.snapshot import PartitionReading
from tests.support.clusters import collect_lines, node_line

pytestmark = pytest.mark.django_db


def read(*names, members="n[1-3]", state="IDLE"):
    lines = [node_line(name, state=state) for name in names]
    collect_lines(*lines, partitions=(PartitionReading("gpu", nodes=members),))
    return list(Node.objects.filter(present=True).values_list("name", flat=True))


def let_time_pass():
    Collection.objects.update(collected_at=timezone.now() - timedelta(minutes=5))


def test_a_node_that_left_its_partitions_too_goes_at_once():
    read("n1", "n2", "n3")

    assert read("n1", members="n1") == ["n1"]


def test_a_cloud_node_goes_at_once():
    read("n1", "n2", "n3", state="IDLE+CLOUD")

    assert read("n1") == ["n1"]


def test_a_node_that_was_always_hidden_is_not_missed():
    read("n1", "n2")

    assert read("n1", "n2") == ["n1", "n2"]


def test_a_node_that_slurm_keeps_hiding_goes_once_the_reading_is_old():
    read("n1", "n2", "n3")
    for _ in range(3):
        with pytest.raises(SlurmError, match=r"lacks n\[2-3\], which partitions still name"):
            read("n1")

    let_time_pass()

    assert read("n1") == ["n1"]


def test_a_loss_is_never_believed_the_first_time_it_is_seen():
    read("n1", "n2", "n3")
    let_time_pass()

    for names in (["n1"], ["n1", "n2"], ["n1"]):
        with pytest.raises(SlurmError, match="lacks"):
            read(*names)


def test_a_closed_partition_does_not_turn_public_by_falling_off_the_listing():
    line = node_line("n1", partitions="gpu,owners")
    partitions = (PartitionReading("gpu"), PartitionReading("owners", allow_groups=("lab",)))
    collect_lines(line, partitions=partitions)

    with pytest.raises(SlurmError, match="partitions lacks owners, which nodes still name"):
        collect_lines(line, partitions=partitions[:1])
