"""Where the inventory and Slurm disagree, or an admin has yet to decide."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import F

from inventory.catalog import CatalogCard
from inventory.current import ClusterNow
from inventory.discovery import identify
from inventory.models import GpuGroup, Node, Partition
from inventory.picture.parts import PartitionView
from inventory.slurm import hostlist
from inventory.slurm.snapshot import UnreadableNode


@dataclass(frozen=True)
class UnidentifiedKind:
    """GPUs of which Slurm says just the same, and which are therefore settled together."""

    gres_type: str
    features: tuple[str, ...]
    candidates: tuple[CatalogCard, ...]
    groups: list[GpuGroup]

    @property
    def hosts(self) -> str:
        return hostlist.fold(group.node.name for group in self.groups)

    @property
    def gpus(self) -> int:
        return sum(group.count for group in self.groups)


@dataclass(frozen=True)
class Drift:
    unidentified: list[UnidentifiedKind]
    unconfirmed: list[PartitionView]
    new_nodes: list[Node]
    vanished_nodes: list[Node]
    changed_counts: list[GpuGroup]
    disagreements: list[GpuGroup]
    """An admin chose one card, and Slurm's names now point to another."""
    unreadable: tuple[UnreadableNode, ...]

    def __len__(self) -> int:
        return sum(map(len, vars(self).values()))


def find_drift(cluster: ClusterNow) -> Drift:
    picture = cluster.picture
    nodes = Node.objects.filter(cluster=cluster.id)
    groups = GpuGroup.objects.filter(node__cluster=cluster.id, node__present=True)
    groups = groups.select_related("node", "card", "detected_card").order_by("node__name", "gres_type")
    undecided = Partition.objects.filter(cluster=cluster.id, access=Partition.Access.UNCONFIRMED)
    names = set(undecided.values_list("name", flat=True))
    partitions = picture.partitions.values() if picture else ()
    return Drift(
        unidentified=_kinds(cluster, list(groups.filter(card=None, detected_card=None, count__gt=0))),
        unconfirmed=[each for each in partitions if each.name in names and each.public and each.cards],
        new_nodes=list(nodes.filter(present=True, expected=False)),
        vanished_nodes=list(nodes.filter(present=False, expected=True)),
        changed_counts=list(groups.exclude(count=F("expected_count"))),
        disagreements=list(
            groups.filter(card__isnull=False, detected_card__isnull=False, count__gt=0).exclude(
                card=F("detected_card")
            )
        ),
        unreadable=picture.unreadable if picture else (),
    )


def _kinds(cluster: ClusterNow, groups: list[GpuGroup]) -> list[UnidentifiedKind]:
    nodes = cluster.picture.nodes if cluster.picture else {}
    alike: defaultdict[tuple[str, tuple[str, ...], tuple[CatalogCard, ...]], list[GpuGroup]] = defaultdict(
        list
    )
    for group in groups:
        if node := nodes.get(group.node.name):
            features = node.reading.features
            candidates = identify(
                group.gres_type, features, [each.gres_type for each in node.groups]
            ).candidates
            alike[group.gres_type, tuple(sorted(features)), candidates].append(group)
    return [UnidentifiedKind(*key, groups=found) for key, found in alike.items()]
