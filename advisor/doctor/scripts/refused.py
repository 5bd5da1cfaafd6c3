"""Turns a request's blockers into findings about the script's lines."""

from collections.abc import Iterator
from dataclasses import replace

from advisor.doctor.scripts.names import hint
from advisor.doctor.scripts.request import MODELLED, unread
from advisor.doctor.scripts.script import LIMIT, UNSATISFIABLE, Call, Fault
from advisor.doctor.scripts.values import CPU_OPTIONS, MEMORY_OPTIONS, TASK_OPTIONS
from advisor.engine.variations import Variations
from advisor.scheduler.accounts import usable_partitions
from advisor.scheduler.blocker import TIME, Blocker, amount_in_words, kind_of
from advisor.scheduler.evaluation import Evaluation
from inventory.slurm.request import GPU, GPU_OPTIONS
from inventory.state.cluster import ClusterState
from inventory.wording import listed

_OPTIONS = {
    GPU: GPU_OPTIONS,
    "cpu": (*CPU_OPTIONS, *TASK_OPTIONS),
    "task": (*TASK_OPTIONS, "cpus-per-task", "gpus-per-task", "mem-per-cpu", "nodes"),
    "mem": MEMORY_OPTIONS,
    "node": ("nodes", "exclude"),
}
_RULES = {
    **{code: f"too-many-{code}" for code in ("gpus", "cpus", "nodes", "tasks")},
    "memory": "too-much-memory",
    "gres": "too-much-gres",
    "constraint": "constraint-unmet",
    "nodelist": "node-outside-partition",
}


def unknown_fault(call: Call, unknown: Blocker, state: ClusterState) -> Fault:
    return Fault(
        f"unknown-{unknown.code.replace('_', '-')}",
        LIMIT if unknown.code in ("account", "qos") else UNSATISFIABLE,
        unknown.message,
        hint(unknown, state),
        call.lines(unknown.what),
        "certain" if unknown.certain else "possible",
    )


def cluster_faults(call: Call, evaluation: Evaluation, vary: Variations) -> Iterator[Fault]:
    """Say why the cluster would refuse a request whose names all exist."""
    if unread(call, "partition") or not (call.complete or call.has("partition")):
        return
    fitting = vary.in_other_partitions(evaluation.request, evaluation) if evaluation.blockers else ()
    others = sorted(each.result.partition.name for each in fitting)
    partly_read = unread(call, *MODELLED) or not call.complete
    for blocker in evaluation.blockers:
        kind, limit = kind_of(blocker.what), blocker.limit
        options = _OPTIONS.get(kind, ("gres",) if kind.startswith("gres/") else (kind,))
        if partly_read and (unread(call, *options) or not call.has(*options) or (limit and limit.is_minimum)):
            continue
        fault = _fault(blocker, call.lines(*options) or call.lines("partition") or (call.line,), call)
        if others:
            step = f"Use --partition={listed(others, 'or')}, where this request fits, or "
            step += fault.next_step[0].lower() + fault.next_step[1:]
            # Many sites send a job that names no partition to one that suits it.
            routed = fault.confidence == "certain" and not call.has("partition")
            fault = replace(fault, next_step=step, confidence="likely" if routed else fault.confidence)
        yield fault
    if not evaluation.blockers:
        yield from _advice(call, evaluation, vary)


def _fault(blocker: Blocker, lines: tuple[int, ...], call: Call) -> Fault:
    if (limit := blocker.limit) is None:
        if blocker.code not in _RULES:
            return Fault(
                "not-admitted",
                LIMIT,
                blocker.message,
                "Use another partition, account or QOS.",
                lines,
                "likely",
            )
        step = "Ask for no more than one node of that partition has."
        return Fault(
            _RULES[blocker.code],
            UNSATISFIABLE,
            blocker.message,
            step,
            lines,
            "certain" if blocker.certain else "possible",
        )
    pends = (
        " Slurm may accept the job, but it will never start."
        if limit.setter != "site" and limit.resource != "mem"
        else ""
    )
    bound = "what it allows" if limit.scope == "gpu" else amount_in_words(limit.resource, limit.amount)
    # A job's own QOS can lift a partition's limits, and the user's default QOS may not be known.
    sure = limit.setter == "partition" and not call.has("qos", "reservation")
    return Fault(
        "over-time-limit" if limit.resource == TIME and not limit.is_minimum else "outside-limit",
        UNSATISFIABLE if limit.setter == "partition" else LIMIT,
        blocker.message + pends,
        f"Ask for {bound} or {'more' if limit.is_minimum else 'less'}.",
        lines,
        "certain" if sure else "likely",
    )


def _advice(call: Call, evaluation: Evaluation, vary: Variations) -> Iterator[Fault]:
    partition, rule, here = evaluation.result.partition, evaluation.result.rule, call.lines("partition")
    if all(each.partition.reading.state == "DOWN" for each in evaluation.results):
        message = f"Partition {partition.name} is down: it queues jobs but starts none."
        yield Fault("partition-down", None, message, "Wait, or use another partition.", here)
    usable = usable_partitions(vary.state, vary.need.user)
    if here and not any(
        each.partition.public or each.partition.name in usable for each in evaluation.results
    ):
        message = f"Partition {partition.name} is kept for {partition.audience}."
        yield Fault(
            "restricted-partition",
            None,
            message,
            "Unless that includes you, use a public partition.",
            here,
        )
    for name, value, needed in (("account", rule.account, rule.needs_account), ("qos", rule.qos, False)):
        if (value or needed) and not call.has(name):
            message = f"This cluster requires --{name} for GPUs in partition {partition.name}."
            yield Fault(
                "site-rule",
                None,
                message,
                f"Add --{name}={value or 'NAME'}, unless it is your default.",
                here,
            )
