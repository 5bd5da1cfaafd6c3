"""What the advisor says."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from advisor.engine.need import Need
from advisor.scheduler.cost import Cost
from advisor.scheduler.preemption import Preemption
from advisor.scheduler.start import Start, Wait
from advisor.workloads.vram import Estimate, Workload
from advisor.workloads.work import Work
from inventory.slurm.request import NO_TIME_LIMIT, Request
from inventory.state.curated import CardFacts


class Reason(NamedTuple):
    code: str
    message: str
    change: tuple[str, object] | None = None
    """A field of the need, and the nearest value for it that would lift this reason."""


class Rejection(NamedTuple):
    card: CardFacts
    reasons: tuple[Reason, ...]

    def in_words(self) -> str:
        """Of a card that is too small, advice to install another build would only mislead."""
        too_small = [each for each in self.reasons if each.code == "vram"]
        return " ".join(each.message for each in too_small or self.reasons)


class Size(NamedTuple):
    """What a request asks of each node, with its blanks as Slurm fills them. 0 is not known."""

    gpus: int
    cpus: int
    mem_mib: int
    nodes: int
    minutes: int

    @property
    def is_timed(self) -> bool:
        return self.minutes != NO_TIME_LIMIT


class Sweep(NamedTuple):
    """How the tasks of a job array would run. What is not known is None."""

    tasks: int
    at_once: int | None
    seconds_to_end: int | None


@dataclass(frozen=True, slots=True)
class Option:
    request: Request
    cards: tuple[CardFacts, ...]
    """The cards that the job could get, smallest first."""
    partition: str
    size: Size
    start: Start
    wait: Wait | None = None
    notes: tuple[str, ...] = ()
    other_partitions: tuple[str, ...] = ()
    max_gpus_per_user: int | None = None
    gpus_left: int | None = None
    """What is left of the signed-in user's tightest limit on GPUs."""
    jobs_left: int | None = None
    """How many more of the user's jobs Slurm would take into the queue."""
    preemption: Preemption | None = None
    billing: int | None = None
    """It is set only if it is the same on every node that the job can land on."""
    cost: Cost | None = None
    """It is set only where the site bills by weights."""
    other_cpus: str = ""
    """The name of its nodes' CPU architecture, if that is not the site's usual one."""
    strategy: str = ""
    """How the work is split over several cards, if it is."""
    vram_gb: float | None = None
    """The GPU memory that each card needs when the work is split."""
    speed: float | None = None
    """Its card's speed at this kind of work, where an A100 80 GB has 1."""
    sweep: Sweep | None = None

    @property
    def card(self) -> CardFacts:
        return self.cards[0]

    @property
    def args(self) -> tuple[str, ...]:
        return self.request.args

    @property
    def seconds_to_start(self) -> float:
        return 0 if self.start.now else self.wait.seconds if self.wait else math.inf


class Nearest(NamedTuple):
    """When no card fits, the smallest change to the need that makes one fit."""

    need: Need
    option: Option
    message: str
    changed: tuple[str, ...]
    """The names of the need's fields that differ."""


class Faster(NamedTuple):
    """An option that would finish clearly sooner than the lead."""

    option: Option
    message: str


class Saving(NamedTuple):
    """Lighter settings with which the work fits a smaller card, or one that is free."""

    workload: Workload
    option: Option
    message: str


@dataclass(frozen=True, slots=True)
class Advice:
    need: Need
    options: tuple[Option, ...] = ()
    """One for each card that fits, smallest first."""
    rejected: tuple[Rejection, ...] = ()
    any_card: Option | None = None
    nearest: Nearest | None = None
    preemptible: Option | None = None
    """The smallest option that starts now and can be preempted, when no safe one starts now."""
    plans: tuple[Option, ...] = ()
    """The options that split the work over several cards."""
    savings: tuple[Saving, ...] = ()
    sweep: Option | None = None
    """With an array, the one request for all its tasks."""
    chosen: tuple[str, Option] | None = None
    """An option that leads for another reason than its size, under a title that gives the reason."""
    faster: Faster | None = None
    work: Work = field(default_factory=Work)
    estimate: Estimate | None = None
    assumptions: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()

    @property
    def lead(self) -> Option | None:
        """Of the smallest options, the one that starts first."""
        if self.chosen:
            return self.chosen[1]
        usual = self.usual
        smallest = (option for option in usual if _hardware(option) == _hardware(usual[0]))
        return min(smallest, key=lambda option: option.seconds_to_start, default=None)

    @property
    def lead_now(self) -> Option | None:
        return next((option for option in self.usual if option.start.now), None)

    @property
    def headlines(self) -> list[tuple[str, Option]]:
        """The options to show first, each under its title."""
        if not (lead := self.lead):
            return []
        title = "The card that you asked for" if self.need.card else "The smallest card that fits"
        first = self.chosen or (
            "No single card is enough, so split the work" if lead.strategy else title,
            lead,
        )
        if self.sweep and self.work.mode == "batch":
            return [("One script for all your tasks", self.sweep)]
        if not lead.start.now and self.lead_now:
            return [first, ("The smallest that starts now", self.lead_now)]
        if self.preemptible and self.preemptible != lead:
            return [first, ("Starts now, but can be preempted", self.preemptible)]
        return [first]

    @property
    def others(self) -> list[Option]:
        shown = [option for _, option in self.headlines]
        return [option for option in (*self.options, *self.plans) if option not in shown]

    @property
    def usual(self) -> list[Option]:
        """Work is split, moved to unusual CPUs or put at risk only where there is no other way."""
        usual = list(self.options or self.plans)
        usual = [option for option in usual if not option.other_cpus] or usual
        return [option for option in usual if not option.preemption] or usual


def _hardware(option: Option) -> tuple[int, int, int]:
    return option.size.nodes, option.size.gpus, option.card.size_gb
