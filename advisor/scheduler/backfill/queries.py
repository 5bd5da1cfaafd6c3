"""Asks the timeline where and when a new job would fit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from advisor.scheduler.allowance import minutes_wanted
from advisor.scheduler.backfill.slots import FreeSlot
from advisor.scheduler.backfill.timeline import (
    YEAR_MINUTES,
    Span,
    Timeline,
    first_moment_outside,
    first_start,
)
from advisor.scheduler.blocker import Limit
from advisor.scheduler.partition_result import PartitionResult
from advisor.scheduler.priority import JobPriority
from inventory.slurm.request import GPU
from inventory.state.cluster import ClusterState
from inventory.state.memoize import memoize
from inventory.state.node_type import NodeType
from inventory.state.pools import Pool


class Check(NamedTuple):
    """One thing that a slot must offer a job."""

    name: str
    passes: Callable[[FreeSlot], bool]


@dataclass(eq=False)
class NewJob:
    """A request that a partition accepts, about to join the queue."""

    state: ClusterState
    timeline: Timeline
    result: PartitionResult
    priority: JobPriority
    user: str
    now: float
    """The time of asking, which is a little after that of the reading."""

    @property
    def seconds(self) -> int:
        return min(self.result.minutes, YEAR_MINUTES) * 60

    def slots_now(self) -> list[FreeSlot]:
        """The slots that are open now and have enough GPUs. Those that stay open longest come first."""
        return _slots_now(self.timeline, self.result.pool, self.result.gpus, self.priority)

    def slots(self) -> list[FreeSlot]:
        """All the slots that have enough GPUs, earliest first."""
        return _all_slots(self.timeline, self.result.pool, self.result.gpus, self.priority)

    def shares_of_limits(self) -> dict[Limit, tuple[int, int]]:
        """For each limit that it shares with other jobs, what it takes and what there is to take now."""
        result, shares = self.result, {}
        for limit in (*result.limits, *result.accounting.over_time):
            # Only with `safe` does Slurm refuse a job that a budget would not cover.
            stops_a_start = limit.measure != "budget" or "safe" in self.state.config.enforces
            left = limit.amount if limit.is_own and limit.left is None else limit.left
            if left is not None and stops_a_start and limit.measure != "submitted":
                in_minutes = limit.measure in ("running minutes", "budget")
                wanted = (
                    minutes_wanted(self.state, result, limit) if in_minutes else result.takes(limit.resource)
                )
                starting = 0 if limit.measure else self.timeline.about_to_use(limit, self.priority.position)
                if wanted:
                    shares[limit] = wanted, left - starting
        return shares

    def ends_in_time(self, slot: FreeSlot) -> bool:
        return max(slot.since, self.now) + self.seconds < slot.deadline

    @cached_property
    def checks(self) -> list[Check]:
        """Everything but time that a slot with enough GPUs must offer, in the order in which it is named."""
        result, reading = self.result, self.result.partition.reading
        checks = [
            Check("gpus", self._may_use),
            Check("cpus", self._has_cpus),
            Check("memory", lambda slot: slot.mib >= result.on_a_node(slot.node.node_type, "mem")),
        ]
        if len(result.effective.request.gpu_types) > 1:
            checks.append(Check("types", self._has_each_type))
        if reading.one_user_a_node:
            checks.append(Check("owner", self._has_no_other_user))
        if reading.max_cpus_per_node or reading.max_cpus_per_socket:
            checks.append(Check("partition_cpus", self._is_under_cpu_cap))
        return checks

    def full_limit(self) -> Limit | None:
        """A shared limit of which the running jobs, and those about to start, leave too little."""
        now = self.timeline.queue.as_of
        return next((limit for limit, spans in self._full_limits if spans[0][0] <= now), None)

    def earliest_start(self) -> float:
        """When the job would start if every job ran to its time limit. It is infinite if none tells."""
        result, timeline = self.result, self.timeline
        slots: Iterator[FreeSlot] = filter(self.ends_in_time, self.slots())
        for check in self.checks:
            slots = filter(check.passes, slots)
        spans = (span for _, spans in self._full_limits for span in spans)
        allowed = first_moment_outside(spans, timeline.queue.as_of)
        start = first_start(slots, result.nodes, self.seconds, allowed)[0]
        if start == timeline.queue.as_of:
            return start
        backlog = sum(timeline.backlog_seconds(card.slug, self.priority.position) for card in result.cards)
        serving = sum(_working_gpus(result.pool, node_type) for node_type in result.allocations)
        return start + backlog / max(serving, 1)

    @cached_property
    def _full_limits(self) -> list[tuple[Limit, list[Span]]]:
        found = []
        for limit in self.result.shared_limits:
            known = _known_spans(self.timeline, limit, self.priority.position)
            if (wanted := self.result.takes(limit.resource)) not in known:
                known[wanted] = self.timeline.spans_at_limit(
                    self.state, limit, wanted, self.priority.position
                )
            if known[wanted]:
                found.append((limit, known[wanted]))
        return found

    def _may_use(self, slot: FreeSlot) -> bool:
        suits = slot.node.node_type in self.result.allocations
        return suits and slot.owner in (None, self.user) and not slot.is_stranded

    def _has_cpus(self, slot: FreeSlot) -> bool:
        end = max(slot.since, self.now) + self.seconds
        return slot.cpus_for(self.result.gpus, end) >= self.result.on_a_node(slot.node.node_type, "cpu")

    def _has_each_type(self, slot: FreeSlot) -> bool:
        return all(
            slot.gpus.get(name, 0) >= self.result.on_a_node(slot.node.node_type, f"{GPU}:{name}")
            for name in self.result.effective.request.gpu_types
        )

    def _has_no_other_user(self, slot: FreeSlot) -> bool:
        return slot.cpus >= slot.node.reading.cpus or slot.owner == self.user

    def _is_under_cpu_cap(self, slot: FreeSlot) -> bool:
        """MaxCPUsPerNode and MaxCPUsPerSocket count the jobs of one partition on the node."""
        node, partition = slot.node, self.result.partition.reading
        by_socket = (partition.max_cpus_per_socket or math.inf) * node.node_type.sockets
        of_other_partitions = sum(
            holding.cpus
            for job, holding in self.timeline.queue.running.get(node.name, ())
            if partition.name not in job.partitions and (job.end or math.inf) > slot.since
        )
        used = node.reading.cpus - slot.cpus - of_other_partitions
        wanted = self.result.on_a_node(node.node_type, "cpu")
        return used + wanted <= min(partition.max_cpus_per_node or math.inf, by_socket)


def has_gpus(slot: FreeSlot, pool: Pool, gpus: int) -> bool:
    return slot.gpus.get(pool.gres_type or "", 0) >= gpus and slot.gpus[""] >= gpus


@memoize
def _slots_now(timeline: Timeline, pool: Pool, gpus: int, priority: JobPriority) -> list[FreeSlot]:
    preempts = priority.preempts and priority.victims.kinds
    nodes = (node for node in pool.nodes() if preempts or node.counts.total - node.counts.allocated >= gpus)
    first = (slot for node in nodes for slot in timeline.slots(node, priority)[:1])
    slots = [slot for slot in first if slot.since == timeline.queue.as_of and has_gpus(slot, pool, gpus)]
    return sorted(slots, key=attrgetter("deadline", "cause", "cpus"), reverse=True)


@memoize
def _all_slots(timeline: Timeline, pool: Pool, gpus: int, priority: JobPriority) -> list[FreeSlot]:
    slots = (slot for node in pool.nodes() for slot in timeline.slots(node, priority))
    return sorted((slot for slot in slots if has_gpus(slot, pool, gpus)), key=attrgetter("since"))


@memoize
def _known_spans(timeline: Timeline, limit: Limit, position: int) -> dict[int, list[Span]]:
    """A cache of `spans_at_limit` by amount. That call takes the state, so it cannot be memoized itself."""
    return {}


@memoize
def _working_gpus(pool: Pool, node_type: NodeType) -> int:
    working = (node for node in pool.by_type[node_type] if not node.idle.has_no_end)
    return sum(group.counts.total for node in working for group in node.groups_of(pool.gres_type))
