"""Partitions, GRES, features, nodes, accounts and QOS that the cluster does not have."""

from collections.abc import Collection, Iterable
from itertools import islice

from advisor.scheduler.accounts import hides_accounts
from advisor.scheduler.blocker import Blocker
from inventory.slurm import hostlist
from inventory.slurm.constraint import features_in
from inventory.slurm.errors import excerpt
from inventory.slurm.request import Request
from inventory.state.accounts import accounts
from inventory.state.cluster import ClusterState
from inventory.state.memoize import memoize

_MOST_UNKNOWN = 5
_IN_WORDS = {"gpu_type": "GPU type", "gres": "GRES", "qos": "QOS"}


@memoize
def unseen_nodes(state: ClusterState) -> frozenset[str]:
    unseen = {name for partition in state.partitions.values() for name in partition.unseen_nodes}
    return frozenset(unseen.union(node.name for node in state.unreadable))


@memoize
def known_names(state: ClusterState) -> dict[str, Collection[str]]:
    """A kind of name that the portal cannot see is left out."""
    readings = [node.reading for node in state.nodes.values()]
    known: dict[str, Collection[str]] = {
        "gpu_type": {gpus.gres_type for node in readings for gpus in node.gpus} - {""},
        "feature": {feature for node in readings for feature in node.features},
        "node": unseen_nodes(state).union(state.nodes),
    }
    if all(node.other_gres is not None for node in readings):
        known["gres"] = {"gpu", *(name for node in readings for name, _ in node.other_gres or ())}
    listed = {
        "partition": state.partitions,
        "qos": state.qos,
        "account": () if hides_accounts(state) else accounts(state).by_name,
    }
    return known | {kind: set(names) for kind, names in listed.items() if names}


def unknown_names(state: ClusterState, request: Request) -> list[Blocker]:
    named = [
        *(("partition", "partition", name) for name in request.partitions),
        *(
            ("gpu_type", each.option, each.type) if each.name == "gpu" else ("gres", each.option, each.name)
            for each in request.gres
        ),
        ("account", "account", request.account),
        ("qos", "qos", request.qos),
        ("feature", "constraint", request.constraint),
        ("feature", "prefer", request.prefer),
        ("node", "nodelist", request.nodelist),
        ("node", "exclude", request.exclude),
    ]
    return [blocker for each in named if each[2] for blocker in _unknown(state, *each)]


@memoize
def _unknown(state: ClusterState, kind: str, option: str, value: str) -> list[Blocker]:
    names: Iterable[str] = {"feature": features_in, "node": hostlist.expand}.get(kind, lambda name: [name])(
        value
    )
    known, caseless = known_names(state).get(kind), kind in ("account", "qos")
    missing = (
        name for name in names if known is not None and (name.lower() if caseless else name) not in known
    )
    return [
        Blocker(
            kind,
            f'This cluster has no {_IN_WORDS.get(kind, kind)} "{excerpt(name)}".',
            option,
            unknown=name,
            certain=caseless or not unseen_nodes(state),
        )
        for name in islice(missing, _MOST_UNKNOWN)
    ]
