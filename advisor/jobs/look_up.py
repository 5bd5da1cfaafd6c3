"""One look-up for a pending, running or ended job, and who may see what of it."""

import time
from dataclasses import dataclass, replace

from django.http import Http404

from advisor.engine.need import Need
from advisor.jobs.ended import Review, ending_of, review
from advisor.jobs.pending import Explanation, explain, find_job
from advisor.jobs.running import UseSoFar, use_so_far
from advisor.jobs.stored import checked_id, find_record, find_usage
from advisor.jobs.users import may_see_names, owner_in_slurm
from advisor.models.site_notes import site_notes
from inventory.clusters.now import ClusterNow
from inventory.clusters.viewer import Viewer
from inventory.collecting.demo.usage import made_up_usage
from inventory.jobs.models import JobRecord
from inventory.slurm.snapshot import Job
from inventory.state.cluster import ClusterState
from inventory.wording import last_read

_RUNS_AGAIN = ("requeued", "resized")

_ONLY_FOR_ITS_OWNER = (
    "An ended job is shown only to its owner, so sign in. In the terminal, `gpus jobs` tells you how."
)


@dataclass(frozen=True, slots=True)
class Queued:
    explanation: Explanation
    user: str | None
    """The user and the name are shown only to the job's owner and to admins."""
    name: str | None
    use: UseSoFar | None = None
    """What a running job has used of its GPUs, which is as private as its name."""


def look_up(cluster: ClusterNow, job_id: str, viewer: Viewer) -> Queued | Review:
    """Raise Http404 in the same words whether an ended job is another user's or unknown."""
    checked_id(job_id)
    state, record = cluster.state, find_record(cluster, viewer, job_id)
    job = find_job(state, job_id) if state else None
    private = state is not None and "jobs" in state.config.private_data
    # A collector with an operator's rights sees jobs that Slurm would hide from this viewer.
    if state and job and (not private or may_see_names(viewer, job.user)) and not _has_ended(job, record):
        return _queued(cluster, state, job, viewer, record)
    if record := record or ended_job(cluster, job_id, viewer):
        return review(cluster, record, viewer)
    sign_in = "" if viewer.is_authenticated else f" {_ONLY_FOR_ITS_OWNER}"
    if private:
        raise Http404(
            f"Slurm hides jobs from other users here (PrivateData). `squeue -j {job_id}` shows its reason, "
            f"and `sacct -j {job_id}` how it ended.{sign_in}"
        )
    if not state or not state.queue.visible:
        unrecorded = sign_in or f" Job {job_id} is not among your recorded jobs."
        raise Http404(f"The portal does not see this cluster's queue.{unrecorded}")
    ended = "it has ended," if sign_in else "it has ended and is not among your recorded jobs,"
    raise Http404(
        f"Job {job_id} was not in the queue when the portal last read it. "
        f"Either {ended} it asks for no GPU, or you have only just submitted it (try again in a minute)."
        f"{sign_in}"
    )


def ended_job(cluster: ClusterNow, job_id: str, viewer: Viewer) -> JobRecord | None:
    """Slurm's record or, where the site keeps none, what an agent saw."""
    if record := find_record(cluster, viewer, job_id):
        return record
    usage = find_usage(cluster, viewer, job_id)
    return JobRecord.of_usage(usage) if usage else None


def no_record(job_id: str, viewer: Viewer) -> str:
    if not viewer.is_authenticated:
        return f"The portal does not know who you are, so it cannot show Slurm's record of job {job_id}."
    return (
        f"The portal has no record of an ended job {job_id} of yours. It records only jobs that had a GPU, "
        "about a minute after they end."
    )


def _has_ended(job: Job, record: JobRecord | None) -> bool:
    """The record can be newer than the reading of the queue."""
    if record is None or record.job_id != str(job.id) or record.ending in _RUNS_AGAIN:
        return False
    return not job.pending and record.started == job.start


def _queued(
    cluster: ClusterNow, state: ClusterState, job: Job, viewer: Viewer, last: JobRecord | None
) -> Queued:
    named = may_see_names(viewer, job.user)
    need = site_notes(cluster).steered(Need(user=owner_in_slurm(cluster, viewer, job.user)))
    explanation = explain(state, job, need, cluster.now_if_fresh)
    hidden = {"usage", "accounts", "users"}.intersection(state.config.private_data)
    # The offer's --account may name the owner, and a limit's figures are their account's business.
    if not named and (job.account == job.user or hidden):
        place = explanation.place and explanation.place._replace(why_behind="")
        explanation = Explanation(job, explanation.message, place=place)
    more = [explanation.detail]
    if last and last.user == job.user and (ending := ending_of(last)):
        more.append(
            f"{'Its last run' if last.job_id == str(job.id) else f'Job {last.shown_id}'} {ending.words}."
        )
    explanation = replace(explanation, detail=" ".join(filter(None, more)))
    if failure := state.failed_calls.get("jobs"):
        age = last_read(failure.last_answered, time.time())
        explanation = replace(explanation, message=f"{explanation.message} The queue was {age}.")
    use = None
    if not job.pending and (named or cluster.is_demo):
        usage = made_up_usage(job) if cluster.is_demo else find_usage(cluster, viewer, str(job.id))
        use = use_so_far(cluster, job, usage, time.time())
    return Queued(explanation, job.user if named else None, job.name if named else None, use)
