"""A ticket for the site's staff, for when the doctor cannot tell or the fault is theirs to mend."""

from collections.abc import Sequence

from advisor.doctor.finding import CAUSES, Finding
from advisor.doctor.logs import LogFacts
from inventory.slurm.errors import excerpt

_LAST_LINES = 15


def what_to_collect(facts: LogFacts) -> list[str]:
    return [
        f"sacct -j {facts.job_id or 'JOBID'} --format=JobID,State,ExitCode,Elapsed,MaxRSS,NodeList",
        "nvidia-smi, run inside the job",
        "module list, and the versions of your framework and CUDA",
        "the batch script, and the whole log",
    ]


def draft_ticket(cluster: str, facts: LogFacts, findings: Sequence[Finding], log: str) -> str:
    found = next((finding for finding in findings if finding.cause), None)
    job = f"Job {facts.job_id}" if facts.job_id else "A GPU job"
    if found and found.evidence:
        quoted = [each.text for each in found.evidence]
    else:
        quoted = [excerpt(line, 200) for line in log[-8000:].splitlines() if line.strip()][-_LAST_LINES:]
    details = {"Cluster": cluster, "Job id": facts.job_id, "Node": facts.node, "Card": facts.card_name}
    return "\n".join(
        [
            f"Subject: {job} failed" + (f": {CAUSES[found.cause].lower()}" if found and found.cause else ""),
            "",
            *(f"{name}: {value or '(fill in)'}" for name, value in details.items()),
            "Did it work before, and what has changed since? (fill in)",
            "",
            "From the log:",
            *(f"    {line}" for line in quoted),
            "",
            "Attached: the batch script, the whole log, and the output of sacct.",
            "",
        ]
    )
