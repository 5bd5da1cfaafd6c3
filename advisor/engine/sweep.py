"""One request for a whole job array: on every card that fits, with the most tasks side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from advisor.engine.advice import Advice, Option, Sweep
from advisor.engine.any_card import targets_for_any_card
from advisor.engine.assess import assess
from advisor.engine.candidates import Candidate, account_qos_for, candidate_for
from advisor.engine.need import Need
from advisor.engine.options import by_preference, option_for
from advisor.engine.targets import Target
from advisor.scheduler.allowance import jobs_left
from advisor.scheduler.backfill.arrays import ArrayPlan, plan_array
from advisor.scheduler.evaluation import evaluate
from inventory.slurm.request import GPU
from inventory.state.cluster import ClusterState
from inventory.wording import duration, plural, roughly

_UNPLANNED = ArrayPlan(0, math.inf)


def sweep(state: ClusterState, advice: Advice, now: float | None) -> Option | None:
    """Of all the requests that would do, choose the one whose last task ends first."""
    if not (lead := advice.lead):
        return None
    need, usual = advice.need, advice.usual
    if lead.strategy:
        need, usual = replace(need, vram_gb=lead.vram_gb, gpus=lead.size.gpus, nodes=lead.size.nodes), [lead]
    single = [each for option in usual for each in assess(state, option.card, need, now)[0]]
    targets = [
        *targets_for_any_card(state, need, _without_scarce_cards(single, need)),
        *(each.target for each in single),
    ]
    candidates = [
        *_tried(state, targets, need, now, bool(lead.preemption)),
        *_across_partitions(state, single, need, now),
    ]
    plans = [(each, _plan(each)) for each in by_preference(candidates or single)]
    chosen, plan = min(plans, key=lambda pair: _rank(*pair))
    option = option_for(chosen, ())
    seconds = round(plan.last_end - now) if now and plan.last_end < math.inf else None
    found = Sweep(need.array, plan.at_once or None, seconds)
    notes = (*_in_words(found, option), *option.notes)
    return replace(option, sweep=found, notes=notes, strategy=lead.strategy, vram_gb=lead.vram_gb)


def _without_scarce_cards(single: list[Candidate], need: Need) -> list[Candidate]:
    """Slurm chooses a node before it applies a limit on one GRES type, which then stalls the rest."""

    def is_scarce(candidate: Candidate) -> bool:
        result = candidate.evaluation.result
        limits = [each for each in result.limits if each.scope in ("user", "account", "all")]
        room = {each: each.amount if each.left is None else each.left for each in limits}
        most = min([need.array * need.gpus, *(room[each] for each in limits if each.resource == GPU)])
        types = {
            group.gres_type for node in result.pool.nodes() for group in node.groups_of(result.pool.gres_type)
        }
        return any(room[each] < most for each in limits if each.gres_type in types - {""})

    return [each for each in single if not is_scarce(each)]


def _tried(
    state: ClusterState, targets: Sequence[Target], need: Need, now: float | None, preemptible: bool
) -> Iterator[Candidate]:
    for target in dict.fromkeys(targets):
        for account_qos in account_qos_for(state, target, need, preemptible):
            if not (candidate := candidate_for(state, target, account_qos, need, now)).reasons:
                yield candidate


def _across_partitions(
    state: ClusterState, single: list[Candidate], need: Need, now: float | None
) -> Iterator[Candidate]:
    """Where each card has a partition of its own, one request can name all those that have the same rules."""
    targets = [
        target
        for target in targets_for_any_card(state, need, _without_scarce_cards(single, need), fewest=1)
        if not (any(target.selector) or target.partition.policy.rules or target.partition.reading.whole_node)
    ]
    found = list(_tried(state, targets, need, now, preemptible=False))

    def terms(candidate: Candidate) -> tuple[object, ...]:
        request, reading = candidate.evaluation.request, candidate.target.partition.reading
        return request.account, request.qos, request.minutes, reading.qos, reading.priority_tier

    for kind in dict.fromkeys(map(terms, found)):
        alike = [each for each in found if terms(each) == kind]
        names = tuple(each.target.partition.name for each in alike)
        first = min(
            alike, key=lambda each: (each.evaluation.request.mem or 0, each.evaluation.request.cpus_per_task)
        )
        if len(names) > 1:
            evaluation = evaluate(
                state,
                first.evaluation.request._replace(partitions=names),
                need.user,
                now,
                forecaster=need.forecaster,
            )
            if not evaluation.blockers and len(evaluation.results) == len(names):
                yield first._replace(evaluation=evaluation)


def _plan(candidate: Candidate) -> ArrayPlan:
    evaluation = candidate.evaluation
    if not evaluation.new_jobs or not (evaluation.start.now or evaluation.wait):
        return _UNPLANNED
    left = jobs_left(evaluation.result)
    plan = plan_array(evaluation.new_jobs, candidate.tasks)
    if wait := evaluation.wait:  # The whole sweep moves with its first task.
        plan = plan._replace(last_end=plan.last_end + wait.seconds - wait.planned)
    return plan if left is None or left >= candidate.tasks else ArrayPlan(min(plan.at_once, left), math.inf)


def _rank(candidate: Candidate, plan: ArrayPlan) -> tuple[object, ...]:
    """A job that takes a whole node wastes its other GPUs, so that comes last."""
    evaluation = candidate.evaluation
    return evaluation.result.effective.whole_node, plan.last_end, -plan.at_once, -len(evaluation.cards)


def _in_words(found: Sweep, option: Option) -> Iterator[str]:
    if found.at_once and found.tasks > 1:
        count = "All" if found.at_once == found.tasks else f"{found.at_once:,} of"
        verb = "runs" if found.at_once == 1 else "run"
        yield f"{count} your {plural(found.tasks, 'task')} {verb} at once."
    if found.seconds_to_end and option.size.is_timed:
        limit, end = duration(option.size.minutes), roughly(found.seconds_to_end)
        yield f"If each task takes its full {limit}, the last ends in about {end}."
