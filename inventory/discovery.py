"""Keeps the observed columns of nodes, GPU groups and partitions in step with a snapshot.

Only rows that differ are written, and never a column that admins edit.
"""

from functools import cache

from inventory import catalog
from inventory.models import Card, Cluster, GpuGroup, Node, Partition
from inventory.picture.build import all_partitions
from inventory.slurm.snapshot import NodeReading, Snapshot

_BATCH = 500


def discover(cluster: Cluster, snapshot: Snapshot) -> None:
    first_reading = not cluster.nodes.exists()
    _discover_nodes(cluster, snapshot, first_reading)
    _discover_gpus(cluster, snapshot.nodes)
    names = set(all_partitions(snapshot))
    known = dict(cluster.partitions.values_list("name", "present"))
    changed = [name for name in sorted(names.union(known)) if known.get(name) != (name in names)]
    Partition.objects.bulk_create(
        [Partition(cluster=cluster, name=name, present=name in names) for name in changed],
        update_conflicts=True,
        unique_fields=["cluster", "name"],
        update_fields=["present"],
    )


def _discover_nodes(cluster: Cluster, snapshot: Snapshot, first_reading: bool) -> None:
    known = {row[0]: row[1:] for row in cluster.nodes.values_list("name", *Node.OBSERVED)}
    unreadable = {node.name for node in snapshot.unreadable}
    seen = {name: (name in unreadable, *facts[1:]) for name, facts in known.items()}
    for node in snapshot.nodes:
        seen[node.name] = (
            True,
            node.cpus,
            node.memory_mib,
            ",".join(node.features),
            ",".join(node.partitions),
        )
    Node.objects.bulk_create(
        [
            Node(
                cluster=cluster,
                name=name,
                expected=first_reading,
                **dict(zip(Node.OBSERVED, facts, strict=True)),
            )
            for name, facts in seen.items()
            if known.get(name) != facts
        ],
        update_conflicts=True,
        unique_fields=["cluster", "name"],
        update_fields=Node.OBSERVED,
        batch_size=_BATCH,
    )


def identify(gres_type: str, features: tuple[str, ...], all_types: list[str]) -> catalog.Identification:
    return catalog.identify(gres_type, features, tuple(other for other in all_types if other != gres_type))


def _discover_gpus(cluster: Cluster, nodes: tuple[NodeReading, ...]) -> None:
    card_id = cache(lambda entry: entry and Card.from_catalog(entry).pk)
    node_ids = dict(cluster.nodes.values_list("name", "pk"))
    rows = GpuGroup.objects.filter(node__cluster=cluster).values_list(
        "node", "gres_type", "count", "detected_card"
    )
    known = {(node_id, gres_type): (count, card) for node_id, gres_type, count, card in rows}
    read = {node_ids[node.name] for node in nodes}
    # A type that has gone from a node keeps its row, at zero, so that admins see the loss.
    seen = {key: (0, card) for key, (_, card) in known.items() if key[0] in read}
    for node in nodes:
        types = [gpus.gres_type for gpus in node.gpus]
        for gpus in node.gpus:
            entry = identify(gpus.gres_type, node.features, types).card
            seen[node_ids[node.name], gpus.gres_type] = (gpus.total, card_id(entry))
    GpuGroup.objects.bulk_create(
        [
            GpuGroup(
                node_id=node_id, gres_type=gres_type, count=count, expected_count=count, detected_card_id=card
            )
            for (node_id, gres_type), (count, card) in seen.items()
            if known.get((node_id, gres_type)) != (count, card)
        ],
        update_conflicts=True,
        unique_fields=["node", "gres_type"],
        update_fields=GpuGroup.OBSERVED,
        batch_size=_BATCH,
    )
