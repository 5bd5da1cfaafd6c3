"""Finds stored jobs, and decides who may see them: their owner, and admins."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from django.db.models import Case, Count, F, FloatField, Max, Q, QuerySet, When
from django.db.models.functions import Cast
from django.http import Http404

from advisor.jobs.rightsizing import Use
from advisor.jobs.users import may_see_names
from inventory.clusters.now import ClusterNow
from inventory.clusters.viewer import Viewer
from inventory.history.periods import DAY
from inventory.jobs.models import JobRecord
from inventory.measurements.models import GpuJob, JobUsage
from inventory.slurm.errors import excerpt
from inventory.slurm.job_shape import JOB_ID

ALIKE_DAYS = 30
BRIEF_SECONDS = 300
"""Slurm samples a job every 30 s, so a shorter run says little of its RAM and CPUs."""
_NO_FAILURE = ("completed", "cancelled", "requeued", "resized")
Stored = TypeVar("Stored", bound=GpuJob)


class Runs(NamedTuple):
    number: int
    use: Use


def checked_id(job_id: str) -> re.Match[str]:
    if match := JOB_ID.fullmatch(job_id):
        return match
    raise Http404(f'"{excerpt(job_id, 40)}" is not a job id such as 4107 or 4107_3.')


def must_sign_in(cluster: ClusterNow, viewer: Viewer) -> bool:
    return not viewer.is_authenticated and not cluster.is_demo


def visible(
    kind: type[Stored], cluster: ClusterNow, viewer: Viewer, owner: str | None = None
) -> QuerySet[Stored]:
    """With no owner, all that the viewer may see; with a blank one, their own. The demo's are open to all."""
    jobs = kind._default_manager.filter(cluster=cluster.id)
    if cluster.is_demo or (owner is None and viewer.is_staff):
        return jobs
    owner = owner or viewer.get_username()
    return jobs.filter(user=owner) if owner.isprintable() and may_see_names(viewer, owner) else jobs.none()


def find_usage(cluster: ClusterNow, viewer: Viewer, job_id: str) -> JobUsage | None:
    jobs, number = visible(JobUsage, cluster, viewer), checked_id(job_id)[1]
    return (jobs.filter(job_id=job_id) if job_id == number else jobs.filter(array_task=job_id)).first()


def find_record(cluster: ClusterNow, viewer: Viewer, job_id: str) -> JobRecord | None:
    """A job's last run. For an array or a heterogeneous job, a part that failed comes first."""
    number, task, part = checked_id(job_id).groups()
    # The owner stays out of these queries, or the database may go through all of their jobs.
    records = JobRecord.objects.filter(cluster=cluster.id)
    family = records.filter(leader=number)
    if task or part:  # tasks that were cancelled before they started share a record, which has no task
        tried = [family.filter(array_task=job_id), family.filter(array_task="")]
    else:
        failed = family.exclude(ending__in=_NO_FAILURE).order_by("-pk").values_list("job_id", flat=True)
        tried = [records.filter(job_id=each) for each in (*failed[:1], str(int(number)))] + [family]
    found = next(filter(None, (each.order_by("-submitted").first() for each in tried)), None)
    return found if found and (cluster.is_demo or may_see_names(viewer, found.user)) else None


def earlier_runs(record: JobRecord) -> list[JobRecord]:
    """Earlier runs of this job, oldest first. Slurm reuses ids, so a much older record is another job."""
    same = JobRecord.objects.filter(cluster=record.cluster_id, job_id=record.job_id).order_by("submitted")
    since = record.submitted - ALIKE_DAYS * DAY
    return [each for each in same if each.user == record.user and since < each.submitted < record.submitted]


def tasks_ended(record: JobRecord) -> tuple[int, int]:
    """How many tasks of its array completed, and how many did not."""
    family = JobRecord.objects.filter(cluster=record.cluster_id, leader=record.leader).exclude(array_task="")
    counts = family.aggregate(
        ended=Count("job_id", distinct=True), completed=Count("pk", filter=Q(ending="completed"))
    )
    return counts["completed"], counts["ended"] - counts["completed"]


def largest_use(records: Iterable[JobRecord]) -> list[Runs]:
    """For each job, the most that any run of the same name and GPUs used."""
    records = list(records)
    stored = [each for each in records if each.state]
    since = min((each.ended for each in stored), default=0) - ALIKE_DAYS * DAY
    alike = JobRecord.objects.filter(
        cluster__in={each.cluster_id for each in stored},
        user__in={each.user for each in stored},
        name__in={each.name for each in stored},
        ended__gte=since,
        seconds__gt=0,
    )
    long_enough = Q(seconds__gte=BRIEF_SECONDS)
    rows = alike.values_list("user", "name", "gpus", "nodes").annotate(
        runs=Count("pk"),
        peak=Max("peak_mib"),
        ram=Max(Case(When(ending="host-memory", then="memory_mib"), default="ram_mib")),
        busy=Max(Cast("cpu_seconds", FloatField()) / F("seconds") / F("nodes"), filter=long_enough),
        longest=Max("seconds"),
        jobs=Count("job_id", distinct=True),
    )
    by_kind = {tuple(row[:4]): row[4:] for row in rows}
    found = []
    for each in records:
        alone = (1, each.peak_mib, None, None, None, 1)
        runs, peak, ram, busy, longest, jobs = by_kind.get(
            (each.user, each.name, each.gpus, each.nodes), alone
        )
        sampled = each.seconds >= BRIEF_SECONDS
        use = Use(
            each.card,
            each.vram_mib,
            peak if each.peak_mib else each.peak_mib,
            ram if sampled and each.ram_mib and not each.ram_includes_cache else None,
            busy if sampled and each.cpu_seconds else None,
            # A job that was requeued may have gone on from a checkpoint, so no one run shows its length.
            longest if runs == jobs else None,
        )
        found.append(Runs(runs, use))
    return found
