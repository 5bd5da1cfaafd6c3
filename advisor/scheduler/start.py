"""Puts the timeline's answer into words: whether a job starts now, what is in its way, and for how long."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, Protocol

from advisor.scheduler.allowance import out_of_minutes, unknown_budget
from advisor.scheduler.backfill.queries import NewJob
from advisor.scheduler.backfill.slots import NEXT_PASS_SECONDS, FreeSlot
from advisor.scheduler.blocker import TIME, Blocker, Limit
from advisor.scheduler.partition_result import PartitionResult
from inventory.slurm import states
from inventory.state.buckets import Idle
from inventory.state.cluster import ClusterState, Queue
from inventory.state.memoize import memoize
from inventory.state.node_type import NodeType
from inventory.state.pools import Pool
from inventory.wording import clock, duration, plural, roughly, zoned

# A suggested time limit must still fit by the time it has been pasted.
_PASTE_SECONDS = 300
_UNDATED = ("partition_down", "budget")
_DATED = ("maintenance", "reservation", "reserved", "your_limit", "qos")
"""These waits end at a known time, so the site's past waits must not correct them."""
BY_TIME_LIMITS = (
    "This assumes that the running jobs{ahead} take their whole time limits, and that no new job goes first."
)


class Start(NamedTuple):
    now: bool | None
    """Whether the job starts at once, or None if that is not known."""
    why_wait: Blocker | None = None
    longest_minutes_now: int | None = None
    """The longest time limit that would start now, when something is planned for the nodes."""
    note: str = ""


class Wait(NamedTuple):
    seconds: int
    basis: str
    planned: int
    """The seconds by the timeline alone. `seconds` differs where the site's record has corrected them."""
    at_most: int | None = None
    """Nine jobs in ten like this start within these seconds. Only the site's record can tell that."""

    def in_words(self) -> str:
        if self.at_most is None:
            return f"The wait is about {roughly(self.seconds)}."
        return (
            f"The wait is usually about {roughly(self.seconds)}. "
            f"Nine jobs in ten like this start within {roughly(self.at_most)}."
        )

    def after(self, seconds: float) -> "Wait":
        """What is left of it once so many seconds have passed."""

        def left(figure: int) -> int:
            return max(round(figure - seconds), NEXT_PASS_SECONDS)

        return Wait(left(self.seconds), self.basis, left(self.planned), self.at_most and left(self.at_most))


class Corrects(Protocol):
    """What corrects the timeline's wait by the site's record."""

    def corrected(self, job: NewJob, wait: Wait) -> Wait: ...


def start_of(job: NewJob) -> Start:
    result = job.result
    if result.partition.reading.state != "UP":
        message = f"Partition {result.partition.name} is down: it takes jobs but starts none."
        return Start(False, Blocker("partition_down", message))
    if blocker := out_of_minutes(job.state, result, "budget"):
        return Start(False, blocker)
    if limit := job.full_limit():
        return Start(False, _at_limit(limit))
    if blocker := out_of_minutes(job.state, result, "running minutes"):
        return Start(False, blocker)
    start = _on_nodes(job)
    if start.why_wait:
        return _explained(job, start)
    if result.risk:
        return Start(None, note=f"Your job has to wait if Slurm chooses a larger node. {result.risk.message}")
    return Start(None) if unknown_budget(result) else start._replace(note=_how_it_starts(job, start.note))


