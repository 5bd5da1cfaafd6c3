"""Finds the site's known issues in a log and a script."""

from collections.abc import Iterable, Iterator

from advisor.doctor.finding import Evidence, Finding
from advisor.doctor.logs import LogReading
from advisor.engine.known_issues import KnownIssue
from advisor.workloads.software import canonical_name
from inventory.state.curated import CardFacts

Module = tuple[str, str, Evidence]


def issue_findings(
    issues: Iterable[KnownIssue], log: LogReading, modules: tuple[Module, ...], cards: tuple[CardFacts, ...]
) -> Iterator[Finding]:
    """`cards` are those that the job may have run on."""
    for issue in issues:
        on_node = not issue.nodes or log.facts.node in issue.nodes
        on_card = not issue.cards or any(map(issue.on_card, cards))
        ran_elsewhere = (log.facts.node and not on_node) or (cards and not on_card)
        in_script = [line for name, version, line in modules if issue.affects(canonical_name(name), version)]
        if not ran_elsewhere and (finding := _finding(issue, log, in_script[:1], on_node and on_card)):
            yield finding


def _finding(issue: KnownIssue, log: LogReading, in_script: list[Evidence], placed: bool) -> Finding | None:
    """An issue is the cause only if the log shows it. `placed` says that the job ran where it occurs."""
    in_log, other_version = _software_in(log, issue)
    phrase = log.line_with(issue.log_phrase) if issue.log_phrase else None
    named = bool(in_log) if issue.software else bool(issue.nodes or issue.cards)
    failure = next((finding for finding in log.findings if finding.cause), None)
    mistaken = failure if failure and failure.cause == issue.explains else None
    shown = (*in_log, *in_script, *filter(None, [phrase]))
    text = (f"{issue.title.rstrip('.')}. {issue.symptom}", issue.workaround)
    if (phrase and not other_version) or (mistaken and named and placed):
        return Finding(
            "known-issue", "known-issue", *text, shown + (mistaken.evidence if mistaken else ()), "likely"
        )
    return Finding("known-issue", None, *text, shown, "possible") if placed and (named or in_script) else None


def _software_in(log: LogReading, issue: KnownIssue) -> tuple[list[Evidence], bool]:
    """The first line that names the affected software, and whether only other versions are named."""
    mentions = (*log.mentions(issue.software), *log.facts.software) if issue.software else ()
    lines = [each.evidence for each in mentions if issue.affects(each.name, each.version)][:1]
    return lines, not lines and any(each.name == issue.software and each.version for each in mentions)
