"""Why a job is pending, and a request that would start sooner."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, tee

from advisor.doctor.refusals import mend_refusal
from advisor.engine.advice import Option
from advisor.engine.carrying import need_like
from advisor.engine.need import Need
from advisor.engine.options import option_of
from advisor.engine.variations import Variations, differences, with_amount
from advisor.jobs.pending_reasons import in_plain_words
from advisor.jobs.queue_position import QueuePosition, expected_start, queue_position
from advisor.scheduler.accounts import SlurmUser
from advisor.scheduler.backfill.plan import timeline_of
from advisor.scheduler.blocker import TIME, Blocker, amount_in_words
from advisor.scheduler.evaluation import Evaluation, evaluate
from advisor.scheduler.start import Wait
from advisor.waits.live import Forecaster
from inventory.slurm.job_shape import JOB_ID
from inventory.slurm.snapshot import Job
from inventory.state.cluster import ClusterState
from inventory.state.memoize import memoize
from inventory.state.queue import competes
from inventory.wording import roughly, series

_HELD_BY_A_LIMIT = re.compile("QOS|Assoc|Partition|Max")
_MAY_CHANGE = ("account", "qos", "partition_state")
"""An admin can lift these blockers, and the portal may not see all that bears on them."""
_HELD_BY_ITS_NODES = re.compile("ReqNodeNotAvail|PartitionDown|PartitionInactive")


@dataclass(frozen=True, slots=True)
class Explanation:
    job: Job
    message: str
    detail: str = ""
    """What the portal sees of the cards that the job asked for."""
    need: Need | None = None
    sooner: Option | None = None
    sooner_message: str = ""
    changes: str = ""
    """The options in which `sooner` differs from the job."""
    place: QueuePosition | None = None
    never_starts: bool = False

    @property
    def expected_start(self) -> float | None:
        """When the portal expects the job to start or, failing that, when Slurm plans to start it."""
        if not self.job.pending or self.never_starts:
            return None
        return (
            self.place.as_of + self.place.wait.seconds if self.place and self.place.wait else self.job.start
        )

    @property
    def wait(self) -> Wait | None:
        """What is left of the wait at this moment."""
        if not (self.place and self.place.wait) or self.never_starts:
            return None
        return self.place.wait.after(time.time() - self.place.as_of)

    @property
    def start_in_words(self) -> str:
        return (
            f"{self.wait.in_words()} {self.wait.basis}"
            if self.wait
            else "This start time is Slurm's own estimate."
        )


@memoize
def _jobs_by_id(state: ClusterState) -> dict[int, Job]:
    return {job.id: job for job in state.queue.jobs}


def find_job(state: ClusterState, text: str) -> Job | None:
    """Look up `4107`, the array task `4107_3`, `4107_[4-20]` as squeue prints it, or the part `4107+1`."""
    match = JOB_ID.fullmatch(text)
    if not match:
        return None
    number, task = int(match[1]), match[2]
    if task is None:
        return _jobs_by_id(state).get(number + int(match[3] or 0))
    tasks = (job for job in state.queue.jobs if job.array_id == number)
    return next((job for job in tasks if _has_task(job.array_tasks, int(task))), None)


def _has_task(tasks: str, task: int) -> bool:
    ranges = re.findall(r"([0-9]{1,10})(?:-([0-9]{1,10})(?::([1-9][0-9]{0,9}))?)?", tasks.partition("%")[0])
    return any(
        task in range(int(first), int(last or first) + 1, int(step or 1)) for first, last, step in ranges
    )


def in_brief(state: ClusterState, job: Job, now: float | None, forecaster: Forecaster | None = None) -> str:
    if not job.pending:
        left = (
            f", with {roughly(job.end - now)} of its time left" if job.end and now and job.end > now else ""
        )
        return f"It is running{left}."
    if _misfit(job, evaluate(state, job.request, SlurmUser(job.user), None)):
        return "It can never start as it is."
    start = expected_start(state, job, forecaster)
    when = f" It should start in about {roughly(start - now)}." if start and now and start > now else ""
    return in_plain_words(job.reason, job.id) + when


def explain(state: ClusterState, job: Job, need: Need, now: float | None) -> Explanation:
    """`need` holds the job's owner, whose limits count, and the known issues."""
    if not job.pending:
        return Explanation(job, in_brief(state, job, now))
    explanation = Explanation(
        job, in_plain_words(job.reason, job.id), place=queue_position(state, job, need.forecaster)
    )
    # Another request would replace the job, which then no longer counts against its owner.
    vary = Variations(state, need, now, timeline_of(state).without(job))
    before, at_a_limit = vary.evaluate(job.request), _HELD_BY_A_LIMIT.match(job.reason)
    why = None if before.blockers else before.start.why_wait
    over = [each for each in before.blockers if each.limit and each.limit.setter != "site"]
    if not over and (misfit := _misfit(job, before)):
        return _as_it_could_run(job, vary, before, misfit)
    if over and at_a_limit:
        message = "Your job asks for more than a limit allows, so it will never start."
        explanation = Explanation(job, message, over[0].message, never_starts=True)
    elif not (competes(job) or _HELD_BY_ITS_NODES.match(job.reason)):
        # No other request can help a job that waits for a person, a time or its owner's other jobs.
        return replace(explanation, detail=why.message) if why and why.limit and at_a_limit else explanation
    return explanation if job.in_reservation else _with_alternative(explanation, vary, before, why)


