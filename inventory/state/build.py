import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from inventory.slurm import hostlist
from inventory.slurm.snapshot import NodeReading, PartitionReading, Reservation, Snapshot
from inventory.state import access, buckets
from inventory.state.buckets import add_up
from inventory.state.cluster import (
    CardState,
    ClusterState,
    GroupState,
    NodeState,
    PartitionState,
    Queue,
)
from inventory.state.curated import CardFacts, Curated, PartitionPolicy, unidentified_card
from inventory.state.node_type import node_type_of
from inventory.state.queue import build_queue, demand_for
from inventory.state.reservations import Reserved

_NO_POLICY = PartitionPolicy()


def build_state(snapshot: Snapshot, curated: Curated, now: float) -> ClusterState:
    readings = all_partitions(snapshot)
    policies = {name: curated.policies.get(name, _NO_POLICY) for name in readings}
    open_to_all = {
        name
        for name, reading in readings.items()
        if reading.state == "UP" and access.is_public(reading, policies[name])
    }
    reserved = Reserved(snapshot, now)
    nodes = {
        node.name: _node(node, snapshot, curated, open_to_all, reserved, now)
        for node in sorted(snapshot.nodes, key=lambda node: natural_order(node.name))
    }
    partitions = _partitions(readings, policies, nodes)
    gpu_nodes = tuple(node for node in nodes.values() if node.groups)
    queue = build_queue(snapshot, tuple(nodes.values()), partitions, now)
    return ClusterState(
        nodes=nodes,
        gpu_nodes=gpu_nodes,
        partitions=partitions,
        cards=cards_of(gpu_nodes, queue),
        totals=add_up(node.counts for node in gpu_nodes),
        queue=queue,
        qos={qos.name: qos for qos in snapshot.qos},
        associations=snapshot.associations,
        config=snapshot.config,
        unreadable=snapshot.unreadable,
        failed_calls={call.name: call for call in snapshot.failed_calls},
        maintenance=_coming_maintenance(reserved, gpu_nodes, now),
        billing_unit=curated.billing_unit,
        private=_private(snapshot, curated),
        valid_until=_next_change(reserved, now),
    )


def _private(snapshot: Snapshot, curated: Curated) -> frozenset[str]:
    return frozenset(("hidden", *snapshot.config.private_data)) - curated.shown_to_all


def _coming_maintenance(
    reserved: Reserved, gpu_nodes: tuple[NodeState, ...], now: float
) -> tuple[Reservation, ...]:
    on_gpus = {each for node in gpu_nodes for each in node.reservations if each.maintenance}
    return tuple(each for each in reserved.all if each in on_gpus and each.start > now and not each.floats)


def _next_change(reserved: Reserved, now: float) -> float:
    lead = buckets.RESERVATION_LEAD_SECONDS
    changes = (moment for each in reserved.all for moment in (each.start - lead, each.end))
    return min((moment for moment in changes if moment > now), default=math.inf)


def _partitions(
    readings: Mapping[str, PartitionReading],
    policies: Mapping[str, PartitionPolicy],
    nodes: Mapping[str, NodeState],
) -> dict[str, PartitionState]:
    members: defaultdict[str, list[NodeState]] = defaultdict(list)
    for node in nodes.values():
        for name in node.reading.partitions:
            members[name].append(node)
    return {name: _partition(each, policies[name], members[name], nodes) for name, each in readings.items()}


def all_partitions(snapshot: Snapshot) -> dict[str, PartitionReading]:
    """A partition that is known only from a node is taken to be up, public and unlimited."""
    described = {partition.name: partition for partition in snapshot.partitions}
    named = {name for node in snapshot.nodes for name in node.partitions}
    return {name: described.get(name) or PartitionReading(name) for name in sorted(named.union(described))}


