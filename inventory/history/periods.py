"""Adds to the stored periods, and reads them back."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db import connection
from django.db.models import QuerySet, Sum
from django.utils import timezone

from inventory.history.models import Period
from inventory.history.tally import Tally

FIVE_MINUTES, HOUR, DAY = 300, 3600, 86_400
KEPT_SECONDS = {FIVE_MINUTES: 2 * DAY, HOUR: 400 * DAY}
"""By the length of the period."""

SUMS = [Sum(name) for name in Tally._fields]
Addition = tuple[int, int, str, Tally]
"""A period's length, start and card, and what to add to it."""


def local_time(moment: int) -> datetime:
    return datetime.fromtimestamp(moment, timezone.get_default_timezone())


def period_start(moment: int, length: int) -> int:
    """By the portal's clock, on which an hour may begin at half past in UTC."""
    local = local_time(moment)
    return moment - (local.hour * HOUR + local.minute * 60 + local.second) % length


def split(start: int, end: int, length: int) -> Iterator[tuple[int, int]]:
    """The start of each period that the time touches, with the seconds that fall in it."""
    while start < end:
        period = period_start(start, length)
        stop = min(period + length, end)
        yield period, stop - start
        start = stop


def add(cluster_id: int, additions: Iterable[Addition]) -> None:
    # The ORM's upsert can only replace a value, not add to it. SQLite and PostgreSQL share this syntax.
    table, key = Period._meta.db_table, ("cluster_id", "length", "start", "card")
    columns = (*key, *Tally._fields)
    sums = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in Tally._fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))}) "
            f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {sums}",
            [(cluster_id, length, start, card, *tally) for length, start, card, tally in additions],
        )


def between(cluster_id: int, length: int, start: int, end: int) -> QuerySet[Period]:
    return Period.objects.filter(cluster=cluster_id, length=length, start__gte=start, start__lt=end)
