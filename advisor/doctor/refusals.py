"""From a request that Slurm refuses to the least change that it takes."""

import re
from dataclasses import replace
from typing import NamedTuple

from advisor.doctor.scripts.script import Call
from advisor.engine.variations import Variations, differences, first_sound
from advisor.scheduler.blocker import TIME, amount_in_words
from advisor.scheduler.evaluation import Evaluation
from advisor.workloads.software.builds import vendor_of
from inventory.catalog import CatalogCard, identify
from inventory.catalog.features import speaks_of_a_card
from inventory.slurm.constraint import features_in
from inventory.slurm.errors import excerpt
from inventory.slurm.request import Request
from inventory.state.curated import CardFacts
from inventory.wording import listed, series

_MOST_HINTS = 20
_LIKE_A_CARD = re.compile(r"(?i)(?<![a-z])(?:mi|g[hb]|[rg]tx|[abhklptv])[0-9]{2,4}")
_WORD = re.compile(r"[^-_.]+")
_STATED = {
    "because the defaults there would give your job less": ("cpus-per-task", "mem", "time"),
    "because this cluster requires it": ("account", "qos"),
}
Named = tuple[CatalogCard, ...]


class Correction(NamedTuple):
    message: str
    evaluation: Evaluation | None = None
    """The corrected request's evaluation, or None if no correction would run."""
    alternative: str = ""
    """A second choice, in words."""
    steps: tuple[tuple[Call, Request], ...] = ()
    """Each srun step whose own limit on RAM changes, with its new request."""


def cards_named_by(request: Request, partitions: tuple[str, ...] = ()) -> Named:
    """What its GPU type and features, and the names of these partitions, stand for on any cluster."""
    words = [word for name in partitions for word in (name, *_WORD.findall(name))]
    found = identify(
        next(iter(request.gpu_types), ""), (*features_in(request.constraint), *words)[:_MOST_HINTS]
    )
    return () if not request.gpu_types else (found.card,) if found.card else found.candidates


def mend_refusal(vary: Variations, before: Evaluation, may_lower: bool) -> Correction:
    request = before.request
    unknown = {each.unknown: each.code for each in before.blockers if each.unknown}
    partitions = tuple(name for name, kind in unknown.items() if kind == "partition")
    of_cards = [name for name, kind in unknown.items() if _names_a_card(name, kind) and request.gpu_types]
    if unknown.keys() - {*partitions, *of_cards} or (of_cards and len(request.gpu_types) > 1):
        return Correction("")
    known = tuple(name for name in request.partitions if name not in partitions)
    if partitions and known and not (rest := vary.evaluate(request._replace(partitions=known))).blockers:
        return Correction(f"Ask only for partition {series(known, 'or')}.", rest)
    if of_cards:
        return _card_of_another_cluster(vary, before, series(of_cards), cards_named_by(request, partitions))
    if moved := _moved(vary, before):
        return moved
    lowered = _lowered(vary, before) if may_lower and not unknown else Correction("")
    return (None if unknown or not may_lower else _on_another_card(vary, before, lowered)) or lowered


def _moved(vary: Variations, before: Evaluation) -> Correction | None:
    """The same request in another partition, if one takes it."""
    request = before.request
    moved = list(vary.in_other_partitions(request, before))
    general = [each for each in moved if not vary.trespasses(request, each)]
    # A job that has its nodes is not moved for its size into what may be an owner's partition.
    placed = request.partitions and before.results and before.result.allocations
    if not (moved := general if general or placed else moved):
        return None
    if not placed and not all(set(each.cards) <= set(moved[0].cards) for each in moved):
        names = listed([each.result.partition.name for each in moved], "or")
        return Correction(f"Choose partition {names}. Your job fits in each, but their cards differ.")
    return Correction(f"Your job can run without asking for less.{side_effects(request, moved[0])}", moved[0])