def natural_order(name: str) -> str:
    """A key that puts gpu9 before gpu10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name)


def _node(
    node: NodeReading,
    snapshot: Snapshot,
    curated: Curated,
    open_to_all: set[str],
    reserved: Reserved,
    now: float,
) -> NodeState:
    # RealMemory=1 is Slurm's default, left by sites that do not allocate memory.
    usable = node.memory_mib if node.memory_mib > 1 else None
    free_mib = None
    if usable and snapshot.config.tracks_memory:
        usable = max(usable - node.memory_reserved_mib, 0)
        free_mib = max(usable - node.memory_allocated_mib, 0)
    reservations = tuple(reserved.whole.get(node.name, ()))
    reserved_cpus = tuple(reserved.cpus.get(node.name, ()))
    idle = buckets.idle_bucket(node, free_mib, reservations, reserved_cpus, now)
    if idle.bucket == "reserved" and "reservations" in _private(snapshot, curated):
        idle = replace(idle, why="reserved")
    public = not open_to_all.isdisjoint(node.partitions)
    groups = []
    for gpus in node.gpus:
        card = curated.cards.get((node.name, gpus.gres_type)) or unidentified_card(gpus.gres_type)
        own = buckets.bucket_of_type(idle, gpus.used)
        counts = buckets.count(gpus.total, gpus.used, own.bucket, public)
        groups.append(GroupState(gpus.gres_type, card, gpus.used, counts, own))
    unit = node.cpus_per_core * (node.cores_per_socket if snapshot.config.allocates == "socket" else 1)
    gpus_of_type = tuple((group.gres_type, group.card, group.counts.total) for group in groups)
    return NodeState(
        name=node.name,
        reading=node,
        description=curated.descriptions.get(node.name, ""),
        driver=curated.drivers.get(node.name, ""),
        groups=tuple(groups),
        node_type=node_type_of(
            gpus_of_type,
            node.other_gres or (),
            node.cpus,
            usable,
            node.cpus_per_core,
            unit,
            node.sockets,
            node.cores_for_a_gpu * node.cpus_per_core,
        ),
        counts=buckets.count(sum(gpus.total for gpus in node.gpus), node.gpus_used, idle.bucket, public),
        idle=idle,
        public=public,
        free_cpus=max(node.cpus - node.cpus_allocated, 0),
        usable_mib=usable,
        free_mib=free_mib,
        reservations=reservations,
        reserved_cpus=reserved_cpus,
    )


def _partition(
    reading: PartitionReading,
    policy: PartitionPolicy,
    members: list[NodeState],
    nodes: Mapping[str, NodeState],
) -> PartitionState:
    cards = {group.card.slug: group.card for node in members for group in node.groups}
    unseen = cards and hostlist.count(reading.nodes) > len(members)
    return PartitionState(
        name=reading.name,
        reading=reading,
        policy=policy,
        public=access.is_public(reading, policy),
        audience=access.audience(reading, policy),
        nodes=tuple(members),
        unseen_nodes=tuple(name for name in hostlist.expand(reading.nodes) if name not in nodes)
        if unseen
        else (),
        counts=add_up(node.counts for node in members),
        cards=tuple(sorted(cards.values(), key=lambda card: card.rank)),
    )


def cards_of(gpu_nodes: tuple[NodeState, ...], queue: Queue) -> dict[str, CardState]:
    places: defaultdict[str, list[tuple[NodeState, GroupState]]] = defaultdict(list)
    for node in gpu_nodes:
        for group in node.groups:
            places[group.card.slug].append((node, group))
    views = (_card(found[0][1].card, found, queue) for found in places.values())
    return {view.card.slug: view for view in sorted(views, key=lambda view: view.card.rank)}


def _card(card: CardFacts, places: list[tuple[NodeState, GroupState]], queue: Queue) -> CardState:
    why: Counter[str] = Counter()
    for node, group in places:
        if group.why_not_free:
            why[group.why_not_free] += group.counts.total - group.counts.allocated
        elif group.counts.free and not node.public:
            why["idle, but only in partitions that are restricted or closed"] += group.counts.free
    partitions = {name for node, _ in places for name in node.reading.partitions}
    return CardState(
        card=card,
        counts=add_up(group.counts for _, group in places),
        gres_types=tuple(sorted({group.gres_type for _, group in places})),
        nodes=tuple(dict.fromkeys(node for node, _ in places)),
        partitions=tuple(sorted(partitions)),
        why_not_free=tuple((number, reason) for reason, number in why.most_common()),
        demand=demand_for(queue, card.slug, partitions),
    )
