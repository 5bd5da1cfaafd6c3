"""Writes the requests that could meet a need: fills in the blanks, meets the minimums, and evaluates them."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from advisor.engine.advice import Reason
from advisor.engine.need import DEFAULT_MEM_GB_PER_GPU, DEFAULT_MINUTES, Need
from advisor.engine.suitability import precision_notes
from advisor.engine.targets import Target, selecting
from advisor.scheduler.accounts import AccountQos, account_qos_choices
from advisor.scheduler.blocker import TIME, Blocker, Limit, amount_in_words, kind_of
from advisor.scheduler.evaluation import Evaluation, evaluate
from advisor.scheduler.limits import fixed_mib_per_gpu, limits, max_mem_per_cpu
from advisor.scheduler.partition_result import PartitionResult
from advisor.scheduler.preemption import preemption_of, victims_of
from advisor.scheduler.priority import factors
from inventory.slurm.gres import parse_gres
from inventory.slurm.request import GPU, GresAsk, Request, gres_asks
from inventory.slurm.snapshot import Qos
from inventory.state.cluster import ClusterState, PartitionState
from inventory.state.memoize import memoize
from inventory.state.node_type import NodeType
from inventory.wording import floor_gb, gb

_NEED_FIELDS = {GPU: "gpus", "cpu": "cpus", "node": "nodes", TIME: "minutes"}


class Candidate(NamedTuple):
    target: Target
    evaluation: Evaluation
    reasons: tuple[Reason, ...]
    """Why the request cannot run there, if it cannot."""
    notes: tuple[str, ...]
    padded: bool
    """It asks for more time than needed, to meet a minimum."""
    tasks: int
    """How many such jobs the user wants."""


def candidate_for(
    state: ClusterState, target: Target, account_qos: AccountQos, need: Need, now: float | None
) -> Candidate:
    partition, rule = target.partition, target.rule
    qos = account_qos.qos if account_qos.names_qos or need.qos or rule.qos else ""
    bounds = limits(state, partition, rule, need.user, account_qos.account, qos)
    asked = _with_defaults(target, need, bounds, max_mem_per_cpu(state, partition))
    least = {
        name: max([amount, *_amounts(bounds, name, need, minimum=True)]) for name, amount in asked.items()
    }
    notes = list(_notes(target, need, asked, least))
    if qos and not (need.qos or rule.qos):
        notes.append(_qos_note(qos, bounds, need))
    request = _request(target, need, least)._replace(account=account_qos.account, qos=qos)
    evaluation = _settled(
        state, _with_further(request, need.also, target) if need.also else request, need, now
    )
    if evaluation.request.cpus_per_task != request.cpus_per_task:
        notes.append(
            f"Slurm allows {gb(max_mem_per_cpu(state, partition) or 0)} of system RAM for each CPU here, "
            f"so {gb(least['mem'])} takes {evaluation.result.effective.least['cpu']} CPUs."
        )
    if not evaluation.blockers:
        notes += islice(precision_notes(evaluation.cards, need), 1)
    reasons = [_reason(blocker, need) for blocker in evaluation.blockers]
    if need.qos and rule.qos.lower() not in ("", need.qos.lower()):
        message = f"This card needs another QOS in partition {partition.name}. Leave the QOS blank."
        reasons.append(Reason("qos", message, ("qos", "")))
    return Candidate(
        target, evaluation, tuple(reasons), tuple(notes), least[TIME] > asked[TIME], need.array or 1
    )


def _request(target: Target, need: Need, amounts: dict[str, int]) -> Request:
    rule, selector, tasks = target.rule, target.selector, need.tasks_per_node
    # A node whose memory Slurm was not told claims 1 MiB, and would refuse any --mem.
    leaves_memory = not all(each.knows_memory for each in _node_types(target, need)) or (
        rule.fixed_memory and amounts["mem"] <= (fixed_mib_per_gpu(rule) * need.gpus or amounts["mem"])
    )
    extras = f"{rule.extra_options} {rule.multi_gpu_options if need.gpus * need.nodes > 1 else ''}"
    # --gpus counts for the whole job and may spread them unevenly, so it serves one node only.
    option = "gpus-per-node" if rule.gpu_option == "gpus" and need.nodes > 1 else rule.gpu_option
    gpus = GresAsk(option, "gpu", selector.gres_type or "", need.gpus)
    return Request(
        partitions=(target.partition.name,),
        gres=(gpus, *gres_asks("gres", parse_gres(rule.extra_gres))),
        constraint=selector.constraint,
        exclude=selector.exclude,
        nodes=need.nodes,
        ntasks_per_node=tasks if tasks * need.nodes > 1 else None,
        cpus_per_task=math.ceil(amounts["cpu"] / tasks),
        mem=None if leaves_memory else amounts["mem"],
        minutes=amounts[TIME],
        other=tuple(
            each[2:].partition("=")[::2] for each in extras.replace("{gpus}", str(need.gpus)).split()
        ),
    )


def _with_further(request: Request, further: Request, target: Target) -> Request:
    own_tasks = further.ntasks or further.ntasks_per_node or further.ntasks_per_gpu
    named = {each.name for each in further.gres}
    request = request._replace(
        gres=(*(each for each in request.gres if each.name not in named), *further.gres),
        constraint=further.constraint,
        nodelist=further.nodelist,
        exclude=further.exclude,
        ntasks=further.ntasks,
        ntasks_per_node=further.ntasks_per_node if own_tasks else request.ntasks_per_node,
        ntasks_per_gpu=further.ntasks_per_gpu,
        other=tuple((dict(request.other) | dict(further.other)).items()),
    )
    return selecting(request, target)


def _settled(state: ClusterState, request: Request, need: Need, now: float | None) -> Evaluation:
    """Evaluate the request, after the changes that only an evaluation can bring to light."""
    evaluation = evaluate(state, request, need.user, now, forecaster=need.forecaster)
    within = [
        each.allowed for each in evaluation.blockers if each.limit and each.limit.measure and each.allowed
    ]
    if within and not need.minutes:  # A limit on TRES-minutes depends on the rest of the request.
        evaluation = evaluate(
            state, request._replace(minutes=min(within)), need.user, now, forecaster=need.forecaster
        )
    if (
        not evaluation.blockers
        and (stated := _as_allocated(evaluation, need.tasks_per_node)) != evaluation.request
    ):
        return evaluate(state, stated, need.user, now, forecaster=need.forecaster)
    return evaluation


def _notes(target: Target, need: Need, asked: dict[str, int], least: dict[str, int]) -> Iterator[str]:
    for name, amount in least.items():
        if amount > asked[name]:
            yield (
                f"Partition {target.partition.name} takes no job below {amount_in_words(name, amount)}, "
                "so this asks for that much."
            )
    suggested = (need.usual_mem_gb_per_gpu or 0) * need.gpus * 1024
    if need.mem_gb is None and suggested > least["mem"]:
        yield f"Your job may need {gb(suggested)} of system RAM, more than the default here."


def _qos_note(qos: str, bounds: tuple[Limit, ...], need: Need) -> str:
    longest = min(_amounts((limit for limit in bounds if limit.setter == "qos"), TIME, need), default=0)
    up_to = f", which allows up to {amount_in_words(TIME, longest)}" if longest else ""
    return f"It uses the QOS {qos}{up_to}."


def _node_types(target: Target, need: Need) -> list[NodeType]:
    """The types of node that have enough GPUs or, if none has, all of them."""
    pool = target.pool
    return [each for each in pool.by_type if each.room[pool.resource] >= need.gpus] or list(pool.by_type)


def _as_allocated(evaluation: Evaluation, tasks: int) -> Request:
    """State in the request what Slurm would otherwise change without a word."""
    request, result = evaluation.request, evaluation.result
    # A whole node has every CPU anyway. Were the raised count stated, Slurm 22.05 would hold the
    # memory against the CPUs of another node of the partition, and could refuse it.
    if result.effective.mem_for_a_cpu and not result.effective.whole_node:
        request = request._replace(cpus_per_task=math.ceil(result.effective.least["cpu"] / tasks))
    # Given no number of tasks, srun starts as many as the CPUs that it gets can hold.
    if not (request.ntasks_per_node or request.tasks) and result.span("cpu")[1] >= 2 * (
        request.cpus_per_task or 1
    ):
        request = request._replace(ntasks_per_node=1)
    return request


def _reason(blocker: Blocker, need: Need) -> Reason:
    what, allowed = kind_of(blocker.what), blocker.allowed
    change: tuple[str, object] | None = None
    if what in ("account", "qos"):
        change = (what, "") if getattr(need, what) else None
    elif allowed and what == "mem":
        change = ("mem_gb", floor_gb(allowed))
    elif allowed and what in _NEED_FIELDS:
        change = (_NEED_FIELDS[what], allowed)
    elif blocker.limit and need.nodes > 1:
        change = ("nodes", 1)
    return Reason(blocker.code, blocker.message, change)


def _amounts(bounds: Iterable[Limit], resource: str, need: Need, minimum: bool = False) -> list[int]:
    return [
        each.on_a_node(need.nodes, need.gpus * need.nodes)
        for each in bounds
        if each.resource == resource and each.is_minimum == minimum
    ]


def _with_defaults(
    target: Target, need: Need, bounds: tuple[Limit, ...], mem_per_cpu: int | None
) -> dict[str, int]:
    """A default never causes a rejection, and never takes more than the GPUs' share of a node."""
    rule, partition, node_types = target.rule, target.partition.reading, _node_types(target, need)

    def capped(resource: str, *amounts: int) -> int:
        shares = (
            node_type.room[resource] * min(need.gpus, node_type.room[GPU]) // node_type.room[GPU]
            for node_type in node_types
            if resource in node_type.room
        )
        return max(min([*amounts, *shares, *_amounts(bounds, resource, need)]), 1)

    cpus = need.cpus
    if cpus is None:
        cpus = capped(
            "cpu",
            (rule.cpus_per_gpu or partition.default_cpus_per_gpu or need.usual_cpus_per_gpu) * need.gpus,
        )
        for most in _amounts((each for each in bounds if each.setter != "site"), "cpu", need):
            cpus = min(cpus, max(node_type.cpus_within(most) for node_type in node_types) or cpus)
        cpus = cpus - cpus % need.tasks_per_node or cpus
    if need.mem_gb is None:
        # Data usually passes through system RAM on its way to the card.
        general = math.ceil(max(DEFAULT_MEM_GB_PER_GPU, need.vram_gb or 0)) * 1024
        sites = int((rule.mem_gb_per_gpu or 0) * 1024) or partition.default_mem_per_gpu
        usual = (need.usual_mem_gb_per_gpu or 0) * 1024 or sites or general
        mib = capped("mem", usual * need.gpus, *([mem_per_cpu * cpus] if mem_per_cpu else []))
        mib = mib // 1024 * 1024 or mib
    else:
        mib = max(math.ceil(need.mem_gb * 1024), 1)  # --mem=0 would ask for all of the node's
    return {"cpu": cpus, "mem": mib, TIME: need.minutes or capped(TIME, DEFAULT_MINUTES)}


