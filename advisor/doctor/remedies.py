"""From the cause of a failure to the user's own request, with only what was at fault replaced."""

import math
from collections.abc import Iterator
from dataclasses import replace

from advisor.doctor.logs import LogFacts
from advisor.doctor.refusals import Correction, mend_refusal, nothing_sound, side_effects
from advisor.engine.need import DEFAULT_MEM_GB_PER_GPU, Need
from advisor.engine.suitability import suits
from advisor.engine.variations import Variations, first_sound, largest, with_amount
from advisor.scheduler.accounts import listed_for
from advisor.scheduler.blocker import TIME, amount_in_words
from advisor.scheduler.evaluation import Evaluation
from advisor.workloads.software import Build, read_software
from advisor.workloads.software.builds import vendor_of
from inventory.slurm.request import NO_TIME_LIMIT, GresAsk, Request
from inventory.state.curated import CardFacts
from inventory.wording import gb, listed

# Frameworks report a few percent less than a card has, and the same card must not come back as larger.
_CLEARLY_MORE = 1.1
_OWN_BUILD = "your build"
_ONE_GPU = GresAsk("gres", "gpu", "", 1)
Cards = tuple[CardFacts, ...]
SHORT_OF = {"host-memory": "mem", "time-limit": TIME}


def card_needed(cause: str | None, facts: LogFacts, need: Need, cards: Cards) -> tuple[Need, str] | None:
    """What the next card must offer, as a need and in words, if the job's own card was at fault.

    `cards` are those that the job may have had, of which the largest counts.
    """
    sizes = [facts.gpu_total_mib] if facts.gpu_total_mib else [card.vram_mib for card in cards] or [0]
    given = need.vram_gb or 0
    need = replace(
        need, vendor=vendor_of(cards[0]) if cards else "", vram_gb=given or max(sizes) * 0.95 // 1024
    )
    if least := facts.min_capability:
        need = replace(need, min_compute_capability=least)
    if cause == "card-too-small":
        return need, f"a card with the {given:g} GB that you need"
    if cause == "gpu-memory":
        return _more_memory(need, given, sizes, facts.gpu_wanted_mib or 0)
    if cause == "arch-unsupported" and (facts.built_for or need.software):
        build = Build(_OWN_BUILD, kernels=facts.built_for, is_default=True)
        software = (read_software(_OWN_BUILD, (build,)),) if facts.built_for else need.software
        return replace(need, software=software), "a card that your build of the software supports"
    if cause in ("precision-unsupported", "arch-unsupported") and least:
        return need, f"a card of compute capability {least} or higher"
    return None


def _more_memory(need: Need, given_gb: float, sizes: list[int], wanted_mib: int) -> tuple[Need, str]:
    had = min(sizes) if given_gb else max(sizes)  # The user's own figure settles which card it was.
    more = had and math.ceil(max(had * _CLEARLY_MORE, had + wanted_mib) / 1024)
    if given_gb > more:
        return need, f"a card with the {given_gb:g} GB that you need"
    which = "of the largest card it may have run on" if had > min(sizes) else "that ran out"
    return replace(
        need, vram_gb=more
    ), f"a card with at least 10% more than the {gb(had) if had else 'memory'} {which}"


def another_card(
    vary: Variations, request: Request | None, need: Need, wanted: str, may_be_smaller: bool
) -> Correction:
    """With no request to go by, it asks for the card and leaves the rest blank."""
    if not need.vram_gb:
        cards = listed_for(vary.state, need.user).cards
        suitable = [each.card.name for each in cards.values() if suits(each.card, need)]
        which = f" You can use the {listed(suitable, 'or')}." if 0 < len(suitable) < len(cards) else ""
        return Correction(
            f"Ask for {wanted}.{which} If you add your script or the GPU memory that you need, "
            "the doctor picks a card for you."
        )
    before = vary.evaluate(request or Request(gres=(_ONE_GPU,)))
    if request and not before.blockers and all(suits(card, need) for card in before.cards):
        return Correction(f"Your job needs {wanted}, and your script already asks for one.")
    tried, lesser = list(vary.on_cards(before.request, before, need)), ""
    if not tried and may_be_smaller:
        any_size = replace(need, vram_gb=None)
        tried = list(vary.on_cards(before.request, before, any_size, lambda card: -card.size_gb))
        lesser = " That card has less memory than the one you used, so check that your job fits."
    if not (found := first_sound(tried)):
        return Correction(nothing_sound(wanted, tried))
    rest = side_effects(request, found) if request else " Keep the rest of your request as it was."
    return Correction(f"Ask for {wanted}: the {found.cards[0].name}.{lesser}{rest}", found)


