"""The sentences that both the pages and the terminal print, kept here so that the two cannot differ."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from advisor.engine.advice import Advice, Option
from advisor.engine.need import Need
from advisor.engine.speed import rough_ratio
from advisor.jobs.pending import Explanation
from advisor.outputs.modes import notes_on
from advisor.scheduler.start import starts_now_within
from advisor.workloads.vram import Estimate
from advisor.workloads.work import Work
from inventory.wording import duration, gb, plural, roughly, series

NOTHING_FITS = "No card here can run that job"
OTHER_CARDS = "Other cards that fit"
REJECTED = "Cards that do not fit"
UNSPLIT = "If your job cannot be split:"
SLURMS_REASON = "Slurm's reason"
PLACE = "Place in the queue"
EXPECTED_START = "Expected start"
CORRECTED_SCRIPT = "The corrected script"
CORRECTED_REQUEST = "A corrected request"
NOT_ENOUGH = "This is not enough."
COLLECT = "What to collect if you ask for help"
TICKET = "A ticket for the cluster's staff"


def name_of(option: Option) -> str:
    if option.sweep and len(option.cards) > 1:
        return f"Any of {len(option.cards)} cards"
    count = option.size.gpus * option.size.nodes
    return f"{count} x {option.card.name}" if count > 1 else option.card.name


def verdict_on(option: Option) -> str:
    return _with_marks(
        {True: "starts now", False: "has to wait", None: "start unknown"}[option.start.now], option
    )


def _with_marks(start: str, option: Option) -> str:
    marks = (start, option.preemption and "preemptible", option.other_cpus and f"on {option.other_cpus}")
    return ", ".join(filter(None, marks))


def why_it_fits(option: Option, need: Need) -> str:
    if len(option.cards) > 1:
        who, names = "each task" if option.sweep else "you", [card.name for card in option.cards]
        return f"Slurm gives {who} whichever of these is free: {series(names, 'or')}."
    has, needed = gb(option.card.vram_mib), option.vram_gb or need.vram_gb
    if option.strategy:
        split = f"Split the work: {option.strategy}."
        return f"{split} Each card has {has} of GPU memory, and needs up to {needed:g} GB."
    return f"It has {has} of GPU memory" + (f", and your job needs {needed:g} GB." if needed else ".")


def why_it_waits(option: Option) -> str:
    why, wait = option.start.why_wait, option.wait
    return " ".join(filter(None, (why and why.message, wait and wait.in_words())))


def new_size(option: Option, need: Need, after: Option | None) -> str:
    """What the option asks for, unless the same was already said of the option before it."""
    asks = _what_it_asks_for(option, need)
    return "" if after and after is not option and asks == _what_it_asks_for(after, need) else asks


def _what_it_asks_for(option: Option, need: Need) -> str:
    size = option.size
    nodes = f"{size.nodes} nodes, each with " if size.nodes > 1 else ""
    ram = f"{gb(size.mem_mib)} of system RAM" if size.mem_mib else "the usual system RAM"
    time = f"for {duration(size.minutes)}" if size.is_timed else "with no time limit"
    blanks = {"the CPUs": need.cpus, "the RAM": need.mem_gb, "the time": need.minutes}
    chosen = [name for name, given in blanks.items() if not given]
    said = f"This asks for {nodes}{plural(size.gpus, 'GPU')}, {plural(size.cpus, 'CPU')} and {ram}, {time}."
    return f"{said} The portal chose {series(chosen)} for you." if chosen else said


def new_notes(option: Option, work: Work, after: Option | None) -> list[str]:
    """The option's notes, but for those that were already said of the option before it."""
    said = set(_notes(after, work)) if after and after is not option else set()
    return [note for note in _notes(option, work) if note not in said]


def _notes(option: Option, work: Work) -> Iterator[str]:
    yield from notes_on(option, work)
    if option.start.now and option.start.longest_minutes_now:
        yield starts_now_within(option.start.longest_minutes_now)
    if option.wait:
        yield option.wait.basis


def bare_time(minutes: int) -> str:
    return f"Slurm reads that time as {duration(minutes)}. If you meant hours, write 4h or 4:00:00."


def memory_needed(estimate: Estimate) -> str:
    return (
        f"Your job will use about {estimate.likely_gb:g} GB of GPU memory, "
        f"probably between {estimate.low_gb:g} and {estimate.high_gb:g} GB."
    )


def place_in_queue(found: Explanation) -> str:
    place = found.place
    return (
        f"Number {place.number} among the jobs that want the same nodes. {place.why_behind}".strip()
        if place
        else ""
    )


def sooner_title(found: Explanation) -> str:
    return "A request that can run" if found.never_starts else "A request that starts sooner"


def sooner_offer(found: Explanation) -> str:
    changes = re.sub(r"--\S*[^\s,]", r"`\g<0>`", found.changes)
    return (
        f"{found.sooner_message} Cancel the job, and submit it again with {changes}. "
        "Keep the rest as it was. If the card changes, check that your software runs on it."
    )


class Comparison(NamedTuple):
    """The options that do not lead, side by side. A column with nothing in it is left out."""

    headings: list[str]
    rows: list[tuple[Option, list[str]]]


def compare(advice: Advice) -> Comparison:
    lead, options = advice.lead, advice.others
    speed = f"Speed (the {lead.card.name} is 1)" if lead else ""
    columns: dict[str, Sequence[str]] = {
        "Card": [name_of(option) for option in options],
        "Start": [_start(option) for option in options],
        speed: [_speed(option, lead) for option in options],
        "Cost": [_cost(option) for option in options],
    }
    kept = {heading: cells for heading, cells in columns.items() if any(cells)}
    rows = [
        (option, [cells[at] or "unknown" for cells in kept.values()]) for at, option in enumerate(options)
    ]
    return Comparison(list(kept), rows)


def _start(option: Option) -> str:
    return (
        _with_marks(f"starts in about {roughly(option.wait.seconds)}", option)
        if option.wait
        else verdict_on(option)
    )


def _cost(option: Option) -> str:
    cost = option.cost
    return cost.unit.in_words(cost.total) if cost and cost.total is not None else ""


def _speed(option: Option, lead: Option | None) -> str:
    if not (option.speed and lead and lead.speed):
        return ""
    return f"about {rough_ratio(option.speed / lead.speed)}"
