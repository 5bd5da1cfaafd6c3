"""Whether a card can do the work at all, and which of its nodes the work must keep off."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from advisor.engine.advice import Reason
from advisor.engine.need import Need
from advisor.workloads.software import (
    card_misfit,
    driver_misfit,
    precision_misfit,
    quantization_misfit,
    version_key,
)
from advisor.workloads.software.builds import vendor_of
from inventory.state.architectures import card_architectures, cpu_name, nodes_by_architecture
from inventory.state.cluster import ClusterState
from inventory.state.curated import CardFacts
from inventory.state.memoize import memoize
from inventory.wording import floor_gb, gb


def card_reasons(card: CardFacts, need: Need) -> Iterator[Reason]:
    if not card.identified:
        yield Reason(
            "unidentified", "An admin has yet to say which card this is, so it is never recommended."
        )
        return
    precision, factor = need.precision_on(card)
    if need.vram_gb and card.vram_mib < need.vram_gb * factor * 1024:
        needed = f"{need.vram_gb:g} GB" if factor == 1 else f"{need.vram_gb * factor:.1f} GB in {precision}"
        message = f"It has {gb(card.vram_mib)} of GPU memory; you need {needed}."
        yield Reason("vram", message, ("vram_gb", floor_gb(int(card.vram_mib / factor))))
    if card.capability < version_key(need.min_compute_capability):
        has = (
            f"Its compute capability is {card.compute_capability}"
            if card.capability
            else "It does not run CUDA"
        )
        message = f"{has}; you need compute capability {need.min_compute_capability} or higher."
        yield Reason("compute_capability", message, ("min_compute_capability", card.compute_capability))
    if need.card not in ("", card.slug):
        yield Reason("card", "You asked for another card.", ("card", ""))
    if need.vendor not in ("", vendor_of(card)):
        yield Reason("vendor", f"Your job runs only on {need.vendor} cards.")
    if card.is_mig and need.gpus * need.nodes > 1:
        change = ("gpus", 1) if need.gpus > 1 else ("nodes", 1)
        yield Reason("mig", "It is a MIG slice (a part of a GPU), and one job cannot combine slices.", change)
    yield from _software_reasons(card, need)


def _software_reasons(card: CardFacts, need: Need) -> Iterator[Reason]:
    misfits = [card_misfit(software, card) for software in need.software]
    misfits.append(precision_misfit(need.precision, card, need.program) if need.precision else None)
    misfits.append(quantization_misfit(need.quantization, card, need.program) if need.quantization else None)
    yield from (Reason(misfit.code, misfit.message) for misfit in misfits if misfit)
    for issue in need.known_issues:
        if issue.cards and not issue.nodes and issue.on_card(card):
            yield Reason("known_issue", issue.message)


def suits(card: CardFacts, need: Need) -> bool:
    return not any(card_reasons(card, need))


def precision_notes(cards: Iterable[CardFacts], need: Need) -> Iterator[str]:
    for card in cards if need.stand_ins else ():
        (usual, _), (precision, factor) = need.stand_ins[0], need.precision_on(card)
        if precision != usual:
            more = f", which takes up to {(need.vram_gb or 0) * factor:.1f} GB" if factor > 1 else ""
            risk = "" if precision == "fp32" else " A few models, such as Gemma, give wrong results in fp16."
            yield f"The {card.name} cannot compute in {usual}, so run your model in {precision}{more}.{risk}"


@memoize
def _nodes_by_driver(state: ClusterState) -> dict[str, frozenset[str]]:
    names = defaultdict(set)
    for node in state.gpu_nodes:
        if node.driver:
            names[node.driver].add(node.name)
    return {driver: frozenset(found) for driver, found in names.items()}


def avoided(state: ClusterState, need: Need, card: CardFacts) -> Iterator[tuple[frozenset[str], Reason]]:
    """Sets of nodes, each with why this card is not to be used there."""
    wanted = need.architecture or next(iter(card_architectures(state, card.slug)), "")
    for architecture, names in nodes_by_architecture(state).items():
        if wanted not in ("", architecture):
            message = f"Its nodes have {cpu_name(architecture)} CPUs, not {cpu_name(wanted)}."
            yield names, Reason("architecture", message)
    for issue in need.known_issues:
        if issue.nodes and issue.on_card(card):
            yield issue.nodes, Reason("known_issue", issue.message)
    for software in need.software:
        for driver, names in _nodes_by_driver(state).items():
            if misfit := driver_misfit(software, driver, card):
                yield names, Reason(misfit.code, misfit.message)


def avoided_names(state: ClusterState, need: Need, cards: Iterable[CardFacts]) -> frozenset[str]:
    return frozenset[str]().union(*(names for card in cards for names, _ in avoided(state, need, card)))