def wait_of(job: NewJob, start: Start, forecaster: Corrects | None) -> Wait | None:
    """The wait of a job that does not start now. None if no time limit says when the way will be clear."""
    queue = job.timeline.queue
    if not queue.visible or not start.why_wait or start.why_wait.code in _UNDATED:
        return None
    moment = job.earliest_start()
    # If the timeline has room now, the job waits for something that is not in it.
    if moment in (queue.as_of, math.inf):
        return None
    if start.why_wait.code == "grace":
        grace = round(moment - queue.as_of)
        return Wait(
            grace, "That is the grace time: how long the jobs that yours preempts get to finish.", grace
        )
    positions = _positions_by_card(queue)
    waiting = max(
        bisect_left(positions.get(card.slug, ()), job.priority.position) for card in job.result.cards
    )
    ahead = f" and {plural(waiting, 'waiting job')}" if waiting else ""
    seconds = max(round(moment - job.now), NEXT_PASS_SECONDS)
    wait = Wait(seconds, BY_TIME_LIMITS.format(ahead=ahead), seconds)
    is_dated = start.why_wait.code in _DATED or meets_maintenance(job.state, moment)
    return forecaster.corrected(job, wait) if forecaster and not is_dated else wait


def meets_maintenance(state: ClusterState, planned_start: float) -> bool:
    """Past waits say nothing of a job that the timeline starts only after a maintenance."""
    return any(each.start < planned_start for each in state.maintenance)


def longest_minutes(result: PartitionResult, seconds_left: float) -> int | None:
    """The longest time limit that fits. None if it is below Slurm's minimum, or if every limit fits."""
    bounds = [limit for limit in result.limits if limit.resource == TIME]
    shortest = max([1, *(limit.amount for limit in bounds if limit.is_minimum)])
    longest = min((limit.amount for limit in bounds if not limit.is_minimum), default=math.inf)
    if seconds_left == math.inf or seconds_left > longest * 60:
        return None
    minutes = int(seconds_left - _PASTE_SECONDS) // 300 * 5
    return minutes if minutes >= shortest else None


def starts_now_within(minutes: int) -> str:
    return f"Your job starts now if it asks for {duration(minutes)} or less."


def _on_nodes(job: NewJob) -> Start:
    """Narrow the open slots check by check, and name the first check that leaves too few."""
    result, nodes = job.result, job.result.nodes
    rest: Iterator[FreeSlot] = iter(job.slots_now())
    best: list[FreeSlot] = []
    # Each check reads only as far as it must: on a large cluster the first few nodes usually do.
    for check in job.checks:
        rest = filter(check.passes, chain(best, rest))
        best = list(islice(rest, nodes))
        if len(best) < nodes:
            return Start(False, _why_too_few(result, check.name))
    longest = longest_minutes(result, best[-1].deadline - job.now)
    if not job.ends_in_time(best[-1]):
        return Start(
            False, _why_planned(_cause(job.state, best[-1]), best[-1].deadline, longest, job.now), longest
        )
    awake = (slot for slot in chain(best, rest) if not states.must_boot(slot.node.reading.state))
    must_boot = len(list(islice(awake, nodes))) < nodes
    note = "The node is powered down and has to boot first." if must_boot else ""
    return Start(True, longest_minutes_now=longest and max(longest, result.minutes), note=note)


def _cause(state: ClusterState, slot: FreeSlot) -> str:
    return "private" if slot.cause != "queue" and "reservations" in state.private else slot.cause


def _explained(job: NewJob, start: Start) -> Start:
    """Name the deeper cause, where the nodes only seem to be full."""
    if start.longest_minutes_now:
        return start
    if graces := {fate.grace_seconds for fate in job.priority.victims.kinds.values()} - {0}:
        delay = round(job.earliest_start() - job.timeline.queue.as_of, 0)
        if delay in graces:
            message = f"Your job preempts (stops) other jobs, which first get {roughly(delay)} to finish."
            return Start(False, Blocker("grace", message))
    if job.timeline.nodes_being_taken and _on_nodes(replace(job, priority=job.priority.first())).now:
        return Start(False, _why_planned("queue", job.now, None, job.now))
    return start


