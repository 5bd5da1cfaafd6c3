"""What the jobs in the queue have of each limit that they share."""

from collections import defaultdict
from collections.abc import Iterator

from advisor.scheduler.accounts import holder_of
from advisor.scheduler.blocker import Holder, Measure
from advisor.scheduler.cost import BILLING, usage_factor
from inventory.slurm import hostlist
from inventory.slurm.job_shape import task_count
from inventory.slurm.request import GPU
from inventory.slurm.snapshot import Job
from inventory.slurm.units import JOBS, Tres
from inventory.state.accounts import accounts
from inventory.state.cluster import ClusterState
from inventory.state.memoize import memoize


def tres_of(job: Job) -> Tres:
    """What the whole job holds, or will hold."""
    tres = {JOBS: 1, "node": job.nodes, BILLING: job.billing, GPU: 0}
    held = [(hostlist.count(each.nodes), each) for each in job.holdings]
    tres["cpu"] = sum(count * each.cpus for count, each in held) or job.cpus * job.nodes
    tres["mem"] = sum(count * each.memory_mib for count, each in held) or job.memory_mib * job.nodes
    gpus = [(name, count * amount) for count, each in held for name, amount in each.gpus]
    for name, amount in gpus or [(job.gres_type, job.gpus * job.nodes)]:
        for key in {GPU, f"{GPU}:{name}" if name else GPU}:
            tres[key] = tres.get(key, 0) + amount
    return tres


@memoize
def used(state: ClusterState, holder: Holder, resource: str, measure: Measure) -> int:
    jobs = jobs_of(state, holder)
    if measure == "submitted":
        return sum(task_count(job.array_tasks) if job.pending else 1 for job in jobs)
    running = [job for job in jobs if not job.pending]
    if measure:  # the minutes that they may yet run
        now = state.queue.as_of
        left = ((job, max((job.end or now) - now, 0) / 60 * usage_factor(state, job.qos)) for job in running)
        return round(sum(tres_of(job).get(resource, 0) * minutes for job, minutes in left))
    if resource == "node":  # one that two jobs share counts once
        names = {name for job in running for each in job.holdings for name in hostlist.expand(each.nodes)}
        return len(names) + sum(job.nodes for job in running if not job.holdings)
    return sum(tres_of(job).get(resource, 0) for job in running)


@memoize
def releases(state: ClusterState, holder: Holder, resource: str) -> list[tuple[float, int]]:
    """When each running job ends, with the negative amount that this gives back to a shared limit."""
    just_after = state.queue.as_of + 1  # A job that is past its time limit is still counted by Slurm.
    return [
        (max(job.end, just_after), -amount)
        for job in jobs_of(state, holder)
        if not job.pending and job.end and (amount := tres_of(job).get(resource, 0))
    ]


def jobs_of(state: ClusterState, holder: Holder) -> list[Job]:
    return [job for alike in _by_holder(state).get(holder, ()) for job in alike]


@memoize
def _by_holder(state: ClusterState) -> dict[Holder, list[list[Job]]]:
    alike = defaultdict(list)
    for job in (*state.queue.jobs, *state.queue.other_jobs):
        alike[job.user, job.account, job.qos, "".join(job.partitions[:1])].append(job)
    found = defaultdict(list)
    for kind, jobs in alike.items():
        for holder in holders(state, *kind):
            found[holder].append(jobs)
    return found


def holders(state: ClusterState, user: str, account: str, qos: str, partition: str) -> Iterator[Holder]:
    view, known = state.partitions.get(partition), accounts(state)
    for name in {qos, view.reading.qos.lower() if view else qos}:
        yield from (("user", name, user), ("account", name, account), ("qos", name))
    if own := known.charged(user, account, partition):
        yield holder_of(own)
    yield from map(holder_of, known.lineage(account))
