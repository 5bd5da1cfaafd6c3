"""The jobs that run on each node, and the waiting ones in the order in which Slurm looks at them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache

from inventory.slurm import hostlist
from inventory.slurm.job_shape import waiting_copies
from inventory.slurm.snapshot import Holding, Job, Snapshot
from inventory.state.cluster import Demand, NodeState, PartitionState, Queue, Waiting
from inventory.state.reach import NodeSets

_COMPETING_REASONS = ("", "Resources", "Priority", "SchedDefer", "WaitingForScheduling")
_SHARED_LIMIT = re.compile(r"(QOS|Assoc)?(Grp|Max)(?!.*(PerJob|PerNode|Minutes$|MinutesLimit|Wall))")


def competes(job: Job) -> bool:
    """Whether only resources keep the job waiting, not a hold, a dependency or a limit."""
    ready = job.reason in _COMPETING_REASONS or job.reason.startswith("Nodes")
    return job.pending and ready and not job.in_reservation


def waits_for_other_jobs(job: Job) -> bool:
    """The job waits for a limit that it shares with other jobs."""
    return job.pending and not job.in_reservation and bool(_SHARED_LIMIT.match(job.reason))


def build_queue(
    snapshot: Snapshot, nodes: tuple[NodeState, ...], partitions: Mapping[str, PartitionState], now: float
) -> Queue:
    jobs = snapshot.jobs or ()
    running: defaultdict[str, list[tuple[Job, Holding]]] = defaultdict(list)
    for job in sorted((job for job in jobs if job.holdings), key=lambda job: job.end or math.inf):
        for holding in job.holdings:
            for name in hostlist.expand(holding.nodes):
                running[name].append((job, holding))
    waiting = _waiting(jobs, nodes, partitions)
    return Queue(
        visible=snapshot.jobs is not None and "jobs" not in snapshot.config.private_data,
        jobs=jobs,
        running=dict(running),
        demand=_demand([each for each in waiting if each.competes]),
        waiting=waiting,
        nodes=nodes,
        other_jobs=snapshot.other_jobs,
        as_of=now,
    )


def _waiting(
    jobs: tuple[Job, ...], nodes: tuple[NodeState, ...], partitions: Mapping[str, PartitionState]
) -> list[Waiting]:
    if not (pending := [job for job in jobs if competes(job) or waits_for_other_jobs(job)]):
        return []
    sets = NodeSets(nodes, partitions)

    @cache
    def tier(names: tuple[str, ...]) -> int:
        return max(
            (partitions[name].reading.priority_tier for name in names if name in partitions), default=1
        )

    @cache
    def cards(reach: int, gres_type: str) -> tuple[str, ...]:
        found = (
            slug for (kind, slug), have in sets.cards.items() if gres_type in ("", kind) and have & reach
        )
        return tuple(dict.fromkeys(found))

    alike: dict[int, int] = {}  # on a large cluster, each set is some hundred bytes
    waiting = []
    for job in pending:
        reach = alike.setdefault(reach := sets.reach(job), reach)
        wanted = cards(reach, job.gres_type) if job.gpus else ()
        waiting.append(Waiting(job, tier(job.partitions), reach, wanted, competes(job)))
    return sorted(waiting, key=lambda each: (-each.tier, -each.job.priority, each.job.id))


def _demand(competing: list[Waiting]) -> dict[tuple[tuple[str, ...], tuple[str, ...]], Demand]:
    jobs: Counter[tuple[tuple[str, ...], tuple[str, ...]]] = Counter()
    gpus = jobs.copy()
    for each in competing:
        key, copies = (each.job.partitions, each.cards), waiting_copies(each.job)
        jobs[key] += copies
        gpus[key] += copies * each.job.gpus * each.job.nodes
    return {key: Demand(count, gpus[key]) for key, count in jobs.items()}


def demand_for(queue: Queue, slug: str, partitions: set[str]) -> Demand | None:
    """Only the jobs in these partitions count, so a user's figure leaves out the ones hidden from them."""
    if not queue.visible:
        return None
    found = [
        demand
        for (waiting_in, cards), demand in queue.demand.items()
        if slug in cards and not partitions.isdisjoint(waiting_in)
    ]
    return Demand(sum(each.jobs for each in found), sum(each.gpus for each in found))
