"""Where a job stands in the queue: Slurm's multifactor priority, but for its age."""

import math
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from advisor.scheduler.partition_result import PartitionResult
from advisor.scheduler.preemption import Victims, victims_of
from inventory.slurm.snapshot import Association
from inventory.slurm.units import Tres
from inventory.state.cluster import ClusterState, PartitionState, Queue
from inventory.state.memoize import memoize
from inventory.state.pools import capacity

_MOST_EXACT, _FEW_LEVELS = 100, 8
"""A long queue is split into a few levels of priority, so that similar jobs share what is worked out."""


class JobPriority(NamedTuple):
    position: int
    """How many waiting jobs come before it."""
    victims: Victims
    """The jobs that it may preempt. It also goes ahead of such jobs while they wait."""
    preempts: bool = True
    """Whether it may count on the GPUs of the running jobs that it can preempt."""

    def peaceful(self) -> "JobPriority":
        return self._replace(preempts=False) if self.victims.kinds else self

    def first(self) -> "JobPriority":
        return self._replace(position=0)


def priority_of(state: ClusterState, result: PartitionResult) -> JobPriority:
    """Where a new job would stand. Of jobs with the same priority, the older one goes first."""
    partition, account_qos = result.partition, result.account_qos
    tier, levels, level = partition.reading.priority_tier, _levels(state.queue), 0
    if levels and state.config.priority_weights:
        tres = next(iter(result.allocations.values()), {})
        points = factors(state, partition, account_qos.qos, account_qos.association, tres, result.minutes)
        if passed := bisect_right(levels, math.floor(sum(points.values()) - 1e-6)):
            level = levels[passed - 1]
    return JobPriority(_position(state.queue, tier, level), victims_of(state, tier, account_qos.qos))


@memoize
def _position(queue: Queue, tier: int, priority: int) -> int:
    return bisect_left(
        queue.waiting, True, key=lambda each: (each.tier, each.job.priority) < (tier, priority)
    )


@memoize
def _levels(queue: Queue) -> list[int]:
    passing = sorted({each.job.priority + 1 for each in queue.waiting}, reverse=True)
    step = 1 if len(passing) <= _MOST_EXACT else -(-len(passing) // _FEW_LEVELS)
    return passing[::step][::-1]


def factors(
    state: ClusterState,
    partition: PartitionState,
    qos: str,
    own: Association | None,
    tres: Tres,
    minutes: int,
) -> dict[str, float]:
    """The priority points from each factor. An unknown factor gives no points."""
    weights, flags, most = (
        state.config.priority_weights or {},
        state.config.priority_flags or (),
        _most(state),
    )

    def scaled(value: int, name: str, flag: str) -> float:
        return (
            value if f"NO_NORMAL_{flag}" in flags or "NO_NORMAL_ALL" in flags else value / (most[name] or 1)
        )

    shares = {
        "FairShare": (own and own.fair_share) or 0,
        "Assoc": scaled(own.priority if own else 0, "Assoc", "ASSOC"),
        "QOS": scaled(state.qos[qos].priority if qos in state.qos else 0, "QOS", "QOS"),
        "Partition": scaled(partition.reading.priority_factor, "Partition", "PART"),
        "JobSize": _size(flags, tres, minutes, most),
    }
    for name in weights.keys() & tres.keys():
        raw = "NO_NORMAL_TRES" in flags or "NO_NORMAL_ALL" in flags
        shares[name] = tres[name] if raw else tres[name] / (capacity(partition).get(name) or math.inf)
    return {name: share * weights[name] for name, share in shares.items() if name in weights}


def _size(flags: tuple[str, ...], tres: Tres, minutes: int, most: dict[str, int]) -> float:
    nodes, cpus = (tres.get(name, 1) / (most[name] or 1) for name in ("node", "cpu"))
    large = max(nodes, cpus) / minutes if "SMALL_RELATIVE_TO_TIME" in flags else (nodes + cpus) / 2
    return min(max(1 - large if "FAVOR_SMALL" in flags else large, 0), 1)


@memoize
def _most(state: ClusterState) -> dict[str, int]:
    return {
        "Assoc": max((each.priority for each in state.associations), default=0),
        "QOS": max((each.priority for each in state.qos.values()), default=0),
        "Partition": max((each.reading.priority_factor for each in state.partitions.values()), default=0),
        "node": len(state.nodes),
        "cpu": sum(node.reading.cpus for node in state.nodes.values()),
    }
