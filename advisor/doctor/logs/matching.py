"""Which rules a log meets, and which of them tells the root cause."""

from dataclasses import dataclass
from typing import get_args

from advisor.doctor.finding import Finding
from advisor.doctor.logs.log import Line, Log
from advisor.doctor.logs.rules import Kind, Rule, all_rules

_QUOTED = 3
_NO_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)


@dataclass(frozen=True, slots=True)
class Match:
    rule: Rule
    lines: tuple[Line, ...]


def ranked_matches(log: Log, asked_for_gpu: bool | None) -> list[Match]:
    """Strongest kind first and, within a kind, earliest first: later errors follow from earlier ones."""
    met = [m for rule in all_rules() if (m := _match(rule, log, asked_for_gpu))]
    harmless = {line.start for m in met if m.rule.kind == "noise" for line in m.lines}
    matches = [m if m.rule.kind == "noise" else _without(m, harmless) for m in met]
    matches = [m for m in matches if m.lines]
    if any(m.rule.kind == "bug" for m in matches):
        # The program outlived the warnings, and its crash accounts for the symptoms.
        matches = [m for m in matches if m.rule.kind not in ("warning", "symptom")]
    return _drop_repeats(sorted(matches, key=_rank))


def as_finding(match: Match, log: Log) -> Finding:
    # Each rank repeats an error with its own numbers; one copy is enough.
    distinct: dict[bytes, Line] = {}
    for line in match.lines:
        distinct.setdefault(line.words.translate(_NO_DIGITS), line)
    evidence = tuple(log.evidence(line.hit) for line in list(distinct.values())[:_QUOTED])
    rule = match.rule
    return Finding(rule.name, rule.cause, rule.message, rule.next_step, evidence, rule.confidence)


def _match(rule: Rule, log: Log, asked_for_gpu: bool | None) -> Match | None:
    if rule.only_without_gpu and asked_for_gpu is not False:
        return None
    lines = log.lines(rule.phrases)
    if not lines or (rule.needs and not log.has(rule.needs)) or log.has(rule.not_with):
        return None
    return Match(rule, tuple(lines))


def _without(match: Match, starts: set[int]) -> Match:
    return Match(match.rule, tuple(line for line in match.lines if line.start not in starts))


def _rank(match: Match) -> tuple[int, int, bool]:
    # On one line, a rule that needed more of the log knows more.
    rule = match.rule
    return get_args(Kind).index(rule.kind), match.lines[0].start, not (rule.needs or rule.only_without_gpu)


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