def more_of(vary: Variations, resource: str, request: Request | None, facts: LogFacts) -> Correction:
    """Ask for twice the RAM or time that Slurm gave, or as near to that as the job can have."""
    named, before, *_ = runnable(vary, request, may_lower=False) if request else Correction("")
    before = before or (vary.evaluate(request) if request else None)
    granted, gpus = (
        (before.result.span(resource)[1], before.result.gpus) if before and before.results else (0, 0)
    )
    had = max(granted, facts.ram_limit_mib or 0) if resource == "mem" else granted
    if not 0 < had < NO_TIME_LIMIT:
        thing = "system RAM" if resource == "mem" else "time"
        return Correction(
            f"Ask for twice the {thing} that your job had. `sacct -o ReqMem,Timelimit` shows the amount."
        )
    step, goal = 1, 2 * had
    if resource == "mem":
        step, floors = 1024, (1.25 * (facts.ram_used_mib or 0), DEFAULT_MEM_GB_PER_GPU * 1024 * gpus)
        goal = math.ceil(max(goal, *floors) / step) * step
    if not (before and granted) or before.blockers:  # The script's own findings name its blockers.
        advice = f"Your job had {amount_in_words(resource, had)}; ask for {amount_in_words(resource, goal)}."
        return Correction(
            advice, vary.evaluate(_grown(before, resource, goal)) if before and granted else None
        )
    message, found, *_ = _as_much_as_it_can_have(
        vary, before, resource, had, range((had // step + 1) * step, goal + 1, step)
    )
    return Correction(f"{named} {message}".strip() if found else message, found)


def _as_much_as_it_can_have(
    vary: Variations, before: Evaluation, resource: str, had: int, amounts: range
) -> Correction:
    goal, it_had = amounts.stop - 1, f"Your job had {amount_in_words(resource, had)}"
    tried = [each for place in _places(vary, before) if (each := _most(vary, place, resource, amounts))]
    enough = min(goal, had * _CLEARLY_MORE)
    found = max(tried, key=lambda each: min(each.result.span(resource)[0], enough), default=None)
    if not found:
        why = [each.message for each in vary.evaluate(_grown(before, resource, goal)).blockers[:1]]
        return Correction(" ".join([f"{it_had}, and cannot have more here.", *why]))
    got, cpus = found.result.span(resource)[0], found.result.span("cpu")[0]
    advice = (
        f"{it_had}; ask for {amount_in_words(resource, got)}{', the most it can have' if got < goal else ''}."
    )
    if found.result.effective.mem_for_a_cpu and cpus > before.result.span("cpu")[0]:
        advice += f" For that much, Slurm gives it {cpus} CPUs."
    if not set(found.cards) <= set(before.cards):
        advice += f" The nodes with your card cannot give that much, so ask for the {found.cards[0].name}."
    return Correction(advice + side_effects(before.request, found, resource), found)


def _places(vary: Variations, before: Evaluation) -> Iterator[Evaluation]:
    """Yield the job where it is, then in other partitions, then on other cards."""
    yield from (before, *vary.in_other_partitions(before.request, before))
    if before.cards and all(card.identified for card in before.cards):
        elsewhere = vary.on_cards(before.request, before, vary.need.as_good_as(before.cards[-1:]))
        yield from (each for each in elsewhere if not each.blockers)


def _most(vary: Variations, place: Evaluation, resource: str, amounts: range) -> Evaluation | None:
    def sound(evaluation: Evaluation) -> bool:
        # More RAM can rule out some nodes, which must not leave it only the smaller cards.
        lost = set(place.cards) - set(evaluation.cards)
        return not evaluation.blockers and all(card.size_gb <= evaluation.cards[0].size_gb for card in lost)

    return largest(amounts, lambda amount: vary.evaluate(_grown(place, resource, amount)), sound)


def _grown(evaluation: Evaluation, resource: str, amount: int) -> Request:
    """Memory stays in the form that it was asked in."""
    request, granted = evaluation.request, evaluation.result.span(resource)[0]
    if resource == "mem" and request.mem_per_cpu:
        return request._replace(mem_per_cpu=math.ceil(request.mem_per_cpu * amount / granted))
    if resource == "mem" and request.mem_per_gpu and granted:
        return request._replace(mem_per_gpu=math.ceil(request.mem_per_gpu * amount / granted))
    return with_amount(evaluation, resource, amount)


def runnable(vary: Variations, request: Request, may_lower: bool, lacks_gpu: bool = False) -> Correction:
    """A request that Slurm would run, for one that it refuses or that forgets its GPU."""
    before = vary.evaluate(request._replace(gres=(_ONE_GPU, *request.gres)) if lacks_gpu else request)
    said = Correction("Ask for a GPU.", before) if lacks_gpu else Correction("")
    if not any(each.certain for each in before.blockers):
        return said
    mended = mend_refusal(vary, before, may_lower)
    message = f"{said.message} {mended.message}".strip()
    return mended._replace(message=message, evaluation=mended.evaluation or said.evaluation)
