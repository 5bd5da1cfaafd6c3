"""The one rule on who sees what: a user is shown what a plain `sinfo` would list for them, and their own.

A listed state is only for showing. Advice is always worked out from the whole state, since the jobs and
reservations that a user cannot see still decide when theirs starts.
"""

from collections.abc import Collection
from dataclasses import replace

from inventory.slurm.snapshot import PartitionReading
from inventory.state.access import DEFAULT_QOS, admits_qos
from inventory.state.accounts import accounts, admits_account
from inventory.state.buckets import add_up
from inventory.state.build import cards_of
from inventory.state.cluster import ClusterState, NodeState
from inventory.state.memoize import memoize

WITHHELD = (
    "Slurm keeps this cluster's nodes or partitions private (PrivateData), so only admins can see them."
)


def is_withheld(state: ClusterState) -> bool:
    """With either of these in PrivateData, `sinfo` shows an ordinary user nothing at all."""
    return not state.private.isdisjoint(("nodes", "partitions"))


def may_list_less(state: ClusterState) -> bool:
    return bool("reservations" in state.private or unlisted_partitions(state, "", frozenset()))


@memoize
def unlisted_partitions(state: ClusterState, user: str, groups: frozenset[str]) -> frozenset[str]:
    """The hidden partitions, and those of other groups, unless an admin has marked them as public."""
    if "hidden" not in state.private:
        return frozenset()
    return frozenset(
        each.name
        for each in state.partitions.values()
        if (each.reading.hidden or each.reading.allow_groups) and not each.public
        if not _is_own(state, each.reading, user, groups)
    )


def _is_own(state: ClusterState, partition: PartitionReading, user: str, groups: frozenset[str]) -> bool:
    """Whether the partition is kept for one of the user's groups, accounts or QOS."""
    if partition.allow_groups:
        return not groups.isdisjoint(partition.allow_groups)
    associations = accounts(state).of_user.get(user, ()) if user else ()
    admitted = [each for each in associations if admits_account(state, partition, each.account)]
    if partition.allow_accounts:
        return bool(admitted)
    is_kept_for_a_qos = bool(partition.allow_qos) and not admits_qos(partition, DEFAULT_QOS)
    return is_kept_for_a_qos and any(
        admits_qos(partition, qos)
        for each in admitted
        if each.partition in ("", partition.name)
        for qos in each.qos or partition.allow_qos
    )


def listed_state(state: ClusterState, unlisted: frozenset[str]) -> ClusterState:
    """The state without these partitions, the nodes that are in no other, and any private reservations."""
    return _without(state, unlisted) if unlisted or "reservations" in state.private else state


@memoize
def _without(state: ClusterState, unlisted: frozenset[str]) -> ClusterState:
    no_reservations = "reservations" in state.private
    nodes = {}
    for name, node in state.nodes.items():
        own = unlisted.intersection(node.reading.partitions)
        if own or (no_reservations and (node.reservations or node.reserved_cpus)):
            if len(own) < len(node.reading.partitions) or not own:
                nodes[name] = _node_without(node, own, no_reservations)
        else:
            nodes[name] = node
    gpu_nodes = tuple(node for node in nodes.values() if node.groups)
    return replace(
        state,
        nodes=nodes,
        gpu_nodes=gpu_nodes,
        partitions={name: each for name, each in state.partitions.items() if name not in unlisted},
        cards=cards_of(gpu_nodes, state.queue),
        totals=add_up(node.counts for node in gpu_nodes),
        unreadable=(),
        maintenance=() if no_reservations else state.maintenance,
    )


def _node_without(node: NodeState, unlisted: Collection[str], no_reservations: bool) -> NodeState:
    partitions = tuple(name for name in node.reading.partitions if name not in unlisted)
    node = replace(node, reading=replace(node.reading, partitions=partitions))
    return replace(node, reservations=(), reserved_cpus=()) if no_reservations else node
