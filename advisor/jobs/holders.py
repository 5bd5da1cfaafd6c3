"""The jobs that hold a card or a node, and those that wait for it, as far as the viewer may see them."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from advisor.jobs.listing import shown_id
from advisor.jobs.queue_position import expected_start
from advisor.models.site_notes import site_notes
from inventory.clusters.now import ClusterNow
from inventory.clusters.viewer import Viewer
from inventory.slurm import hostlist
from inventory.slurm.snapshot import Holding, Job
from inventory.state.cluster import CardState, ClusterState, NodeState, Queue, Waiting
from inventory.state.memoize import memoize

MOST_ROWS = 20


class Row(NamedTuple):
    id: str
    user: str
    """The user and the name are blank for a visitor."""
    name: str
    partitions: tuple[str, ...]
    gpus: int
    moment: float | None
    """When a running job must end, or when a waiting one should start."""
    hosts: str = ""
    holding: Holding | None = None
    """What a running job holds on the node, on a node's page."""
    at_a_limit: bool = False


class Rows(NamedTuple):
    shown: list[Row]
    more: int


class Holders(NamedTuple):
    running: Rows
    waiting: Rows
    private: bool
    """Slurm shows each user only their own jobs."""


class _Kind(NamedTuple):
    """What the waiting jobs have in common that are shown on the same pages, and to the same viewers."""

    user: str
    partitions: tuple[str, ...]
    reach: int
    cards: tuple[str, ...]


@dataclass(frozen=True)
class _Sight:
    cluster: ClusterNow
    state: ClusterState
    user: str | None
    is_admin: bool
    listed: frozenset[str]
    private: bool

    def is_entitled(self, owner: str) -> bool:
        return self.is_admin or owner == self.user

    def shows(self, job: Job | _Kind, partitions: frozenset[str]) -> bool:
        return self.is_entitled(job.user) or not (self.private or partitions.isdisjoint(job.partitions))

    def row(self, job: Job, gpus: int, moment: float | None) -> Row:
        user, name = ("", "") if self.user is None else (job.user, job.name)
        partitions = (each for each in job.partitions if each in self.listed or self.is_entitled(job.user))
        return Row(shown_id(job), user, name, tuple(partitions), gpus, moment)


def of_card(cluster: ClusterNow, viewer: Viewer, view: CardState) -> Holders | None:
    """Return None where the portal cannot read the queue."""
    if not (sight := _sight(cluster, viewer)):
        return None
    slug = view.card.slug
    jobs = [each for each in _running_on(sight.state.queue, slug) if sight.shows(each[0], sight.listed)]
    rows = [
        sight.row(job, gpus.total(), job.end)._replace(hosts=hostlist.fold(list(gpus)))
        for job, gpus in jobs[:MOST_ROWS]
    ]
    waiting = _waiting(sight, view.partitions, lambda kind: slug in kind.cards)
    return Holders(Rows(rows, len(jobs) - len(rows)), waiting, sight.private)


def of_node(cluster: ClusterNow, viewer: Viewer, node: NodeState) -> Holders | None:
    """Jobs without GPUs are listed too, since they take the node's CPUs and RAM."""
    if not (sight := _sight(cluster, viewer)):
        return None
    queue = sight.state.queue
    jobs = [each for each in queue.running.get(node.name, ()) if sight.shows(each[0], sight.listed)]
    # Those that hold a GPU come first, so that many small CPU jobs cannot push them off the page.
    jobs.sort(key=lambda each: not each[1].gpus)
    rows = [
        sight.row(job, sum(count for _, count in holding.gpus), job.end)._replace(holding=holding)
        for job, holding in jobs[:MOST_ROWS]
    ]
    bit = 1 << next(at for at, each in enumerate(queue.nodes) if each.name == node.name)
    waiting = _waiting(sight, node.reading.partitions, lambda kind: bool(kind.reach & bit))
    return Holders(Rows(rows, len(jobs) - len(rows)), waiting, sight.private)


def _sight(cluster: ClusterNow, viewer: Viewer) -> _Sight | None:
    state, listed = cluster.state, cluster.listed
    assert state
    assert listed
    private = "jobs" in state.config.private_data
    if not (private or state.queue.visible):
        return None
    user = viewer.get_username() if viewer.is_authenticated else None
    return _Sight(cluster, state, user, viewer.is_staff, frozenset(listed.partitions), private)


def _waiting(sight: _Sight, partitions: Collection[str], is_wanted: Callable[[_Kind], bool]) -> Rows:
    queue, here = sight.state.queue, frozenset(partitions)
    groups = [each for kind, each in _by_kind(queue).items() if is_wanted(kind) and sight.shows(kind, here)]
    first = heapq.nsmallest(MOST_ROWS, (at for each in groups for at in each[:MOST_ROWS]))
    return Rows([_waiting_row(sight, queue.waiting[at]) for at in first], sum(map(len, groups)) - len(first))


def _waiting_row(sight: _Sight, waiting: Waiting) -> Row:
    job = waiting.job
    start = expected_start(sight.state, job, site_notes(sight.cluster).forecaster)
    return sight.row(job, job.gpus * job.nodes, start)._replace(at_a_limit=not waiting.competes)


@memoize
def _by_kind(queue: Queue) -> dict[_Kind, list[int]]:
    """The positions in the queue, grouped so that a request need not go through every job."""
    positions = defaultdict(list)
    for at, each in enumerate(queue.waiting):
        positions[each.job.user, each.job.partitions, each.reach, each.cards].append(at)
    return {_Kind(*kind): found for kind, found in positions.items()}


@memoize
def _running_on(queue: Queue, slug: str) -> list[tuple[Job, Counter[str]]]:
    """Each job with its number of these cards on each node. The one that must end first comes first."""
    found: dict[int, tuple[Job, Counter[str]]] = {}
    for node in queue.nodes:
        if types := _types_of(node, slug):
            for job, holding in queue.running.get(node.name, ()):
                if gpus := sum(count for gres_type, count in holding.gpus if gres_type in types):
                    found.setdefault(job.id, (job, Counter()))[1][node.name] += gpus
    return sorted(found.values(), key=lambda each: (each[0].end or math.inf, each[0].id))


def _types_of(node: NodeState, slug: str) -> set[str]:
    """A GPU that is held without a type is this card for certain only if the node has no other."""
    types = [group.gres_type for group in node.groups if group.card.slug == slug]
    return {*types, ""} if types and len(types) == len(node.groups) else set(types)
