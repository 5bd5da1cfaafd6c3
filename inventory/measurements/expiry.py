"""Bounds what measurements store. Nodes keep one report each, so only jobs accumulate."""

from datetime import datetime, timedelta

from inventory.measurements.models import JobUsage

KEEP_JOBS = timedelta(days=400)
MAX_JOBS = 1_000_000


def expire(now: datetime) -> None:
    JobUsage.objects.filter(last_seen__lt=now - KEEP_JOBS).delete()
    # Age alone is no bound where arrays start thousands of short jobs an hour.
    newest_first = JobUsage.objects.order_by("-last_seen").values_list("last_seen", flat=True)
    for cutoff in newest_first[MAX_JOBS : MAX_JOBS + 1]:
        JobUsage.objects.filter(last_seen__lte=cutoff).delete()
