"""How well the predicted waits matched the real ones."""

from statistics import mean, median
from typing import NamedTuple

from msgspec import Struct

from advisor.waits.record import REAL_WAIT_SECONDS

_FEWEST = 10


class Outcome(NamedTuple):
    """All are seconds from the moment of the forecast."""

    real: int
    usual: int
    at_most: int | None
    by_slurm: int | None


class Score(Struct):
    jobs: int
    factor: float
    """Half of the forecasts were off by less than this factor."""
    within_two: float
    held: float | None
    """The share of jobs that started by the latest time given."""


class TrackRecord(Struct):
    portal: Score
    slurm: Score | None
    portal_where_slurm_told: Score | None
    """Slurm gives no estimate for many jobs, so only this compares with its score."""


def track_record(outcomes: list[Outcome]) -> TrackRecord | None:
    told = [each for each in outcomes if each.by_slurm is not None]
    by_slurm = [each._replace(usual=each.by_slurm or 0, at_most=each.by_slurm) for each in told]
    portal = _score(outcomes)
    return TrackRecord(portal, _score(by_slurm), _score(told)) if portal else None


def _score(outcomes: list[Outcome]) -> Score | None:
    if len(outcomes) < _FEWEST:
        return None
    # Nobody minds whether a job starts in one minute or in four.
    pairs = [sorted(max(seconds, REAL_WAIT_SECONDS) for seconds in each[:2]) for each in outcomes]
    factors = [longer / shorter for shorter, longer in pairs]
    held = [each.real <= each.at_most for each in outcomes if each.at_most is not None]
    within_two = mean(factor <= 2 for factor in factors)
    return Score(len(outcomes), median(factors), within_two, mean(held) if held else None)