_OF_ACCOUNTING = ("your_limit", "qos", "budget", "account")


def account_qos_for(state: ClusterState, target: Target, need: Need, preemptible: bool) -> list[AccountQos]:
    view, rule = target.partition, target.rule
    every = account_qos_choices(state, view, need.user, need.account or rule.account, need.qos or rule.qos)
    return [each for each in every if bool(preemption_of(state, view, target.pool, each.qos)) == preemptible]


def candidates_for(
    state: ClusterState, target: Target, need: Need, now: float | None, preemptible: bool
) -> list[Candidate]:
    tried: list[Candidate] = []
    for account_qos in account_qos_for(state, target, need, preemptible):
        if all(_may_do_better(state, account_qos, each, need) for each in tried):
            tried.append(candidate_for(state, target, account_qos, need, now))
            if tried[-1].evaluation.start.now:
                break
    return tried


def _may_do_better(state: ClusterState, other: AccountQos, tried: Candidate, need: Need) -> bool:
    evaluation, qos = tried.evaluation, state.qos.get(other.qos)
    if qos and qos.max_minutes and qos.max_minutes < (need.minutes or 0):
        return False
    if evaluation.blockers:
        return all(_may_lift(other, qos, each, evaluation.result) for each in evaluation.blockers)
    if (why := evaluation.start.why_wait) is None or why.code in _OF_ACCOUNTING:
        return why is not None and _may_lift(other, qos, why, evaluation.result)
    view = tried.target.partition
    mine, theirs = _strength(state, view, other), _strength(state, view, evaluation.result.account_qos)
    return mine[0] > theirs[0] or mine[1] > theirs[1]


def _may_lift(other: AccountQos, qos: Qos | None, blocker: Blocker, result: PartitionResult) -> bool:
    if not (limit := blocker.limit):
        return blocker.code in _OF_ACCOUNTING
    if limit.setter == "site":
        return False
    if qos and qos.flags:  # some override a partition's limits
        return True
    if limit.setter == "qos":
        elsewhere = limit.scope == "account" and other.account != result.account_qos.account
        return elsewhere or limit.qos not in (other.qos, result.partition.reading.qos.lower())
    return limit.setter == "account"


@memoize
def _strength(state: ClusterState, partition: PartitionState, account_qos: AccountQos) -> tuple[int, float]:
    """How many kinds of job it may preempt, and the priority that its account and QOS give it."""
    points = factors(state, partition, account_qos.qos, account_qos.association, {}, 1)
    return len(victims_of(state, partition.reading.priority_tier, account_qos.qos).kinds), sum(
        points.values()
    )
