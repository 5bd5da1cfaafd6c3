"""A log and a script in; the cause, the findings and a corrected request out. Nothing is kept."""

import difflib
from dataclasses import dataclass

from advisor.doctor import scripts
from advisor.doctor.finding import Finding
from advisor.doctor.scripts.reading import parse_script
from advisor.doctor.ticket import draft_ticket, what_to_collect
from advisor.engine.need import Need
from advisor.jobs.case import Case, Recorded, Remedy, firm
from advisor.scheduler.accounts import SlurmUser
from inventory.clusters.now import ClusterNow

MAX_DIFF_LINES = 2000
"""Past this the corrected script comes without a diff, whose cost can grow with the square."""
_OVERRIDDEN = (
    " You submitted the job with options that were not in its script. The corrected script includes them, "
    "so run sbatch without extra options."
)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    cause: str | None
    summary: str
    findings: tuple[Finding, ...]
    remedy: Remedy | None
    corrected_script: str | None
    diff: str | None
    remaining: list[str]
    """What would still stop the corrected script."""
    collect: list[str]
    ticket: str | None
    outlook: list[str]
    """When a sound script would start, and what it would cost."""
    alternative: str = ""


def diagnose(
    cluster: ClusterNow,
    log_text: str,
    script_text: str,
    vram_gb: float | None,
    user: SlurmUser | None,
    recorded: Recorded | None = None,
) -> Diagnosis:
    case = Case(cluster, log_text, script_text, Need(vram_gb, user=user), recorded)
    correction, need = case.correction()
    message, evaluation = correction.message, correction.evaluation
    text = case.meant.text if case.meant else script_text
    if case.meant and case.request and evaluation:
        text = scripts.asking_for(case.meant, evaluation.request, correction.steps)
        message += _OVERRIDDEN if case.request != case.written else ""
    corrected = text if case.script and text != script_text else None
    return Diagnosis(
        cause=case.cause,
        summary=case.summary(),
        findings=case.findings(),
        remedy=case.remedy(message, evaluation, need) if message else None,
        corrected_script=corrected,
        diff=_diff(script_text, corrected) if corrected else None,
        remaining=[each.message for each in firm(case.check(parse_script(corrected)))] if corrected else [],
        collect=what_to_collect(case.facts) if case.has_log and not (case.cause or recorded) else [],
        ticket=draft_ticket(cluster.label, case.facts, case.from_log, log_text) if case.needs_staff else None,
        outlook=[] if message else case.outlook(),
        alternative=correction.alternative,
    )


def _diff(before: str, after: str) -> str | None:
    old, new = before.splitlines(), after.splitlines()
    if len(old) > MAX_DIFF_LINES:
        return None
    lines = list(difflib.unified_diff(old, new, "before", "after", lineterm="", n=2))
    return "\n".join([*lines, ""]) if lines else None
