"""Gives pasted `scontrol show job` or `squeue` output the answer that the job's id would get."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from django.http import Http404

from advisor.doctor import logs
from advisor.doctor.finding import CAUSES, Evidence, Finding
from advisor.engine.need import Need
from advisor.jobs.case import Remedy
from advisor.jobs.diagnosis import Diagnosis, diagnose
from advisor.jobs.ended import review
from advisor.jobs.look_up import Queued, ended_job, look_up
from advisor.jobs.pending import Explanation, explain
from advisor.jobs.pending_reasons import cause_of, in_plain_words
from advisor.jobs.users import slurm_user
from inventory.clusters.now import ClusterNow
from inventory.clusters.viewer import Viewer
from inventory.slurm.ended import END_STATES
from inventory.slurm.errors import SlurmError, excerpt
from inventory.slurm.job_shape import JOB_ID
from inventory.slurm.snapshot import Job
from inventory.slurm.text.jobs import parse_jobs

_LONGEST_LISTING = 100_000
_RECORD = re.compile(r"\bJobId=([0-9]{1,10})\b.{0,1000}?\b(JobState=([A-Z_]+) +Reason=(\S*))", re.DOTALL)
_ROW = re.compile(
    rf"^[ \t>]*+(?P<id>{JOB_ID.pattern})[ \t].{{0,200}}?[ \t](?:PD|PENDING)[ \t]"
    r".{0,200}?\((?P<reason>[^()\n]{1,200})",
    re.MULTILINE,
)


class _Listed(NamedTuple):
    id: str
    state: str
    reason: str
    evidence: Evidence


def diagnose_pasted(
    cluster: ClusterNow, viewer: Viewer, log: str, script: str, vram_gb: float | None
) -> Diagnosis:
    listing = logs.clean(log) if len(log) <= _LONGEST_LISTING else ""
    listed = _first_at_fault(listing)
    if listed and listed.state in END_STATES and viewer.is_authenticated:
        record = ended_job(cluster, listed.id, viewer)
        if record and record.state == listed.state:  # Another cluster may have a job with the same id.
            return review(cluster, record, viewer, log, script).diagnosis
    found = diagnose(cluster, log, script, vram_gb, slurm_user(cluster, viewer))
    if not listed or listed.state != "PENDING":
        return found
    return _with_explanation(found, listed, _explanation(cluster, viewer, listed, listing))


def _first_at_fault(text: str) -> _Listed | None:
    """Of several jobs, the one that is in trouble is the one that the user asks about."""

    def evidence(position: int) -> Evidence:
        line = text[text.rfind("\n", 0, position) + 1 :][:400].partition("\n")[0]
        return Evidence("log", text.count("\n", 0, position) + 1, excerpt(line, 300))

    jobs = [(each[1], each[3], each[4], each.start(2)) for each in _RECORD.finditer(text)]
    jobs += [(each["id"], "PENDING", each["reason"], each.start("id")) for each in _ROW.finditer(text)]
    if not jobs:
        return None
    job_id, state, reason, position = max(jobs, key=lambda job: (bool(cause_of(job[2])), job[1] == "PENDING"))
    reason = "" if reason == "None" else reason.rstrip(",").replace(" ", "_")
    return _Listed(job_id, state, reason, evidence(position))


def _explanation(cluster: ClusterNow, viewer: Viewer, listed: _Listed, log: str) -> Explanation:
    """Go by the queue if the job is still in it, or else by as much as was pasted."""
    number = int(re.split(r"\D", listed.id)[0])
    with suppress(Http404):
        known = look_up(cluster, listed.id, viewer)
        job = known.explanation.job if isinstance(known, Queued) else None
        if (
            isinstance(known, Queued)
            and job
            and job.pending
            and cause_of(job.reason) == cause_of(listed.reason)
        ):
            return known.explanation
    with suppress(SlurmError):
        for job in parse_jobs(log[max(log.find(f"JobId={number}"), 0) :], datetime.now().astimezone())[:1]:
            if cluster.state and job.gpus and set(job.partitions) <= set(cluster.state.partitions):
                return explain(
                    cluster.state, job, Need(user=slurm_user(cluster, viewer)), cluster.now_if_fresh
                )
    return Explanation(Job(number, pending=True), in_plain_words(listed.reason, listed.id))


def _with_explanation(found: Diagnosis, listed: _Listed, explanation: Explanation) -> Diagnosis:
    cause = cause_of(listed.reason) or ("request-unsatisfiable" if explanation.never_starts else None)
    if cause != "held":
        cause = found.cause or cause
    message = f"Job {listed.id} is waiting. {explanation.message} {explanation.detail}".strip()
    remedy, then = found.remedy, ""
    if explanation.sooner and explanation.need:
        then = f"Cancel the job, and submit it again with `{explanation.changes}`."
        remedy = remedy or Remedy(explanation.sooner_message, explanation.need, explanation.sooner)
    own = Finding("pending-job", cause, message, then, (listed.evidence,))
    # The log's rules also know a listing's line, and would say again that the job is waiting.
    harmless = [
        each
        for each in found.findings
        if logs.is_harmless(each) and all(quote.line != listed.evidence.line for quote in each.evidence)
    ]
    others = (each for each in found.findings if each.cause or (cause is None and each in harmless))
    findings = (own, *(each for each in others if cause != "held" or each.cause != "held"))
    summary = CAUSES[cause] if cause else "Your job is waiting in the queue"
    return replace(
        found, cause=cause, summary=summary, findings=findings, remedy=remedy, collect=[], ticket=None
    )
