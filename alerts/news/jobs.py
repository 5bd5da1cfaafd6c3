"""A user's own jobs that failed, will never start or leave their GPUs idle. An array is one event."""

import math
import time
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import CharField, Count, Exists, F, Min, OuterRef, Q
from django.db.models.functions import Cast, Coalesce
from django.urls import reverse
from django.utils import timezone

from advisor.jobs.ended import review
from advisor.jobs.listing import queue_by_user
from advisor.jobs.look_up import Queued, look_up
from advisor.jobs.pending import find_job
from advisor.jobs.rightsizing import IDLE_PERCENT
from advisor.jobs.stored import visible
from advisor.web.text import job_lines, review_lines
from alerts.news.letter import Letter, News, one_line, others
from inventory.clusters.now import ClusterNow
from inventory.history.periods import DAY
from inventory.jobs.models import JobRecord
from inventory.measurements.models import SILENT_AFTER, JobUsage
from inventory.slurm.snapshot import Job
from inventory.wording import gb, roughly, zoned

FAILURES = ("error", "step-failed", "time-limit", "host-memory", "node-fault", "preempted", "deadline")
NEWS_FOR_SECONDS = 2 * DAY
IDLE_AFTER = timedelta(minutes=30)
MOST_REQUESTS = 50
"""How many different waiting requests of one user are evaluated, newest first."""
_RECORD_IS_WHOLE_SECONDS = 300
_ENOUGH_SAMPLES = 10
_LOST_DEPENDENCY = "DependencyNeverSatisfied"


def _named(job_id: object, name: str) -> str:
    return f'{job_id} ("{one_line(name[:60])}")' if name else str(job_id)


def _page(cluster: ClusterNow, job_id: object) -> str:
    return reverse("job-usage", args=[job_id]) + cluster.query


def _and_more(keys: list[str], words: str) -> str:
    """The end of a subject line that is about several jobs."""
    return f", {words} {len(keys) - 1:,} more" if keys[1:] else ""


def _as_of() -> list[str]:
    """The mail may be read, or even sent, much later."""
    return ["", f"The portal wrote this on {zoned(time.time())}. The queue may have changed since then."]


def _own_jobs(cluster: ClusterNow, user: User) -> list[Job]:
    """An old listing of the queue says nothing of the present."""
    state = cluster.state
    if cluster.stale or not state or "jobs" in state.failed_calls:
        return []
    return sorted(queue_by_user(state).get(user.get_username(), []), key=lambda job: -job.id)


def failed(cluster: ClusterNow, user: User, since: datetime) -> News:
    now = time.time()
    rerun = JobRecord.objects.filter(
        cluster=cluster.id, job_id=OuterRef("job_id"), submitted__gt=OuterRef("submitted")
    )
    records = (
        visible(JobRecord, cluster, user, user.get_username())
        .filter(ending__in=FAILURES, ended__gte=math.ceil(max(since.timestamp(), now - NEWS_FOR_SECONDS)))
        .exclude(partition="", ended__gt=now - _RECORD_IS_WHOLE_SECONDS)
        .exclude(Exists(rerun))
    )
    families = records.values_list(Coalesce(Cast("leader", CharField()), "job_id"))
    counts = {pk: (key, count) for key, pk, count in families.annotate(Min("pk"), Count("pk"))}
    first = {
        counts[record.pk][0]: record
        for record in records.filter(pk__in=counts).order_by("ended", "pk")
        if not _runs_again(cluster, record)
    }

    def write(keys: list[str]) -> Letter:
        record = first[keys[0]]
        found, count = review(cluster, record, user), counts[record.pk][1]
        job = _named(record.leader if count > 1 else record.shown_id, record.name)
        lines = [f"Slurm reports a problem with your job {job}.", ""]
        lines += review_lines(found, settings.HELP_CONTACT)
        lines += ["", "To find the cause in its log and get a corrected script, run this on the cluster:"]
        lines += ["", f"  gpus doctor {record.shown_id}{'' if cluster.is_default else f' -M {cluster.name}'}"]
        if "_" in record.array_task:
            lines += ["", "You will get no further message about the tasks of this array."]
        names = {key: _named(each.shown_id, each.name) for key, each in first.items()}
        lines += [*others("These jobs of yours failed too:", keys, names), *_as_of()]
        more = _and_more(keys, "and so did")
        return Letter(f"Your job {job} failed{more}", lines, _page(cluster, record.shown_id))

    return News(first, write)