def _misfit(job: Job, before: Evaluation) -> Blocker | None:
    """Why no node could ever take the job. Slurm says "Resources" only of one that it has found nodes for."""
    if job.reason == "Resources" or job.in_reservation:
        return None
    return next(
        (
            each
            for each in before.blockers
            if each.certain and not each.limit and each.code not in _MAY_CHANGE
        ),
        None,
    )


def _as_it_could_run(job: Job, vary: Variations, before: Evaluation, misfit: Blocker) -> Explanation:
    explanation = Explanation(job, "Your job can never start as it is.", misfit.message, never_starts=True)
    correction = mend_refusal(vary, before, may_lower=True)
    found = correction.evaluation
    if not (found and found.cards and found.cards[0].identified):
        return replace(explanation, detail=f"{misfit.message} {correction.message}".strip())
    explanation = replace(explanation, need=need_like(vary.need, found))
    return _offering(explanation, f"{correction.message} {correction.alternative}".strip(), before, found)


def _with_alternative(
    explanation: Explanation, vary: Variations, before: Evaluation, why: Blocker | None
) -> Explanation:
    """Add what the portal sees of the job's cards, and a request that would start now."""
    if not before.cards or not all(card.identified for card in before.cards):
        return explanation
    like = vary.need.as_good_as(before.cards)
    explanation = replace(explanation, need=need_like(vary.need, before))
    if why and why.code != "queue":  # The waiting job that is due to get those GPUs may well be this one.
        names = series([card.name for card in before.cards])
        explanation = replace(explanation, detail=f"{names}: {why.message}")
    offers, again = tee(chain(_elsewhere(vary, before, like), _smaller(vary, before)))
    no_riskier = (each for each in offers if before.preemption or not each[1].preemption)
    if vary.now is None or not (found := next(chain(no_riskier, again), None)):
        return explanation
    return _offering(explanation, found[0], before, found[1])


def _offering(
    explanation: Explanation, message: str, before: Evaluation, evaluation: Evaluation
) -> Explanation:
    changes = [
        f"--{name}={value}" if value else f"no --{name}"
        for name, value in differences(before.request, evaluation.request).items()
    ]
    return replace(explanation, sooner=option_of(evaluation), sooner_message=message, changes=series(changes))


def _elsewhere(vary: Variations, before: Evaluation, like: Need) -> Iterator[tuple[str, Evaluation]]:
    """Offer the same request in another partition or on another card."""
    request = before.request
    for each in chain(vary.in_other_partitions(request, before), vary.on_cards(request, before, like)):
        partition = each.result.partition
        moves = partition.name not in request.partitions
        differs = (
            moves
            or each.request.nodelist != request.nodelist
            or (each.cards[:1] and each.cards[0] not in before.cards)
        )
        if each.start.now and differs and not vary.trespasses(request, each):
            risk = ", though it can be preempted" if each.preemption and not before.preemption else ""
            yield (
                f"The {each.cards[0].name} in partition {partition.name} also fits, and starts now{risk}.",
                each,
            )


def _smaller(vary: Variations, before: Evaluation) -> Iterator[tuple[str, Evaluation]]:
    """Offer fewer CPUs or less time, whichever gives up less."""
    if before.start.now:
        return
    fewer = vary.cut(before, "cpu", lambda each: each.start.now)
    shorter = vary.cut(before, TIME) if before.blockers else before
    if shorter and not shorter.start.now and (minutes := shorter.start.longest_minutes_now):
        shorter = vary.evaluate(with_amount(before, TIME, minutes))
    cut = [
        (each, name, each.result.span(name)[0])
        for each, name in ((fewer, "cpu"), (shorter, TIME))
        if each and each.start.now
    ]
    for each, name, amount in sorted(cut, key=lambda each: -each[2] / before.result.span(each[1])[0]):
        verb = "are" if name == "cpu" and amount > 1 else "is"
        yield f"If {amount_in_words(name, amount)} {verb} enough, the {each.cards[0].name} starts now.", each
