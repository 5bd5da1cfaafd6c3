"""Asks the wait model about the queue as it is now."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from advisor.scheduler.backfill.contenders import seconds_of
from advisor.scheduler.backfill.plan import timeline_of
from advisor.scheduler.backfill.queries import NewJob
from advisor.scheduler.backfill.slots import NEXT_PASS_SECONDS
from advisor.scheduler.start import BY_TIME_LIMITS, Wait, meets_maintenance
from advisor.waits.features import JOBS_OF_A_USER, Scene
from advisor.waits.model import WaitModel
from advisor.waits.record import Run
from inventory.slurm import hostlist
from inventory.slurm.snapshot import Job
from inventory.state.cluster import ClusterState, Waiting
from inventory.state.memoize import memoize


class _CardScene(NamedTuple):
    scene: Scene
    positions: list[int]
    """Where each of the scene's waiting jobs stands in the whole queue."""


@dataclass(frozen=True)
class Forecaster:
    """It corrects the timeline's waits by what the site's record has taught."""

    model: WaitModel

    def corrected(self, job: NewJob, wait: Wait) -> Wait:
        result = job.result
        gpus, now = result.gpus * result.nodes, int(job.now)
        run = Run(job.user, "", result.partition.name, gpus, job.seconds, now, planned=wait.planned)
        return self.wait(job.state, run, [card.slug for card in result.cards], job.priority.position) or wait

    def wait(self, state: ClusterState, run: Run, cards: Iterable[str], position: int) -> Wait | None:
        """A job that can take several cards gets the one that comes free first."""
        scenes, found = _scenes(state, self.model) if self.model.waits else {}, []
        for slug in scenes.keys() & cards:
            scene, positions = scenes[slug]
            found.append(
                self.model.foretell(scene, run._replace(card=slug), bisect_left(positions, position))
            )
        if not (first := min(filter(None, found), default=None)):
            return None
        basis = (
            f"This estimate comes from today's queue and {self.model.waits:,} past waits on this cluster."
            if self.model.fit
            else "This estimate comes from the latest waits for this card."
        )
        return Wait(first[0], basis, run.planned or first[0], first[1])


def wait_in_queue(state: ClusterState, position: int, forecaster: Forecaster | None) -> Wait | None:
    """How much longer, from the time of the reading, the job at this position in the queue will wait."""
    waiting, now = state.queue.waiting[position], state.queue.as_of
    planned = round(timeline_of(state).starts.get(waiting.job.id, now) - now)
    # If the timeline would start it at once, something that it does not know of holds the job.
    if planned <= NEXT_PASS_SECONDS:
        return None
    wait = Wait(planned, BY_TIME_LIMITS.format(ahead=" and the jobs ahead of it"), planned)
    if not (forecaster and waiting.competes and waiting.cards) or meets_maintenance(state, now + planned):
        return wait
    run = _run_of(waiting.job, "", now)._replace(planned=planned)
    return forecaster.wait(state, run, waiting.cards, position) or wait


def live_runs(state: ClusterState) -> Iterator[tuple[Job, Run]]:
    """The GPU jobs that run, and those that wait only for their turn."""
    yield from _running(state)
    for waiting in state.queue.waiting:
        if waiting.competes and waiting.cards:
            yield waiting.job, _run_of(waiting.job, _likely_card(waiting), state.queue.as_of)


def _running(state: ClusterState) -> Iterator[tuple[Job, Run]]:
    for job in state.queue.jobs:
        if job.holdings and job.start and (holding := job.holdings[0]).gpus:
            node = state.nodes.get(next(iter(hostlist.expand(holding.nodes)), ""))
            for group in node.groups_of(holding.gpus[0][0])[:1] if node else ():
                yield job, _run_of(job, group.card.slug, job.start)._replace(started=job.start)


def _likely_card(waiting: Waiting) -> str:
    """The record has each job under one card, so the jobs that could take several are dealt out."""
    return waiting.cards[waiting.job.id % len(waiting.cards)]


def _run_of(job: Job, card: str, otherwise_since: float) -> Run:
    since, partition = job.eligible or int(otherwise_since), "".join(job.partitions[:1])
    gpus = max(job.gpus * job.nodes, 1)
    return Run(job.user, card, partition, gpus, seconds_of(job), since, priority=job.priority)


@memoize
def _scenes(state: ClusterState, model: WaitModel) -> dict[str, _CardScene]:
    now = state.queue.as_of
    scenes: defaultdict[str, _CardScene] = defaultdict(
        lambda: _CardScene(Scene(model.record, now, [], [], Counter(), Counter()), [])
    )
    for _, run in _running(state):
        scenes[run.card].scene.running.append(run)
        scenes[run.card].scene.own_running[run.user] += 1
    for position, waiting in enumerate(state.queue.waiting):
        if waiting.competes and waiting.cards:
            (scene, positions), user = scenes[card := _likely_card(waiting)], waiting.job.user
            scene.own_waiting[user] += 1
            if scene.own_waiting[user] <= JOBS_OF_A_USER:
                scene.waiting.append(_run_of(waiting.job, card, now))
                positions.append(position)
    return {card: each for card, each in scenes.items() if each.scene.running}