def _runs_again(cluster: ClusterNow, record: JobRecord) -> bool:
    """Slurm puts a job back in the queue by itself when its node fails or it is preempted."""
    job = cluster.state and find_job(cluster.state, record.job_id)
    return bool(job and (job.pending or job.start != record.started))


def never_starting(cluster: ClusterNow, user: User, since: datetime) -> News:
    verdicts: dict[object, bool] = {}
    stuck: dict[str, Job] = {}
    for job in _own_jobs(cluster, user):
        if not job.pending:
            continue
        alike = (job.request, job.reason, job.in_reservation)
        if alike not in verdicts and len(verdicts) < MOST_REQUESTS:
            found = look_up(cluster, str(job.id), user)
            verdicts[alike] = isinstance(found, Queued) and found.explanation.never_starts
        if verdicts.get(alike) or job.reason == _LOST_DEPENDENCY:
            stuck[str(job.array_id or job.id)] = job

    def write(keys: list[str]) -> Letter:
        job, names = stuck[keys[0]], {key: _named(key, each.name) for key, each in stuck.items()}
        found = look_up(cluster, str(job.id), user)
        lines = [f"Your job {names[keys[0]]} is in the queue, but waiting will not help it.", ""]
        lines += job_lines(found) if isinstance(found, Queued) else ()
        lines += ["", "To take it out of the queue, run:", "", f"  scancel {keys[0]}"]
        lines += [*others("These jobs of yours will never start either:", keys, names), *_as_of()]
        more = _and_more(keys, "nor will")
        return Letter(f"Your job {names[keys[0]]} will never start{more}", lines, _page(cluster, job.id))

    return News(stuck, write)


def idle(cluster: ClusterNow, user: User, since: datetime) -> News:
    running = {str(job.id): job for job in _own_jobs(cluster, user) if not job.pending}
    usages = visible(JobUsage, cluster, user, user.get_username()).filter(
        Q(peak_mib=0) | Q(mean_utilisation__lt=IDLE_PERCENT, utilisation_samples__gte=_ENOUGH_SAMPLES),
        last_seen__gte=timezone.now() - SILENT_AFTER,
        first_seen__lte=F("last_seen") - IDLE_AFTER,
    )
    found = {
        str(running[usage.job_id].array_id or usage.job_id): usage
        for usage in (usages.order_by("pk") if running else ())
        if usage.job_id in running
    }

    def write(keys: list[str]) -> Letter:
        usage, names = found[keys[0]], {key: _named(each.shown_id, each.name) for key, each in found.items()}
        job, gpus = names[keys[0]], "GPU" if usage.gpus == 1 else f"{usage.gpus} GPUs"
        held = roughly((usage.last_seen - usage.first_seen).total_seconds())
        lines = [f"Your job {job} has held its {gpus} for at least {held}.", *_why_idle(usage), ""]
        lines += ["If you no longer need the job, end it so that someone else can use the card:"]
        lines += [
            "",
            f"  scancel {usage.shown_id}",
            "",
            "The portal will not end the job, or tell you again.",
        ]
        lines += others("These jobs of yours leave their GPUs idle too:", keys, names)
        more = _and_more(keys, "and so does" if len(keys) == 2 else "and so do")
        subject = f"Your job {job} leaves its {gpus} idle{more}"
        return Letter(subject, lines, _page(cluster, usage.job_id))

    return News(found, write)


def _why_idle(usage: JobUsage) -> list[str]:
    if not usage.peak_mib:
        return [
            "In that time, the portal never saw it use a GPU.",
            "Check that your program finds the GPU. If it needs none, leave out --gres and --gpus next time.",
        ]
    return [
        f"It used up to {gb(usage.peak_mib)} of GPU memory, but kept the GPU busy for only "
        f"{usage.mean_utilisation:.0f}% of that time.",
        "It may be waiting for data, for its CPUs, or for you to type something.",
    ]