def _how_it_starts(job: NewJob, note: str) -> str:
    if job.priority.victims.kinds and not _on_nodes(replace(job, priority=job.priority.peaceful())).now:
        return "Your job starts by preempting (stopping) other jobs."
    if note or job.result.partition.name not in job.timeline.contested_partitions:
        return note
    interval = job.state.config.backfill_seconds
    within = "a minute" if interval <= 60 else duration(math.ceil(interval / 60))
    return (
        "Other jobs are waiting, so yours starts at Slurm's next backfill pass "
        f"(its check for jobs that fit into gaps), usually within {within}."
    )


def _at_limit(limit: Limit) -> Blocker:
    if limit.is_own:
        return Blocker(
            "your_limit", f"Your job waits for running jobs to end. {limit.left_in_words()}", limit=limit
        )
    message = f"Your job waits for other users' jobs to end. {limit.left_in_words()}"
    return Blocker("qos", message, limit=limit)


def _why_too_few(result: PartitionResult, check: str) -> Blocker:
    match check:
        case "gpus":
            return _why_no_gpus(result)
        case "cpus" if result.effective.whole_node:
            return Blocker("cpus", "Jobs take whole nodes here, and too few nodes are empty.")
        case "cpus":
            cpus = plural(result.effective.least["cpu"], "CPU")
            return Blocker("cpus", f"The free GPUs are on nodes with fewer than {cpus} left.")
        case "memory":
            return Blocker("memory", "The free GPUs are on nodes with too little system RAM left.")
        case "types":
            return Blocker("busy", "No node has enough free GPUs of each type that you ask for.")
        case "owner":
            return Blocker(
                "busy",
                "The free GPUs are on nodes that other users hold, and users do not share nodes here.",
            )
    message = f"Partition {result.partition.name} is at its limit of CPUs on the nodes with free GPUs."
    return Blocker("cpus", message)


def _why_no_gpus(result: PartitionResult) -> Blocker:
    wanted = result.gpus
    blocked: Counter[Idle] = Counter()
    for (node_type, idle), groups in _idle_but_not_free(result.pool, wanted).items():
        if node_type in result.allocations:
            blocked[idle] += groups
    if blocked:
        idle = blocked.most_common(1)[0][0]
        return Blocker(idle.bucket, f"Your job cannot have the unused GPUs: they are {idle.why}.")
    if result.nodes > 1:
        return Blocker("busy", f"Fewer than {result.nodes} nodes have {plural(wanted, 'GPU')} free.")
    return Blocker(
        "busy",
        "All of these GPUs are in use." if wanted == 1 else f"No node has {wanted} of these GPUs free.",
    )


@memoize
def _idle_but_not_free(pool: Pool, gpus: int) -> Counter[tuple[NodeType, Idle]]:
    found: Counter[tuple[NodeType, Idle]] = Counter()
    for node in pool.nodes():
        groups = node.groups_of(pool.gres_type)
        free = sum(group.counts.free for group in groups)
        if free < gpus <= sum(group.counts.total - group.counts.allocated for group in groups):
            found.update((node.node_type, group.idle) for group in groups if group.why_not_free)
    return found


def _why_planned(cause: str, deadline: float, longest: int | None, now: float) -> Blocker:
    at = f" at {clock(deadline, now)}" if deadline > now else " first"
    message = {
        "queue": f"A waiting job is due to get these GPUs{at}.",
        "reservation": f"A reservation begins{at}, before your job would end.",
        "maintenance": f"Maintenance begins {zoned(deadline)}, before your job would end.",
        "floating": "These nodes are kept for shorter jobs than yours (by a floating reservation).",
        "private": "Slurm has set these nodes aside for a period that begins before your job would end.",
    }[cause]
    if longest:
        message += f" {starts_now_within(longest)}"
    return Blocker("reservation" if cause in ("floating", "private") else cause, message, TIME, longest)


@memoize
def _positions_by_card(queue: Queue) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, waiting in enumerate(queue.waiting):
        for slug in waiting.cards if waiting.competes else ():
            positions.setdefault(slug, []).append(position)
    return positions
