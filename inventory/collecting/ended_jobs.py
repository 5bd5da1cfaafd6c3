"""Reads ended jobs from Slurm's database, a window at a time, apart from the reading of the nodes."""

import time

from django.conf import settings
from django.db.models import QuerySet

from inventory.collecting.accounting import OVERLAP_SECONDS, NoAccountingError, Read, accounting_of
from inventory.collecting.awaited_jobs import ask_for_awaited, note_departures
from inventory.collecting.late_jobs import SCHEDULE, carry_on_passes
from inventory.history.periods import DAY, HOUR
from inventory.jobs.models import Bookmark, JobRecord, Pass
from inventory.jobs.recording import record_jobs
from inventory.models import Cluster
from inventory.slurm.errors import SlurmError
from inventory.slurm.sources.rest_client import NotServedError

FIRST_DAYS = 7
LONGEST_WINDOW, SHORTEST_WINDOW = 6 * HOUR, 60


def collect_ended(cluster: Cluster, yields: bool = True) -> str:
    """Return why it failed, if it did. With `yields` it does nothing while another process is at it."""
    try:
        read = accounting_of(cluster)
    except NoAccountingError:
        return ""
    return read_round(cluster, read, int(time.time()), yields)


def read_round(cluster: Cluster, read: Read, now: int, yields: bool = True) -> str:
    """Fresh records come first. The past gets its turn only when they are up to date."""
    error = read_on(cluster, read, now, yields)
    up_to_date = not error and Bookmark.objects.filter(cluster=cluster, read_until=now).exists()
    if up_to_date or error:
        note_departures(cluster)
    if up_to_date:
        ask_for_awaited(cluster, read, now)
        carry_on_passes(cluster, read, now)
    return error


def read_on(cluster: Cluster, read: Read, now: int, yields: bool = True) -> str:
    first = now - min(FIRST_DAYS, settings.JOB_DAYS) * DAY
    start = {"read_until": first, "window": LONGEST_WINDOW}
    Bookmark.objects.get_or_create(cluster=cluster, defaults=start)
    row, term = Bookmark.objects.filter(cluster=cluster), 3 * settings.SLURM_TIMEOUT
    if not row.exclude(busy_until__range=(now, now + 2 * term)).update(busy_until=now + term) and yields:
        return ""
    error = ""
    try:
        _read_windows(cluster, row, read, now)
    except NotServedError as failure:  # a site need not have a database
        error = str(failure) if JobRecord.objects.filter(cluster=cluster).exists() else ""
        Pass.objects.filter(cluster=cluster, running=True, kind=Pass.Kind.IMPORT).update(error=str(failure))
    except SlurmError as failure:
        error = str(failure)
    row.update(error=error, busy_until=0)
    return error


def _read_windows(cluster: Cluster, row: QuerySet[Bookmark], read: Read, now: int) -> None:
    mark = row.get()
    start, window = min(mark.read_until, now - OVERLAP_SECONDS), mark.window
    start, stop = max(start, now - settings.JOB_DAYS * DAY), time.monotonic() + settings.SLURM_TIMEOUT
    # The last window reaches ahead, since Slurm's clock may.
    while start <= now and time.monotonic() < stop:
        end = min(start + window, now + OVERLAP_SECONDS)
        row.update(window=max(window // 2, SHORTEST_WINDOW))  # it stays so if this one is too much
        record_jobs(cluster, read(start, end, time.monotonic() + settings.SLURM_TIMEOUT))
        start, window = end, min(window * 2, LONGEST_WINDOW)
        row.update(read_until=min(end, now), window=window)


def failure_of(cluster_id: int) -> list[str]:
    """Say to admins why ended jobs are not being recorded, if they are not."""
    errors = Bookmark.objects.filter(cluster=cluster_id).exclude(error="").values_list("error", flat=True)
    if errors:
        return [
            "Ended jobs are not being recorded. The portal will catch up once Slurm's accounting answers. "
            f"{errors[0]}"
        ]
    late = Pass.objects.filter(cluster=cluster_id, kind__in=SCHEDULE).exclude(error="")
    return [
        f"The search for late job records has failed, and the portal will try again. {one.error}"
        for one in late[:1]
    ]
