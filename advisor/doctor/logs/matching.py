"""Which rules a log meets, and which of them tells the root cause."""

import re
from dataclasses import dataclass
from functools import cache
from typing import get_args

from advisor.doctor.finding import Finding
from advisor.doctor.logs.log import Log, LogLine
from advisor.doctor.logs.phrases import Phrase
from advisor.doctor.logs.quotes import fill, quote
from advisor.doctor.logs.rules import Kind, Rule, all_rules, groups

IGNORED_EXCEPTION = Phrase("exception ignored in")

_QUOTED = 3
_NORMAL_END = 3  # as many lines of progress
_FEW_LINES = 600
_PROGRESS = ("@finished", "epoch|step|iter|iteration|loss & loss #|epoch # #|it s|s it")
_EXCEPTION = re.compile(r"[a-z](?:Error|Exception)\b|what\(\)")
_SLURM_SAID = re.compile(rb" (?:sbatch|srun|salloc) ")
_NO_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)


@dataclass(frozen=True, slots=True)
class Match:
    rule: Rule
    lines: tuple[LogLine, ...]


def ranked_matches(log: Log, asked_for_gpu: bool | None) -> list[Match]:
    """Put the strongest kind first, and then the earliest, since later errors follow from earlier ones."""
    met = [m for rule in all_rules() if (m := _match(rule, log, asked_for_gpu))]
    harmless = {line.start for m in met if m.rule.kind == "noise" for line in m.lines}
    matches = [m if m.rule.kind == "noise" else _without(m, harmless) for m in met]
    matches = _without_slurms_summing_up([m for m in matches if m.lines])
    if (crash := _first_crash(matches, log)) is not None:
        matches = [m for m in matches if not _accounted_for(m, crash)]
    matches = [m for m in matches if not any(_refines(other, m) for other in matches)]
    return _drop_repeats(sorted(matches, key=_rank))


def _refines(exact: Match, broad: Match) -> bool:
    """A broad rule lists the usual causes, which would only distract once a rule has found the one."""
    if not broad.rule.broad or exact.rule.broad or _strength(exact) > _strength(broad):
        return False
    same_line = not {line.start for line in exact.lines}.isdisjoint(line.start for line in broad.lines)
    return same_line or (exact.rule.cause is not None and exact.rule.cause == broad.rule.cause)


def demanded_capability(matches: list[Match], log: Log) -> str:
    """The log's own figure overrules the rule's, since a program may ask for more than its format needs."""
    about_the_card = (m for m in matches if m.rule.cause in ("precision-unsupported", "arch-unsupported"))
    figures = (quote("capability", m.lines, log) or m.rule.min_capability for m in about_the_card)
    return next(filter(None, figures), "")


def _without_slurms_summing_up(matches: list[Match]) -> list[Match]:
    """Slurm follows a specific reason with a general message, which adds nothing."""
    specific = (line for m in matches if m.rule.cause and not m.rule.general for line in m.lines)
    reasons = [line.start for line in specific if _SLURM_SAID.search(line.words)]
    return [m for m in matches if not (m.rule.general and _follows(m.lines[0].start, reasons))]


def as_finding(match: Match, log: Log) -> Finding:
    # Each rank repeats an error with its own numbers; one copy is enough.
    distinct: dict[bytes, LogLine] = {}
    for line in match.lines:
        distinct.setdefault(line.words.translate(_NO_DIGITS), line)
    quoted = [log.evidence(line.hit) for line in list(distinct.values())[:_QUOTED]]
    evidence = tuple({item.line: item for item in quoted}.values())  # a huge line is read in pieces
    rule = match.rule
    message, next_step = (fill(text, match.lines, log) for text in (rule.message, rule.next_step))
    return Finding(rule.name, rule.cause, message, next_step, evidence, rule.confidence)


def _match(rule: Rule, log: Log, asked_for_gpu: bool | None) -> Match | None:
    if rule.only_without_gpu and asked_for_gpu is not False:
        return None
    lines = log.lines(rule.phrases)
    if not lines or (rule.needs and not log.has(rule.needs)) or log.has(rule.not_with):
        return None
    if rule.survivable and _signs_of_life(log, lines[-1]) >= rule.survivable:
        return None
    return Match(rule, tuple(lines))


def _first_crash(matches: list[Match], log: Log) -> int | None:
    """Where the first bug shows. Exceptions that Python says it ignored, as it shuts down, do not count."""
    ignored = [line.start for line in log.lines([IGNORED_EXCEPTION])]
    starts = (line.start for m in matches if m.rule.kind == "bug" for line in m.lines)
    return min((s for s in starts if not _follows(s, ignored)), default=None)


def _follows(start: int, others: list[int]) -> bool:
    return any(0 <= start - other <= _FEW_LINES for other in others)


def _accounted_for(match: Match, crash: int) -> bool:
    """A crash makes warnings and symptoms irrelevant, unless a `final` one came first and caused it."""
    came_first = match.rule.final and match.lines[0].start < crash
    return match.rule.kind in ("warning", "symptom") and not came_first


def _signs_of_life(log: Log, last: LogLine) -> int:
    # Buffered output often lands after a traceback, so progress says nothing about an exception.
    if _EXCEPTION.search(last.text):
        return 0
    ends, steps = (sum(line.start > last.start for line in log.lines([p])) for p in progress_phrases())
    return steps + _NORMAL_END * bool(ends)


@cache
def progress_phrases() -> tuple[Phrase, ...]:
    return tuple(Phrase(source, groups()) for source in _PROGRESS)


def _without(match: Match, starts: set[int]) -> Match:
    return Match(match.rule, tuple(line for line in match.lines if line.start not in starts))


def _strength(match: Match) -> int:
    return get_args(Kind).index(match.rule.kind)


def _rank(match: Match) -> tuple[int, int, bool, bool]:
    # On one line, a rule that needed more of the log knows more.
    rule = match.rule
    informed = bool(rule.needs) or rule.only_without_gpu
    return _strength(match), match.lines[0].start, not informed, rule.confidence != "certain"


def _drop_repeats(ranked: list[Match]) -> list[Match]:
    """A line is explained once, and vague matches go when something better is known."""
    kept: list[Match] = []
    explained: set[int] = set()
    for match in ranked:
        starts = {line.start for line in match.lines}
        vague = match.rule.kind in ("symptom", "unclear")
        if not starts <= explained and not (vague and kept):
            kept.append(match)
        explained |= starts
    return kept
