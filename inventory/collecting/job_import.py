"""Starts, stops and describes the import of past jobs, for the command and for the admin's page."""

import time
from datetime import date, datetime

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from inventory.history.periods import DAY, local_time
from inventory.jobs.models import Pass
from inventory.models import Cluster
from inventory.slurm.errors import excerpt
from inventory.wording import plural

_EARLIEST = date(2000, 1, 1)


def parse_since(text: str) -> int:
    """Return the start of that day on the portal's clock, or raise ValueError with what to change."""
    try:
        day = datetime.strptime(text, "%Y-%m-%d").replace(tzinfo=timezone.get_default_timezone())
    except ValueError:
        raise ValueError(f'"{excerpt(text, 30)}" is not a date. Write it as YYYY-MM-DD.') from None
    if day.date() < _EARLIEST:
        raise ValueError(f"{day.date()} is too long ago. Give {_EARLIEST} or a later date.")
    if day.timestamp() > time.time():
        raise ValueError(f"{day.date()} is in the future. Give today's date or an earlier one.")
    return int(day.timestamp())


def import_of(cluster: Cluster) -> Pass | None:
    return Pass.objects.filter(cluster=cluster, kind=Pass.Kind.IMPORT).first()


@transaction.atomic
def start_import(cluster: Cluster, since: int) -> tuple[Pass, list[str]]:
    """An unfinished import keeps its place. The sentences say where this differs from what was asked."""
    now, notes = int(time.time()), []
    if since < (oldest := now - settings.JOB_DAYS * DAY):
        since = oldest
        notes.append(
            f"The import goes back only to {day_of(since)}, because the portal keeps jobs for "
            f"{plural(settings.JOB_DAYS, 'day')}. Raise GPU_PORTAL_JOB_DAYS to keep more."
        )
    changes = {"since": since, "running": True, "error": ""}
    earlier = import_of(cluster)
    if earlier and earlier.reached > max(earlier.since, since):
        notes.append(f"The import resumes at {day_of(earlier.reached)}, where it stopped last time.")
    else:
        changes |= {"until": now, "reached": now, "added": 0, "window": Pass.FIRST_WINDOW}
    key = {"cluster": cluster, "kind": Pass.Kind.IMPORT}
    Pass.objects.update_or_create(
        **key, defaults=changes, create_defaults={"until": now, "reached": now} | changes
    )
    return Pass.objects.get(**key), notes


def stop_import(cluster: Cluster) -> None:
    Pass.objects.filter(cluster=cluster, kind=Pass.Kind.IMPORT).update(running=False, busy_until=0)


def progress(one: Pass) -> str:
    return (
        f"The import is {one.percent}% done. It has gone back to {day_of(one.reached)} "
        f"and added {plural(one.added, 'GPU job')}."
    )


def day_of(moment: int) -> str:
    return local_time(moment).date().isoformat()
