"""Where a pending job stands, when it should start, and what keeps its priority down."""

from statistics import median
from typing import NamedTuple

from advisor.scheduler.priority import factors
from advisor.scheduler.start import Wait
from advisor.scheduler.usage import tres_of
from advisor.waits.live import Forecaster, wait_in_queue
from inventory.slurm.snapshot import Job
from inventory.state.accounts import accounts
from inventory.state.cluster import ClusterState, Queue, Waiting
from inventory.state.memoize import memoize
from inventory.wording import series

_MOST_COMPARED = 50
_CAUSES = {
    "FairShare": "its owner's recent use (fair-share)",
    "QOS": "its QOS",
    "Partition": "its partition",
    "Assoc": "its account",
    "JobSize": "its size",
    "Age": "the time that it has waited",
}


class QueuePosition(NamedTuple):
    number: int
    """It counts from 1, among the waiting jobs that could have the same nodes."""
    as_of: float
    wait: Wait | None
    """It counts from `as_of`, the time of the reading."""
    why_behind: str


def queue_position(state: ClusterState, job: Job, forecaster: Forecaster | None) -> QueuePosition | None:
    """A job that is held, or waits for a time or for another job, has no position."""
    waiting, at = state.queue.waiting, _positions(state.queue).get(job.id)
    if at is None or not state.queue.visible:
        return None
    ahead = [each for each in waiting[:at] if each.competes and each.reach & waiting[at].reach]
    return QueuePosition(
        len(ahead) + 1,
        state.queue.as_of,
        wait_in_queue(state, at, forecaster),
        _why_behind(state, waiting[at], ahead),
    )


def expected_start(state: ClusterState, job: Job, forecaster: Forecaster | None) -> float | None:
    """Slurm's own plan stands in where the portal has no estimate, or would need private jobs for one."""
    at = _positions(state.queue).get(job.id)
    wait = wait_in_queue(state, at, forecaster) if at is not None and state.queue.visible else None
    return state.queue.as_of + wait.seconds if wait else job.start


@memoize
def _positions(queue: Queue) -> dict[int, int]:
    return {each.job.id: at for at, each in enumerate(queue.waiting)}


def _why_behind(state: ClusterState, own: Waiting, ahead: list[Waiting]) -> str:
    if not ahead:
        return ""
    if not (peers := [each for each in ahead if each.tier == own.tier]):
        return "The jobs ahead are in a partition with a higher priority."
    if state.config.priority_weights is None:
        return ""
    mine = _points(state, own.job)
    theirs = [_points(state, each.job) for each in peers[:: -(-len(peers) // _MOST_COMPARED)]]
    gaps = {name: median(each.get(name, 0) for each in theirs) - mine.get(name, 0) for name in _CAUSES}
    causes = sorted((name for name, gap in gaps.items() if gap >= 1.5), key=lambda name: -gaps[name])[:2]
    if not (causes and state.config.priority_weights):
        return "The jobs ahead were submitted before it."
    behind = [f"{_CAUSES[name]}, {gaps[name]:,.0f} points below the jobs ahead" for name in causes]
    return f"Its priority is lowered by {series(behind, 'and by')}."


def _points(state: ClusterState, job: Job) -> dict[str, float]:
    """Age is what the other factors leave unexplained."""
    view = next((state.partitions[name] for name in job.partitions if name in state.partitions), None)
    if view is None:
        return {}
    own = accounts(state).charged(job.user, job.account, view.name)
    points = factors(state, view, job.qos, own, tres_of(job), job.minutes or 1)
    aged = "Age" in (state.config.priority_weights or {})
    return points | ({"Age": job.priority - sum(points.values())} if aged else {})
