"""Keeps a cluster's wait model and its track record up to date. No request ever does this."""

import time
from collections.abc import Iterator
from itertools import islice

import msgspec
from django.conf import settings

from advisor.models import Forecast, LearnedWaits
from advisor.models.site_notes import site_notes
from advisor.waits.live import live_runs, wait_in_queue
from advisor.waits.record import Run
from advisor.waits.track_record import Outcome, track_record
from inventory.clusters.now import ClusterNow
from inventory.history.periods import DAY
from inventory.jobs.models import JobRecord
from inventory.models import Collection
from inventory.state.cluster import ClusterState

_TRAIN_EVERY_SECONDS = 1800
_MANY_NEW_JOBS = 200
_MOST_JOBS = 50_000
_MOST_DAYS = 180
TRACK_RECORD_DAYS = 30
_NEW_SECONDS = range(45, 900)
"""A job gets its forecast after this wait, since Slurm has no estimate of its own before a backfill pass."""
_MOST_FORECASTS_A_READING = 20


def record_forecasts(cluster: ClusterNow) -> None:
    """Write down what the portal, and Slurm, expect for the jobs that have just joined the queue."""
    state = cluster.state
    if not (
        settings.JOB_DAYS and state and state.queue.visible and cluster.source == Collection.Source.SLURM
    ):
        return
    now = int(state.queue.as_of)
    recent = Forecast.objects.filter(cluster=cluster.id, made_at__gt=now - _NEW_SECONDS.stop)
    known = set(recent.values_list("job_id", flat=True))
    forecasts = islice(_forecasts(cluster, state, known), _MOST_FORECASTS_A_READING)
    Forecast.objects.bulk_create(forecasts, ignore_conflicts=True)


def _forecasts(cluster: ClusterNow, state: ClusterState, known: set[str]) -> Iterator[Forecast]:
    now, forecaster = int(state.queue.as_of), site_notes(cluster).forecaster
    for position, waiting in enumerate(state.queue.waiting):
        job = waiting.job
        is_new = job.eligible and now - job.eligible in _NEW_SECONDS and str(job.id) not in known
        # The waiting tasks of an array share one id, which only the last of them keeps.
        is_single = not job.array_tasks or job.array_tasks.isdecimal()
        if is_new and is_single and waiting.cards and (wait := wait_in_queue(state, position, forecaster)):
            yield Forecast(
                cluster_id=cluster.id,
                job_id=str(job.id),
                made_at=now,
                planned=wait.planned,
                usual=wait.seconds,
                at_most=wait.at_most,
                by_slurm=max(job.start - now, 0) if job.start else None,
            )


def learn_if_due(cluster: ClusterNow) -> None:
    now = int(time.time())
    kept = min(settings.JOB_DAYS, _MOST_DAYS) * DAY
    Forecast.objects.filter(cluster=cluster.id, made_at__lte=now - kept).delete()
    if not kept:
        LearnedWaits.objects.filter(cluster=cluster.id).delete()
    elif cluster.source == Collection.Source.SLURM and _is_due(cluster, now):
        _learn(cluster, now, now - kept)


def _is_due(cluster: ClusterNow, now: int) -> bool:
    """A site that has no model yet gets one as soon as an import has brought the jobs for it."""
    last = LearnedWaits.objects.filter(cluster=cluster.id).first()
    if last is None or abs(now - last.trained_at) >= _TRAIN_EVERY_SECONDS:
        return True
    new = JobRecord.objects.filter(cluster=cluster.id, stored_at__gte=last.trained_at)
    return not last.wait_model.waits and new[_MANY_NEW_JOBS:].exists()


def _learn(cluster: ClusterNow, now: int, since: int) -> None:
    from advisor.waits.training import train

    forecasts = {each.job_id: each for each in Forecast.objects.filter(cluster=cluster.id)}
    found = {(job_id, run.started): run for job_id, run in _live(cluster)}
    found |= {(job_id, run.started): run for job_id, run in _ended(cluster, since)}
    runs, outcomes = [], []
    for (job_id, started), run in found.items():
        said = forecasts.get(job_id)
        # A job that was requeued, or whose id Slurm has used again, is not the one that was forecast.
        if said and started and run.eligible <= said.made_at <= started:
            run = run._replace(planned=said.planned)
            if said.made_at > now - TRACK_RECORD_DAYS * DAY:
                outcomes.append(Outcome(started - said.made_at, said.usual, said.at_most, said.by_slurm))
        runs.append(run)
    score = track_record(outcomes)
    LearnedWaits.objects.update_or_create(
        cluster_id=cluster.id,
        defaults={
            "trained_at": now,
            "model": msgspec.json.encode(train(runs, now)).decode(),
            "track_record": msgspec.json.encode(score).decode() if score else "",
        },
    )


def _live(cluster: ClusterNow) -> Iterator[tuple[str, Run]]:
    for job, run in live_runs(cluster.state) if cluster.state else ():
        yield str(job.id), run


def _ended(cluster: ClusterNow, since: int) -> Iterator[tuple[str, Run]]:
    records = JobRecord.objects.filter(cluster=cluster.id, ended__gte=since, started__isnull=False)
    rows = (
        records.filter(minutes__gt=0)
        .exclude(card="")
        .order_by("-ended")
        .values_list(
            *("job_id", "user", "card", "partition", "gpus", "minutes", "submitted", "eligible"),
            *("started", "ended", "priority", "state"),
            named=True,
        )
    )
    for row in rows[:_MOST_JOBS]:
        times = row.minutes * 60, row.eligible or row.submitted, row.started, row.ended
        finished = row.state in ("COMPLETED", "TIMEOUT")
        yield (
            row.job_id,
            Run(row.user, row.card, row.partition, row.gpus, *times, row.priority or 0, finished),
        )
