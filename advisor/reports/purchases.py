"""What more of a card, or MIG slices of it, would have done to the recorded waits."""

import statistics
import time
from collections.abc import Sequence
from typing import NamedTuple

from advisor.jobs.rightsizing import HEADROOM_PERCENT
from advisor.reports import replay
from advisor.reports.replay import DAY, Change, Comparison, Run, Waits
from inventory.catalog.cards import entries
from inventory.jobs.models import JobRecord
from inventory.wording import plural, roughly

_NO_TIME_LIMIT = 365 * DAY


class Slices(NamedTuple):
    """What one card gives when it is split into slices of one profile."""

    profile: str
    per_card: int
    vram_mib: int
    slowdown: float


class Answer(NamedTuple):
    sentence: str
    comparison: Comparison | None = None
    changed: Waits | None = None
    """It is None where the record cannot tell."""
    is_cut_short: bool = False


class _Row(NamedTuple):
    ended: int
    submitted: int
    eligible: int | None
    started: int
    seconds: int
    minutes: int | None
    gpus: int
    priority: int | None
    user: str
    peak_mib: int | None


def slices_of(card: str) -> dict[str, Slices]:
    """The profiles of which this card holds more than one, since a single slice gains nothing."""
    found = {}
    for entry in entries().values():
        if card in (parent.slug for parent in entry.parents):
            whole, compute = entries()[card], int(entry.profile.partition("g.")[0])
            count = min(whole.mig_slices // compute, whole.card.nominal_gb // entry.card.nominal_gb)
            if count > 1:
                slowdown = whole.mig_slices / compute
                found[entry.profile] = Slices(entry.profile, count, entry.card.vram_mib, slowdown)
    return found


def load_answer(cluster_id: int, card: str, days: int, count: int, slices: Slices | None) -> Answer:
    """Without slices, `count` cards are added. With them, that many are split."""
    now = int(time.time())
    since = now - days * DAY
    records = JobRecord.objects.filter(
        cluster_id=cluster_id, card=card, gpus__gt=0, started__lte=now, ended__gt=since
    )
    newest = records.order_by("-ended", "-id").values_list(*_Row._fields)[: replay.MOST_JOBS + 1]
    rows = [_Row(*row) for row in newest]
    if is_cut_short := len(rows) > replay.MOST_JOBS:
        # The record is complete only after the end of the last job that is left out.
        since = rows.pop().ended
    rows.reverse()
    comparison = replay.compare(_runs(rows, slices), since)
    if comparison is None:
        return Answer(
            f"The portal cannot tell, because fewer than {replay.FEWEST_JOBS} jobs of this card queued and "
            "ran in this period. Choose a longer period, or come back when more jobs are recorded."
        )
    if doubt := _doubt(comparison) or (slices and _doubt_about_slices(rows, slices)):
        return Answer(doubt, comparison, is_cut_short=is_cut_short)
    return _answer(comparison, count, slices)._replace(is_cut_short=is_cut_short)


def _fits(row: _Row, slices: Slices | None) -> bool:
    if slices is None or row.gpus > 1 or row.peak_mib is None:
        return False
    return row.peak_mib * (100 + HEADROOM_PERCENT) <= slices.vram_mib * 100


def _runs(rows: Sequence[_Row], slices: Slices | None) -> list[Run]:
    usual = statistics.median_low([row.priority for row in rows if row.priority is not None] or [0])
    return [
        Run(
            eligible=min(row.eligible or row.submitted, row.started),
            started=row.started,
            seconds=max(row.seconds, 1),
            limit=row.minutes * 60 if row.minutes else _NO_TIME_LIMIT,
            gpus=row.gpus,
            priority=usual if row.priority is None else row.priority,
            user=row.user,
            fits_slice=_fits(row, slices),
        )
        for row in rows
    ]


def _doubt(comparison: Comparison) -> str:
    if comparison.real.ninetieth <= replay.SHORT_WAIT:
        return (
            f"Nine jobs in ten already start within {roughly(replay.SHORT_WAIT)} on this card, so there is "
            "little waiting to remove. With so little queueing, the portal cannot tell what a change does."
        )
    if not comparison.matches:
        return (
            "The portal cannot tell, because its replay of the cluster as it is does not match the real "
            "waits. Something that the replay leaves out, such as reservations, partitions or limits on "
            "accounts, shapes the waits here. Another period may match."
        )
    return ""


def _doubt_about_slices(rows: Sequence[_Row], slices: Slices) -> str:
    single = [row for row in rows if row.gpus == 1]
    measured = sum(row.peak_mib is not None for row in single)
    if measured * 2 < len(single):
        return (
            f"The portal cannot tell, because GPU memory was measured for only {measured:,} of "
            f"{plural(len(single), 'one-GPU job')}, and it needs at least half of them. "
            "Run the node agent to measure it."
        )
    if not any(_fits(row, slices) for row in single):
        return f"No job in this period is known to fit a {slices.profile} slice, so none could use one."
    return ""


def _answer(comparison: Comparison, count: int, slices: Slices | None) -> Answer:
    change = Change(-count, count * slices.per_card, slices.slowdown) if slices else Change(count)
    outcome = comparison.changed(change)
    if outcome is None:
        return Answer(
            "Split fewer cards. Otherwise too few whole cards remain, and some jobs could never start.",
            comparison,
        )
    waits, moved = outcome
    what = f"With {plural(count, 'more GPU')}"
    cost = ""
    if slices:
        what = f"With {plural(count, 'card')} split into {change.slices:,} slices of {slices.profile}"
        cost = (
            f" {plural(moved, 'job')} would have run on a slice, and each is assumed to take "
            f"{slices.slowdown:.2g} times as long there, so a shorter wait may not mean an earlier result."
        )
    return Answer(
        f"{what}, nine jobs in ten would have started within {roughly(waits.ninetieth)}, against "
        f"{roughly(comparison.replayed.ninetieth)} in the replay of the cluster as it is.{cost}",
        comparison,
        waits,
    )
