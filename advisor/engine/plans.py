"""Ways to fit work that is too large for a card: split it over several, or use lighter settings."""

import math
from dataclasses import replace

from advisor.engine.advice import Advice, Option, Reason, Saving
from advisor.engine.advise import options_for
from advisor.engine.assess import allowed_partitions, assess, usable_targets
from advisor.engine.need import Need
from advisor.engine.options import best_option
from advisor.workloads import vram
from inventory.state.cluster import ClusterState
from inventory.state.curated import CardFacts

MAX_NODES = 16
MAX_PLANS = 6
SPLIT_OVERHEAD = 1.15
"""When only a figure is known, this allows for the CUDA context and buffers that each card repeats."""
_UNKNOWN_STRATEGY = "only if your program can split its data between GPUs"


def plans(
    state: ClusterState, advice: Advice, workload: vram.Workload | None, now: float | None
) -> list[Option]:
    """For each card that is only too small, find the fewest that would do, on the fewest nodes."""
    need = advice.need
    sizes = {
        each.card: _node_sizes(state, each.card, need)
        for each in advice.rejected
        if {reason.code for reason in each.reasons} == {"vram"} and not each.card.is_mig
    }
    found: dict[CardFacts, Option] = {}
    hopeless: set[tuple[CardFacts, int]] = set()
    for nodes in range(need.nodes, MAX_NODES + 1):
        layouts = [
            (card, gpus)
            for card, each in sizes.items()
            for gpus in range(
                need.gpus, max((own[nodes - 1] for own in each if len(own) >= nodes), default=0) + 1
            )
        ]
        for card, gpus in sorted(layouts, key=lambda layout: layout[0].size_gb * layout[1]):
            if (
                card in found
                or (card, gpus) in hopeless
                or not (split := _split(need, workload, card, gpus, nodes))
            ):
                continue
            candidates, reasons = assess(state, card, split[0], now)
            if candidates:
                found[card] = replace(best_option(candidates), strategy=split[1], vram_gb=split[0].vram_gb)
                if len(found) == MAX_PLANS:
                    return list(found.values())
            elif not any(_lifted_by_more_nodes(each, split[0]) for each in reasons):
                hopeless.add((card, gpus))
    return list(found.values())


def _node_sizes(state: ClusterState, card: CardFacts, need: Need) -> list[list[int]]:
    """For each target, list the GPUs of its nodes that have the CPUs and the RAM, largest first."""
    asked, sizes = {"cpu": need.cpus or 1, "mem": int((need.mem_gb or 0) * 1024)}, []
    for target in usable_targets(state, card, need, allowed_partitions(state, need, card)):
        resource, counts = target.pool.resource, []
        for node_type, nodes in target.pool.by_type.items():
            counts += [node_type.room[resource]] * len(nodes) * node_type.holds(asked)
        sizes.append(sorted(counts, reverse=True))
    return sizes


def _split(
    need: Need, workload: vram.Workload | None, card: CardFacts, gpus: int, nodes: int
) -> tuple[Need, str] | None:
    """The need of each GPU and the strategy, or None if the work cannot be split in this way."""
    if gpus * nodes == 1:
        return None
    if workload is None:
        whole = (need.vram_gb or 0) * need.gpus * need.nodes * SPLIT_OVERHEAD
        share = math.ceil(whole / (gpus * nodes) * 10) / 10
        if share * 1024 > card.vram_mib:
            return None
        return replace(need, vram_gb=share, gpus=gpus, nodes=nodes), _UNKNOWN_STRATEGY
    if not vram.can_split(workload, gpus, nodes):
        return None
    estimate = vram.estimate(workload, gpus, nodes)
    return replace(need.sized_by(estimate), gpus=gpus, nodes=nodes), estimate.strategy


def _lifted_by_more_nodes(reason: Reason, need: Need) -> bool:
    """More nodes can help only with too little GPU memory, or with a request below a minimum."""
    name, wanted = reason.change or ("", None)
    return name == "vram_gb" or (isinstance(wanted, int | float) and wanted > (getattr(need, name) or 0))


MAX_SAVINGS = 3


def savings(state: ClusterState, advice: Advice, workload: vram.Workload, now: float | None) -> list[Saving]:
    """The mildest saving comes first, and each is offered only if it gains on those before it."""
    smallest, smallest_now = _sizes(advice.options)
    found = []
    for words, lighter in vram.lighter_settings(workload):
        if workload.model.gguf_bits and lighter.quantization:
            continue  # Such a file is loaded as it is.
        options = options_for(state, advice.need.for_workload(lighter), now)
        size, size_now = _sizes(options)
        if size_now < smallest_now or size < smallest:
            option = (
                next(each for each in options if each.start.now) if size_now < smallest_now else options[0]
            )
            free = ", which is free now," if option.start.now else ""
            message = f"Your job fits the {option.card.name}{free} if you run it {words}."
            found.append(Saving(lighter, option, message))
            smallest, smallest_now = min(smallest, size), min(smallest_now, size_now)
    return found[:MAX_SAVINGS]


def _sizes(options: tuple[Option, ...]) -> tuple[float, float]:
    """The GB of the smallest card, and of the smallest that starts now."""
    nothing = float("inf")
    return (
        min((each.card.size_gb for each in options), default=nothing),
        min((each.card.size_gb for each in options if each.start.now), default=nothing),
    )
