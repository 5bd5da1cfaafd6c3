"""The whole reading of a log: clean it, scan it once, rank what matched, and weigh the figures."""

from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache

from advisor.doctor.finding import Evidence, Finding
from advisor.doctor.logs import allocator, deadline, facts, toolkits
from advisor.doctor.logs.facts import LogFacts
from advisor.doctor.logs.log import Log, index_log
from advisor.doctor.logs.matching import (
    IGNORED_EXCEPTION,
    Match,
    as_finding,
    demanded_capability,
    progress_phrases,
    ranked_matches,
)
from advisor.doctor.logs.rules import all_rules
from advisor.doctor.logs.scanner import Scanner, build_scanner
from advisor.doctor.logs.software import Mention, mentions_of
from advisor.doctor.logs.text import MAX_LOG_BYTES, LogTooLarge, clean, unwrap

_MOST_FINDINGS = 8
_LONGEST_PASTE = 200_000
"""Only text copied from a terminal is wrapped, and a second pass over a large file would double its time."""


@dataclass(frozen=True, slots=True)
class LogReading:
    findings: tuple[Finding, ...]
    """The likeliest comes first, and those with a cause come before those without."""
    facts: LogFacts
    _log: Log = field(repr=False, compare=False)

    def line_with(self, phrase: str) -> Evidence | None:
        """The first line that holds these very characters, in any case."""
        wanted = phrase.strip()
        if wanted.isascii():
            position = self._log.lower.find(wanted.lower().encode())
        else:
            # The dotted capital I is the one letter that lower() lengthens, which would shift offsets.
            text, wanted = (s.replace("\u0130", "i").lower() for s in (self._log.text, wanted))
            position = text.find(wanted)
        return self._log.evidence(position) if wanted and position >= 0 else None

    def mentions(self, name: str) -> tuple[Mention, ...]:
        """The versions that the log gives for any software."""
        return mentions_of(name, self._log)


def read_log(
    text: str, *, asked_for_gpu: bool | None = None, time_limit: timedelta | None = None
) -> LogReading:
    """The keywords come from the job's script, if there is one. They settle lines that have two readings."""
    if len(text) > MAX_LOG_BYTES:
        raise LogTooLarge
    log, matches = _best_matches(clean(text), asked_for_gpu)
    known = facts.read_facts(log, demanded_capability(matches, log))
    findings = [as_finding(match, log) for match in matches[:_MOST_FINDINGS]]
    findings = toolkits.weigh(findings, known, log)
    findings = allocator.weigh(findings, known)
    findings = deadline.weigh(findings, log, time_limit)
    return LogReading(tuple(findings), known, log)


def is_unclear(finding: Finding) -> bool:
    """It shows that the program failed, but not why."""
    kinds = ("unclear", "bug") if finding.confidence == "possible" else ("unclear",)
    return any(rule.name == finding.rule and rule.kind in kinds for rule in all_rules())


def is_harmless(finding: Finding) -> bool:
    return any(rule.name == finding.rule and rule.kind == "noise" for rule in all_rules())


def _best_matches(text: str, asked_for_gpu: bool | None) -> tuple[Log, list[Match]]:
    log = index_log(text, _scanner())
    matches = ranked_matches(log, asked_for_gpu)
    if len(text) <= _LONGEST_PASTE and not _is_firm(matches) and (joined := unwrap(text)) != text:
        joined_log = index_log(joined, _scanner())
        # A line that was whole already has been weighed; joining would only swallow what follows it.
        if _is_firm(met := ranked_matches(joined_log, asked_for_gpu)) and not log.has(met[0].rule.phrases):
            return joined_log, met
    return log, matches


def _is_firm(matches: list[Match]) -> bool:
    return bool(matches) and matches[0].rule.kind in ("root", "error")


@cache
def _scanner() -> Scanner:
    phrases = [p for rule in all_rules() for p in (*rule.phrases, *rule.needs, *rule.not_with)]
    phrases += (*facts.PHRASES, *toolkits.PHRASES, *deadline.PHRASES, *progress_phrases(), IGNORED_EXCEPTION)
    return build_scanner(trigger for phrase in phrases for trigger in phrase.triggers)
