"""Requests that Slurm runs, but perhaps not as their author hopes."""

import re
from collections.abc import Iterator

from advisor.doctor.scripts.request import request_of
from advisor.doctor.scripts.script import SCRIPT_ERROR, Call, Fault
from advisor.doctor.scripts.values import CPU_OPTIONS, MEMORY_OPTIONS, TASK_OPTIONS
from advisor.engine.need import DEFAULT_MEM_GB_PER_GPU
from advisor.scheduler.blocker import amount_in_words
from advisor.scheduler.evaluation import Evaluation
from inventory.slurm.request import GPU, GPU_OPTIONS
from inventory.state.buckets import MIN_USABLE_MIB
from inventory.wording import duration, gb, listed, plural

# A process that has only started CUDA and a framework already holds a few GB.
_LEAST_MIB_PER_GPU = 4096
_USUAL_HOURS = (1, 2, 3, 4, 6, 8, 12, 24, 36, 48, 72, 96, 168)


def slips(call: Call) -> Iterator[Fault]:
    request = request_of(call)
    nodes = request.fewest_nodes
    gpus, mib = (-(-request.tres(nodes).get(name, 0) // nodes) for name in (GPU, "mem"))
    # Slurm may give more CPUs than were asked for, and memory with each.
    known = not request.mem_per_cpu or (request.cpus_per_task and not call.has("exclusive"))
    if known and gpus and 0 < mib < (gpus * _LEAST_MIB_PER_GPU if gpus > 1 else 1024):
        has = gb(mib) if mib >= 1024 else f"{mib} MB"
        message = f"{has} of system RAM is very little for {plural(gpus, 'GPU')}. --mem is not GPU memory"
        message += ", and a number with no unit is in MB." if call.value("mem").isdigit() else "."
        step = f"Start from --mem={gpus * DEFAULT_MEM_GB_PER_GPU}G. Later, `sacct -o MaxRSS` shows the use."
        yield Fault("little-ram", None, message, step, call.lines(*MEMORY_OPTIONS, *GPU_OPTIONS), "likely")
    clock = re.fullmatch(r"([0-9]{1,3}):[03]0", call.value("time"))
    if clock and int(clock[1]) in _USUAL_HOURS:
        message = f"Slurm reads {clock[0]} as minutes and seconds: {duration(request.minutes or 0)}."
        yield Fault(
            "minutes-not-hours",
            None,
            message,
            f"For hours, write {clock[0]}:00.",
            call.lines("time"),
            "possible",
        )


def card_faults(call: Call, evaluation: Evaluation, vram_gb: float | None) -> Iterator[Fault]:
    cards = [card for card in evaluation.cards if card.identified]
    if evaluation.blockers or not cards or len(evaluation.request.gpu_types) > 1:
        return
    lines, why, step = (
        call.lines(*GPU_OPTIONS, "constraint"),
        "",
        "Ask the advisor (or `gpus fit`) for a request that always gets the same kind of card.",
    )
    if call.has("constraint") and evaluation.request.gpu_types == ("",) and (node := _mixed_node(evaluation)):
        why = f" --constraint selects a node, not a card, and {node} has more than one kind of card."
        step = "Name the GPU type, as in --gres=gpu:TYPE:1."
    if small := [card.name for card in cards if card.vram_mib < (vram_gb or 0) * 1024]:
        always = len(small) == len(evaluation.cards)
        message = (
            f"Your job {'will' if always else 'can'} land on {listed(small, 'or')}, "
            f"with less than the {vram_gb:g} GB of GPU memory it needs.{why}"
        )
        yield Fault("card-too-small", SCRIPT_ERROR if always else None, message, step, lines)
    elif not vram_gb and cards[0].size_gb < cards[-1].size_gb:
        message = f"Your job can land on {listed([card.name for card in cards], 'or')}.{why}"
        yield Fault(
            "several-cards",
            None,
            message,
            f"If {cards[0].size_gb} GB is enough for you, you can leave this as it is. {step}",
            lines,
        )


def _mixed_node(evaluation: Evaluation) -> str:
    """The name of a node with two kinds of card that the job can land on, if there is one."""
    for result in evaluation.results:
        for node_type in result.allocations:
            if len(set(node_type.cards.values())) > 1:
                return result.pool.by_type[node_type][0].name
    return ""


def stranding(call: Call, evaluation: Evaluation) -> Iterator[Fault]:
    """Warn of a job that takes so much of a node that its other GPUs are left with nothing."""
    if evaluation.blockers or not evaluation.request.gpu_types or evaluation.result.effective.whole_node:
        return
    places = [(result, node_type) for result in evaluation.results for node_type in result.allocations]
    for resource, options in (("cpu", (*CPU_OPTIONS, *TASK_OPTIONS)), ("mem", MEMORY_OPTIONS)):
        outcomes = []
        for result, node_type in places:
            gpus, left = (
                result.on_a_node(node_type, GPU),
                node_type.room[resource] - result.on_a_node(node_type, resource),
            )
            served = left // (node_type.cpu_unit if resource == "cpu" else MIN_USABLE_MIB)
            outcomes.append(
                (node_type.room[GPU] - gpus - served, node_type.room[resource] * gpus // node_type.room[GPU])
            )
        stranded, share = min(outcomes, default=(0, 0))
        if stranded > 0:
            message = (
                f"Your job takes nearly all of a node's {'CPUs' if resource == 'cpu' else 'system RAM'}, "
                f"so nobody can use {plural(stranded, 'other GPU')} there while it runs."
            )
            fair = amount_in_words(resource, share if resource == "cpu" else share // 1024 * 1024)
            yield Fault(
                "strands-gpus",
                None,
                message,
                f"If your job can manage with {fair}, ask for that.",
                call.lines(*options),
            )
