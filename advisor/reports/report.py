"""Demand against supply for each card, and the GPU-hours that went to waste."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from advisor.reports.days import Days
from advisor.reports.sums import Sums, by_name, names_in
from inventory import catalog
from inventory.clusters.now import ClusterNow
from inventory.history import periods
from inventory.history.periods import HOUR
from inventory.history.tally import NOTHING, Tally
from inventory.models import Card
from inventory.sheet.spreadsheet import write_table
from inventory.state.curated import UNIDENTIFIED, CardFacts

NOT_MEASURED = "not measured"


class Waste(NamedTuple):
    """The amounts are GPU-hours, or None where nothing was measured."""

    measured: float | None
    idle: float | None
    oversized: float | None
    by_ending: dict[str, float]


@dataclass(frozen=True)
class CardReport:
    """Each figure is None where it was not measured."""

    slug: str
    name: str
    tally: Tally
    waste: Waste

    def gpu_hours(self, gpu_seconds: int) -> float | None:
        return gpu_seconds / HOUR if self.tally.seconds else None

    @property
    def supply(self) -> float | None:
        return self.gpu_hours(self.tally.total - self.tally.unavailable)

    @property
    def waiting(self) -> float | None:
        return self.tally.waiting / HOUR if self.tally.seconds_queue_seen else None

    @property
    def demand_percent(self) -> float | None:
        """It is made from means, because the queue may have been seen for only part of the time."""
        tally, waiting = self.tally, self.tally.mean("waiting")
        if waiting is None or not self.supply:
            return None
        return 100 * (tally.allocated + waiting * tally.seconds) / (tally.total - tally.unavailable)

    @property
    def queued_percent(self) -> float | None:
        seen = self.tally.seconds_queue_seen
        return 100 * self.tally.seconds_any_waiting / seen if seen else None


class ReportColumn(NamedTuple):
    key: str
    title: str
    of: Callable[[CardReport], float | None]


DEMAND = (
    ReportColumn("observed_hours", "Hours observed", lambda card: card.tally.seconds / HOUR),
    ReportColumn("mean_gpus", "GPUs", lambda card: card.tally.mean("total")),
    ReportColumn("supply_gpu_hours", "Supply", lambda card: card.supply),
    ReportColumn("allocated_gpu_hours", "Allocated", lambda card: card.gpu_hours(card.tally.allocated)),
    ReportColumn("waiting_gpu_hours", "Waiting", lambda card: card.waiting),
    ReportColumn("demand_percent_of_supply", "Demand, % of supply", lambda card: card.demand_percent),
    ReportColumn("percent_of_time_with_queue", "Queue, % of time", lambda card: card.queued_percent),
)
WASTE = (
    ReportColumn("unavailable_gpu_hours", "Unavailable", lambda card: card.gpu_hours(card.tally.unavailable)),
    ReportColumn("stranded_gpu_hours", "Stranded", lambda card: card.gpu_hours(card.tally.stranded)),
    ReportColumn("measured_gpu_hours", "Measured", lambda card: card.waste.measured),
    ReportColumn("idle_gpu_hours", "Allocated but idle", lambda card: card.waste.idle),
    ReportColumn("oversized_gpu_hours", "Needlessly large card", lambda card: card.waste.oversized),
)


def _lost(*endings: str) -> Callable[[CardReport], float | None]:
    def hours(card: CardReport) -> float | None:
        by_ending = card.waste.by_ending
        return sum(by_ending.get(each, 0) for each in endings) if by_ending else None

    return hours


FAILURES = (
    ReportColumn("ended_gpu_hours", "All ended jobs", lambda card: _lost(*card.waste.by_ending)(card)),
    ReportColumn("time_limit_gpu_hours", "Time limit", _lost("time-limit", "deadline")),
    ReportColumn("ram_kill_gpu_hours", "Out of RAM", _lost("host-memory")),
    ReportColumn("node_failure_gpu_hours", "Node failure", _lost("node-fault")),
    ReportColumn("preempted_gpu_hours", "Preempted or requeued", _lost("preempted", "requeued")),
    ReportColumn("program_error_gpu_hours", "Program error", _lost("error", "step-failed")),
    ReportColumn("cancelled_gpu_hours", "Cancelled", _lost("cancelled")),
)


def load_report(cluster: ClusterNow, days: Days, jobs: Sums) -> list[CardReport]:
    """The cluster's cards, smallest first, and then those that it had earlier."""
    rows = periods.between(cluster.id, HOUR, days.start, days.end).values_list("card").annotate(*periods.SUMS)
    tallies = {slug: Tally(*sums) for slug, *sums in rows}
    present = {slug: view.card for slug, view in cluster.state.cards.items()} if cluster.state else {}
    endings = [(names_in(key), seconds) for key, seconds in jobs.endings.items()]
    earlier = sorted({*tallies, *jobs.measured, *by_name(jobs.endings, 0)} - set(present))
    idle, oversized, name = by_name(jobs.idle, 2), by_name(jobs.oversized, 2), card_names(cluster)

    def waste(slug: str) -> Waste:
        return Waste(
            jobs.measured[slug] / HOUR if slug in jobs.measured else None,
            idle.get(slug, 0) / HOUR if slug in jobs.with_utilisation else None,
            oversized.get(slug, 0) / HOUR if slug in jobs.compared else None,
            {ending: seconds / HOUR for (card, ending), seconds in endings if card == slug},
        )

    return [
        CardReport(slug, name(slug), tallies.get(slug, NOTHING), waste(slug)) for slug in (*present, *earlier)
    ]


def card_names(cluster: ClusterNow) -> Callable[[str], str]:
    present = {slug: view.card for slug, view in cluster.state.cards.items()} if cluster.state else {}
    known = {card.slug: card.facts() for card in Card.objects.exclude(slug__in=present)} | present
    return lambda slug: known[slug].name if slug in known else _former_name(slug)


def _former_name(slug: str) -> str:
    """Name a card that has no row, because it was deleted or has been identified since."""
    if slug.startswith(UNIDENTIFIED):
        gres_type = slug.removeprefix(UNIDENTIFIED).lstrip("-")
        return f"{f'GPUs of type {gres_type}' if gres_type else 'GPUs'}, while unidentified"
    entry = catalog.by_slug(slug)
    return CardFacts.of(entry).name if entry else f"A deleted card ({slug})"


def cards_as_csv(cluster: ClusterNow, cards: list[CardReport]) -> str:
    columns = (*DEMAND, *WASTE, *FAILURES)
    return as_csv(
        cluster,
        ["card", "name", *(column.key for column in columns)],
        ([card.slug, card.name, *(figure(column.of(card)) for column in columns)] for card in cards),
    )


def as_csv(cluster: ClusterNow, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    label = f"{cluster.name} (made up)" if cluster.is_demo else cluster.name
    return write_table(["cluster", *header], ([label, *row] for row in rows))


def figure(value: float | None, form: str = ".2f") -> str:
    return NOT_MEASURED if value is None else format(value, form)