def _on_another_card(vary: Variations, before: Evaluation, lowered: Correction) -> Correction | None:
    """Move the whole request to a card that is at least as good, rather than cut it down on its own."""
    request = before.request
    if not before.cards or not all(card.identified for card in before.cards):
        return None
    tried = vary.on_cards(request, before, vary.need.as_good_as(before.cards[-1:]))
    safe = (
        each for each in tried if not (each.blockers or each.preemption or vary.trespasses(request, each))
    )
    if (found := next((each for each in safe if each.cards[0] not in before.cards), None)) is None:
        return None
    message = f"Ask for the {found.cards[0].name}, where your job can have all that it asks for."
    alternative = ""
    if lowered.evaluation:
        cuts = [
            f"`--{name}={value}`"
            for name, value in differences(request, lowered.evaluation.request).items()
            if value
        ]
        alternative = f"If your job has to stay on the {before.cards[0].name}, ask for less: {series(cuts)}."
    return Correction(message + side_effects(request, found), found, alternative)


def _names_a_card(name: str, kind: str) -> bool:
    if kind == "partition":
        return bool(_LIKE_A_CARD.search(name)) or any(map(speaks_of_a_card, _WORD.findall(name)))
    return kind == "gpu_type" or (kind == "feature" and speaks_of_a_card(name))


def _card_of_another_cluster(vary: Variations, before: Evaluation, written: str, named: Named) -> Correction:
    """Offer the same model, or else one as large. A name with several sizes means the largest."""
    cards, need, written = vary.state.cards, vary.need, excerpt(written)
    here = [cards[each.slug].card for each in named if each.slug in cards]
    if meant := max(here or map(CardFacts.of, named), key=lambda card: card.rank, default=None):
        need = replace(need, vendor=vendor_of(meant), vram_gb=max(meant.size_gb - 0.5, need.vram_gb or 0))
    elif not need.vram_gb:
        return Correction(
            f"The portal does not know which card {written} is. Name one of this cluster's cards, "
            "or enter the GPU memory that you need."
        )

    def likeness(card: CardFacts) -> tuple[bool, bool]:
        return card != meant, meant is None or card.capability[:1] < meant.capability[:1]

    tried = list(vary.on_cards(before.request, before, need, likeness))
    wanted = f"a card as large as the {meant.name}" if meant else f"a card with {need.vram_gb:g} GB"
    if not (found := first_sound(tried)):
        return Correction(nothing_sound(wanted, tried))
    said = f"Ask for the {found.cards[0].name} as this cluster names it."
    if found.cards[0] != meant:
        said = (
            f"In place of {written}, ask for {wanted}: the {found.cards[0].name}. Check that it runs there."
        )
    return Correction(said + side_effects(before.request, found), found)


def nothing_sound(wanted: str, refused: list[Evaluation]) -> str:
    if not refused:
        return f"Your job needs {wanted}. You cannot use such a card on this cluster."
    why = refused[0].blockers[0].message
    return f"Your job needs {wanted}, but Slurm would refuse the rest of your request there. {why}"


def side_effects(before: Request, after: Evaluation, at_fault: str = "") -> str:
    """Say what changes besides the option at fault, and why."""
    changes = differences(before, after.request)
    said = f" Submit it to partition {after.result.partition.name}." if "partition" in changes else ""
    if "nodelist" in changes:
        said += " Remove --nodelist, because those nodes cannot run the new request."
    for why, names in _STATED.items():
        if added := [f"--{name}={changes[name]}" for name in names if changes.get(name) and name != at_fault]:
            said += f" The new request sets {series(added)}, {why}."
    return said


def _lowered(vary: Variations, before: Evaluation) -> Correction:
    """Lower only the time, CPUs or RAM. With fewer GPUs, tasks or nodes it would be another job."""
    evaluation = before
    for resource in (TIME, "cpu", "mem"):
        if any(each.what == resource for each in evaluation.blockers):
            evaluation = vary.cut(evaluation, resource) or evaluation
    if evaluation.blockers:
        return Correction(
            "No partition can run a job of this size. Ask for fewer GPUs, tasks or nodes if you can."
        )
    spans = (
        (name, evaluation.result.span(name)[0], before.result.span(name)[0]) for name in (TIME, "cpu", "mem")
    )
    lower = series([amount_in_words(name, now) for name, now, was in spans if now < was])
    return Correction(
        f"Ask for {lower}, the most that your job can have. Check that this is enough.", evaluation
    )
