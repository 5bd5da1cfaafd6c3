"""A log and a script in; the cause, the findings and a corrected request out. Nothing is kept."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from advisor.doctor import logs, scripts
from advisor.doctor.finding import CAUSES, Finding
from advisor.doctor.issue_match import issue_findings
from advisor.doctor.remedy import Remedy, remedy
from advisor.doctor.ticket import draft_ticket, what_to_collect
from advisor.engine.need import Need
from advisor.knowledge import Knowledge, knowledge
from advisor.workloads.software import Software, SoftwareError
from inventory import catalog
from inventory.current import ClusterNow
from inventory.models import Card
from inventory.picture.curated import CardFacts

MAX_DIFF_LINES = 2000
"""Past this the corrected script comes without a diff, whose cost can grow with the square."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    cause: str | None
    summary: str
    findings: tuple[Finding, ...]
    remedy: Remedy | None
    corrected_script: str | None
    diff: str | None
    collect: list[str]
    ticket: str | None


def diagnose(cluster: ClusterNow, log_text: str, script_text: str, vram_gb: float | None = None) -> Diagnosis:
    picture, known = cluster.picture, knowledge(cluster)
    log = logs.read_log(log_text)
    script = scripts.read_script(script_text) if script_text.strip() else None
    checked = scripts.check_script(script, picture, vram_gb) if script else ()
    cards = _card_in(log.facts, cluster) or (
        scripts.reachable_cards(script, picture) if script and picture else ()
    )
    issues = list(issue_findings(known.issues, log, scripts.loaded_modules(script) if script else (), cards))
    from_log = [*(each for each in issues if each.cause), *log.findings]
    # A script may come from another cluster, so beside a log it yields findings but not the cause.
    story = from_log if log_text.strip() else checked
    cause = next((finding.cause for finding in story if finding.cause), None)
    fix = None
    if picture and (script or cause not in ("request-unsatisfiable", "no-gpu-visible")):
        asked = _asked(
            scripts.script_need(script, picture) if script else Need(), cluster, known, log.facts, vram_gb
        )
        # A GPU that the script does ask for is hidden by something else, which no request mends.
        if cause != "no-gpu-visible" or any(finding.cause == cause for finding in checked):
            fix = remedy(cause, log.facts, asked, cards, picture, cluster.now_if_fresh)
    args = fix.option.args if fix and fix.option else ()
    mended = scripts.corrected(script, args, picture) if script else script_text
    changed = mended != script_text
    unexplained = bool(log_text.strip()) and not from_log
    return Diagnosis(
        cause=cause,
        summary=_summary(cause, bool(log_text.strip()), bool(from_log)),
        findings=(*from_log, *checked, *(each for each in issues if not each.cause)),
        remedy=fix,
        corrected_script=mended if changed else None,
        diff=_diff(script_text, mended) if changed else None,
        collect=what_to_collect(log.facts) if log_text.strip() and cause is None else [],
        ticket=draft_ticket(cluster.label, log.facts, from_log, log_text)
        if unexplained or cause == "node-fault"
        else None,
    )


def _summary(cause: str | None, has_log: bool, has_findings: bool) -> str:
    if cause:
        return CAUSES[cause]
    if not has_log:
        return "Nothing in the script should stop the job"
    return "The log shows no fault of the cluster" if has_findings else "The doctor cannot tell from this log"


def _card_in(facts: logs.LogFacts, cluster: ClusterNow) -> tuple[CardFacts, ...]:
    """The card that the log names: this cluster's, if it has one."""
    try:
        entry = catalog.resolve(facts.card_name, facts.gpu_total_mib and facts.gpu_total_mib / 1024)
    except catalog.CatalogError:
        return ()
    here = cluster.picture.cards.get(entry.slug) if cluster.picture else None
    return (here.card if here else Card.unsaved(entry).facts(),)


def _asked(
    need: Need, cluster: ClusterNow, known: Knowledge, facts: logs.LogFacts, vram_gb: float | None
) -> Need:
    """The failed request, with its software, and free to move to any public partition."""
    public = (
        [name for name, each in cluster.picture.partitions.items() if each.public] if cluster.picture else []
    )
    partitions = tuple(dict.fromkeys([*need.partitions, *public])) if need.partitions else ()
    software = _software(known, facts.software)
    return known.steered(replace(need, vram_gb=vram_gb, partitions=partitions, software=software))


def _software(known: Knowledge, mentions: Iterable[logs.Mention]) -> tuple[Software, ...]:
    found: dict[str, Software] = {}
    for mention in mentions:
        if mention.version and mention.name not in found:
            with suppress(SoftwareError):  # a log names much that the tables do not hold
                found[mention.name] = known.read_software(f"{mention.name}=={mention.version}")
    return tuple(found.values())


def _diff(before: str, after: str) -> str | None:
    old, new = before.splitlines(), after.splitlines()
    if len(old) > MAX_DIFF_LINES:
        return None
    lines = list(difflib.unified_diff(old, new, "before", "after", lineterm="", n=2))
    return "\n".join([*lines, ""]) if lines else None
