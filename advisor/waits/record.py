"""What is known of past jobs at one moment, as the wait model reads it."""

import math
from typing import NamedTuple

from msgspec import Struct, field

REAL_WAIT_SECONDS = 300
"""A job that started sooner than this found free GPUs at once, which the timeline can tell by itself."""
_RECENT_WAITS, _OWN_WAITS, _OWN_RUNS = 400, 5, 20


class Run(NamedTuple):
    """One job on one kind of card. Its times are seconds since the epoch, and None if still to come."""

    user: str
    card: str
    partition: str
    gpus: int
    limit: int
    """Its time limit, in seconds."""
    eligible: int
    started: int | None = None
    ended: int | None = None
    priority: int = 0
    finished: bool = False
    """It ran to its own end or to its time limit, so its length says something of the user's next job."""
    planned: int | None = None
    """The wait that the timeline gave it, if the portal saw it enter the queue."""


class Habit(Struct):
    """The record of one user, or of all together."""

    jobs: int = 0
    shares: float = 0
    """The sum, over those jobs, of the share of its time limit that each used."""
    priority: int | None = None
    waits: list[int] = field(default_factory=list)
    runs: list[int] = field(default_factory=list)
    """The seconds for which the latest finished jobs ran."""


class Record(Struct):
    users: dict[str, Habit] = field(default_factory=dict)
    everyone: Habit = field(default_factory=Habit)
    waits: dict[str, list[int]] = field(default_factory=dict)
    """The latest real waits, oldest first, for each card and for each `place`."""

    def add_start(self, run: Run, waited: int) -> None:
        own = self.users.setdefault(run.user, Habit())
        own.priority = self.everyone.priority = run.priority
        if waited > REAL_WAIT_SECONDS:
            _append(own.waits, waited, _OWN_WAITS)
            _append(self.waits.setdefault(run.card, []), waited, _RECENT_WAITS)
            _append(self.waits.setdefault(place(run.card, run.partition), []), waited, _OWN_WAITS)

    def add_end(self, run: Run, ran: int) -> None:
        own = self.users.setdefault(run.user, Habit())
        for habit in (own, self.everyone):
            habit.jobs += 1
            habit.shares += min(ran / run.limit, 1)
        if run.finished:
            _append(own.runs, ran, _OWN_RUNS)

    def share_of_limit(self, user: str) -> float:
        """How much of its time limit a job of this user usually takes. A newcomer is like everyone."""
        usual = (self.everyone.shares + 0.5) / (self.everyone.jobs + 1)
        own = self.users.get(user)
        return (own.shares + usual) / (own.jobs + 1) if own else usual

    def priority_of(self, user: str) -> int:
        """Accounting keeps only a job's last priority, so the user's previous job stands in for it."""
        own = self.users.get(user)
        return (own.priority if own and own.priority is not None else self.everyone.priority) or 0


def place(card: str, partition: str) -> str:
    return f"{card} in {partition}"


def typical(waits: list[int], otherwise: float) -> float:
    """The mean logarithm of the waits. `otherwise` counts as one more, so that few waits say little."""
    return (sum(map(math.log, waits)) + otherwise) / (len(waits) + 1)


def _append(values: list[int], value: int, most: int) -> None:
    values.append(value)
    del values[:-most]
