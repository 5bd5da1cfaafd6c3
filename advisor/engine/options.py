"""Chooses among the requests that meet a need, and writes the chosen one up as an option."""

import math
from collections.abc import Iterator, Sequence

from advisor.engine.advice import Option, Size
from advisor.engine.candidates import Candidate
from advisor.engine.need import Need
from advisor.scheduler.allowance import jobs_left
from advisor.scheduler.evaluation import Evaluation
from advisor.scheduler.owners import owned_by_custom
from advisor.scheduler.partition_result import PartitionResult
from inventory.slurm.request import GPU
from inventory.state.architectures import cpu_name, pool_architectures, site_architectures
from inventory.wording import plural, series


def best_option(candidates: Sequence[Candidate]) -> Option:
    return option_for(choose(candidates), candidates)


def option_for(chosen: Candidate, alternatives: Sequence[Candidate]) -> Option:
    return option_of(chosen.evaluation, chosen.notes, alternatives, chosen.tasks)


def not_owned_by_custom(candidates: list[Candidate], need: Need) -> list[Candidate]:
    """Leave out the partitions that may be a lab's own, unless the user named them or there is no other."""
    if need.partitions or not candidates:
        return candidates
    owned = owned_by_custom(candidates[0].evaluation.state)
    return [each for each in candidates if each.target.partition.name not in owned] or candidates


def choose(candidates: Sequence[Candidate]) -> Candidate:
    """The best request that starts now, or else the one that would start first."""
    ranked = by_preference(candidates)
    for candidate in ranked:
        if candidate.evaluation.start.now:
            return candidate
    return min(ranked, key=lambda each: _delay(each.evaluation))


def by_preference(candidates: Sequence[Candidate]) -> Sequence[Candidate]:
    return sorted(candidates, key=_preference) if len(candidates) > 1 else candidates


def _delay(evaluation: Evaluation) -> tuple[float, int]:
    """Put first the job that starts first, and then the one that the least cut in time would start."""
    return evaluation.wait.seconds if evaluation.wait else math.inf, -(
        evaluation.start.longest_minutes_now or 0
    )


def _preference(candidate: Candidate) -> tuple[object, ...]:
    """Rank requests by least waste, then by most eligible nodes, then by simplest options."""
    result, selector = candidate.evaluation.result, candidate.target.selector
    return (
        result.partition.reading.state != "UP",
        result.effective.whole_node,
        candidate.padded,
        bool(selector.gres_type) and candidate.target.rule.select_by == "feature",
        -result.pool.count(result.allocations),
        bool(selector.exclude),
        bool(selector.constraint),
        not selector.gres_type,
        result.effective.least["cpu"],
    )


def option_of(
    evaluation: Evaluation, notes: Sequence[str] = (), alternatives: Sequence[Candidate] = (), tasks: int = 1
) -> Option:
    """Write up a request for GPUs that has no blocker."""
    request, result, cost = evaluation.request, evaluation.result, evaluation.cost
    asked, nodes = request.tres(result.nodes), result.nodes
    cpus = -(-asked["cpu"] // nodes) if request.cpus_per_task else result.span("cpu")[0]
    priced = cost.times(tasks) if cost and cost.billing and result.partition.reading.billing_weights else None
    at_stake = [each.in_words() for each in (evaluation.preemption, priced) if each]
    other_cpus, cpus_note = _other_cpus(evaluation)
    gpus_left, quota_note = _quota(evaluation)
    said = [evaluation.start.note, *at_stake, cpus_note, *notes, *_notes(evaluation), quota_note]
    partitions = {each.target.partition.name for each in alternatives} - {result.partition.name}
    return Option(
        request=request,
        cards=evaluation.cards,
        partition=result.partition.name,
        size=Size(result.gpus, cpus, request.mem or result.span("mem")[0], nodes, result.minutes),
        start=evaluation.start,
        wait=evaluation.wait,
        notes=tuple(filter(None, said)),
        max_gpus_per_user=_max_gpus_per_user(result),
        gpus_left=gpus_left,
        jobs_left=jobs_left(result),
        preemption=evaluation.preemption,
        billing=cost.billing if cost and cost.exact else None,
        cost=priced,
        other_cpus=other_cpus,
        other_partitions=tuple(sorted(partitions)),
    )


def _max_gpus_per_user(result: PartitionResult) -> int | None:
    own = (each for each in result.limits if each.scope == "user")
    return min((each.amount for each in own if each.resource in (GPU, result.pool.resource)), default=None)


def _quota(evaluation: Evaluation) -> tuple[int | None, str]:
    """How many more GPUs the user may hold, if that is known, and a note on their limit."""
    result, why = evaluation.result, evaluation.start.why_wait
    if tightest := next((each for each in result.shared_limits if each.on_a_users_gpus), None):
        return tightest.left, "" if why and why.code == "your_limit" else tightest.left_in_words()
    most = _max_gpus_per_user(result)
    if not most:
        return None, ""
    return None, f"You can use at most {plural(most, 'GPU')} at once here, counting all your running jobs."


def _other_cpus(evaluation: Evaluation) -> tuple[str, str]:
    """The name of the nodes' CPU architecture and a warning, unless it is the site's usual one."""
    usual, own = site_architectures(evaluation.state)[:1], pool_architectures(evaluation.result.pool)[:1]
    if not own or own == usual:
        return "", ""
    return cpu_name(own[0]), (
        f"Its nodes have {cpu_name(own[0])} CPUs ({own[0]}), unlike most here: "
        f"programs, environments and containers built for {cpu_name(usual[0])} do not run there."
    )


def _notes(evaluation: Evaluation) -> Iterator[str]:
    result, partition = evaluation.result, evaluation.result.partition
    yield partition.policy.note
    if not partition.public:
        yield f"Partition {partition.name} is for {partition.audience}."
    if not result.account_qos.account:
        if accounts := partition.reading.allow_accounts:
            yield f"Add --account with {series(accounts, 'or')}, unless one of them is your default."
        elif result.rule.needs_account:
            yield f"Partition {partition.name} needs --account. Enter your Slurm account to add it."
    if result.effective.whole_node:
        mixed = any(
            node_type.room[result.pool.resource] != node_type.room[GPU] for node_type in result.allocations
        )
        yield "Your job takes a whole node with all its GPUs" + (
            ", including those of other kinds." if mixed else "."
        )
    yield from evaluation.allowance_notes
    if any(card.vendor.upper() == "AMD" for card in result.cards):
        yield "AMD cards run ROCm software, not CUDA."
