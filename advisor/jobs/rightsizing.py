"""From what a job used to the smallest request that would have run it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from advisor.doctor.refusals import Correction, side_effects
from advisor.engine.variations import Variations, with_amount
from advisor.scheduler.blocker import TIME, amount_in_words
from advisor.scheduler.evaluation import Evaluation
from advisor.workloads.software.builds import NVIDIA, vendor_of
from inventory.slurm.request import Request
from inventory.wording import duration, floor_gb, gb, roughly, series

HEADROOM_PERCENT = 10
"""Sampling can miss the true peak, and the next run will differ a little."""
IDLE_PERCENT = 5
"""A GPU whose utilisation is below this counts as idle."""
LOOKS_RESERVED = 0.74
"""JAX takes 75% of the card by default, vLLM 90% and TensorFlow nearly all."""
_LEAST = {"mem": 4096, "cpu": 2, TIME: 15}
_WORTH_A_CHANGE = 0.75


class Use(NamedTuple):
    """The most that any run of a job used. None means unknown."""

    card: str
    vram_mib: int | None
    peak_mib: int | None
    ram_mib: int | None = None
    busy_cpus: float | None = None
    """The mean number of busy CPUs on a node."""
    seconds: int | None = None

    @property
    def looks_reserved(self) -> bool:
        return bool(self.vram_mib and (self.peak_mib or 0) >= self.vram_mib * LOOKS_RESERVED)

    @property
    def vram_gb(self) -> float | None:
        """The GPU memory to ask for. The card that the job ran on was enough, with or without headroom."""
        if not (self.peak_mib and self.vram_mib):
            return None
        return min(math.ceil(self.peak_mib * (100 + HEADROOM_PERCENT) / 10_240) / 10, floor_gb(self.vram_mib))


def on_a_smaller_card(vary: Variations, request: Request, use: Use) -> Evaluation | None:
    """The job as it was asked for, on the smallest card that would do and is smaller than its own."""
    if not (use.vram_mib and use.vram_gb) or use.looks_reserved:
        return None
    own, size_gb = vary.state.cards.get(use.card), round(use.vram_mib / 1024)
    # The agent and jobstats measure NVIDIA's cards only.
    need = replace(vary.need, vram_gb=use.vram_gb, vendor=vendor_of(own.card) if own else NVIDIA)
    tried = vary.on_cards(
        request, None, need, among=lambda card: card.size_gb < size_gb and card.slug != use.card
    )
    return next((each for each in tried if not (each.blockers or vary.trespasses(request, each))), None)


def smaller_request(vary: Variations, request: Request, use: Use) -> Correction:
    """Each cut is evaluated, and left out if Slurm would refuse it or grant nearly as much as before."""
    before = evaluation = vary.evaluate(request)
    cuts, moved, slower = [], "", False

    def cut(resource: str, amount: float, step: int, basis: str) -> None:
        nonlocal evaluation
        if evaluation.blockers or not amount:
            return
        if amount < _LEAST[resource]:
            basis = ""
        amount = max(math.ceil(amount / step) * step, _LEAST[resource])
        less = vary.keeping(with_amount(evaluation, resource, amount), evaluation, resource)
        # A smaller request may fit on nodes with other cards, which nothing has shown to be enough.
        if not less.blockers and set(less.cards) <= set(evaluation.cards):
            got = less.result.span(resource)[0]
            if 0 < got <= evaluation.result.span(resource)[0] * _WORTH_A_CHANGE:
                evaluation, each = less, " on each node" * (resource != TIME and less.result.nodes > 1)
                why = f"at least {basis}" if basis else "the least that the portal suggests"
                cuts.append(f"{amount_in_words(resource, got)}{each} ({why})")

    ram, busy, seconds = use.ram_mib or 0, use.busy_cpus or 0, use.seconds or 0
    cut("mem", ram * 1.25, 1024, f"25% above its peak of {peak_in_words(ram)}")
    cut("cpu", busy * 2, 1, f"twice the {busy:.1f} that it kept busy")
    if card := on_a_smaller_card(vary, evaluation.request, use):
        card = vary.keeping(card.request, None if evaluation.blockers else evaluation)
        if slower := not card.blockers:
            basis = f"{HEADROOM_PERCENT}% above its peak of {peak_in_words(use.peak_mib or 0)}"
            cuts.insert(0, f"the {card.cards[0].name} (at least {basis})")
            evaluation, moved = card, side_effects(evaluation.request, card)
    factor, words = (3, "three times") if slower else (1.5, "50% above")
    cut(
        TIME,
        seconds / 60 * factor,
        15 if seconds < 4 * 3600 else 60,
        f"{words} the {elapsed(seconds)} that it ran",
    )
    if not cuts:
        return Correction("")
    return Correction(
        " ".join([f"Ask for {series(cuts)}.{moved}", *_savings(before, evaluation)]), evaluation
    )


def peak_in_words(mib: int) -> str:
    return gb(mib) if mib >= 103 else f"{mib} MiB"


def elapsed(seconds: int) -> str:
    return f"{seconds} s" if seconds < 90 else duration(round(seconds / 60))


def _savings(before: Evaluation, after: Evaluation) -> Iterator[str]:
    if before.blockers:
        return
    old, new = before.start, after.start
    was, now = (each.wait.seconds if each.wait else 0 for each in (before, after))
    waits = f"wait about {roughly(was)}" if before.wait else "have to wait"
    if new.now and old.now is False:
        yield f"Right now the new request starts at once, while the old one would {waits}."
    elif old.now and new.now is False:
        yield "Right now, though, the new request has to wait, while the old one would start at once."
    elif after.wait and before.wait and roughly(now) != roughly(was):
        yield f"Right now the new request waits about {roughly(now)}, and the old one about {roughly(was)}."
    elif new.now:
        yield "Right now both the old and the new request would start at once."
    if (cost := after.cost) and (had := before.cost) and before.result.partition.reading.billing_weights:
        rates = [each.unit.in_words(each.billing * 60) for each in (cost, had)]
        yield f"It costs {rates[0]} an hour, " + (
            "as before." if cost.billing == had.billing else f"not {rates[1]}."
        )
