"""Which nodes of a partition could hold a request if they were empty, or why too few could."""

import sys
from itertools import accumulate

from advisor.scheduler.allocation import EffectiveRequest
from advisor.scheduler.blocker import Blocker, amount_in_words, code_of, kind_of
from inventory.slurm import hostlist
from inventory.slurm.errors import excerpt
from inventory.slurm.request import GPU, Request
from inventory.slurm.units import Tres
from inventory.state.cluster import PartitionState
from inventory.state.memoize import memoize
from inventory.state.node_type import NodeType
from inventory.state.pools import Pool, Selector, pool_of, selector_of
from inventory.wording import gb, listed, plural

Allocations = dict[NodeType, Tres]


def select_nodes(
    partition: PartitionState, pool: Pool, effective: EffectiveRequest
) -> tuple[Allocations, int, list[Blocker]]:
    """Return the least that the job takes on each eligible node type, its node count, and its blockers.

    If no node type will do, those that come closest stand in.
    """
    request, nodes = effective.request, effective.request.fewest_nodes
    where = f"{'the default ' if partition.reading.default and not request.partitions else ''}partition"
    where += f" {partition.name}"
    if (request.nodelist or not pool.by_type) and (
        blocker := _wrong_nodes(partition, request, effective.least, where)
    ):
        return {}, nodes, [blocker]
    if request.nodelist:
        where = f"your --nodelist in {where}"
    allocations: Allocations = {}
    able: Allocations = {}
    for alike in kinds_of(pool, effective):
        allocated = effective.allocation_on(alike[0])
        allocations |= dict.fromkeys(alike, allocated)
        able |= {node_type: allocated for node_type in alike if node_type.holds(allocated)}
    if not able:
        return _closest(allocations, effective, where, nodes)
    if (found := pool.count(able)) < nodes:
        message = f"Only {plural(found, 'node')} in {where} can run your job, but you ask for {nodes}."
        return able, nodes, [Blocker("nodes", message, "node", found)]
    if request.most_nodes > 1 and (request.tasks or request.gpus_per_job):
        return able, *_spread(pool, able, effective, where)
    return able, nodes, []


def kinds_of(pool: Pool, effective: EffectiveRequest) -> list[list[NodeType]]:
    """Work out the allocation once for each group of node types that Slurm treats alike."""
    return (
        [[node_type] for node_type in pool.by_type]
        if effective.whole_node or effective.request.mem == 0
        else _by_cores(pool)
    )


@memoize
def _by_cores(pool: Pool) -> list[list[NodeType]]:
    kinds: dict[object, list[NodeType]] = {}
    for node_type in pool.by_type:
        kinds.setdefault((node_type.cpu_unit, node_type.cpus_per_core, node_type.sockets), []).append(
            node_type
        )
    return list(kinds.values())


def _wrong_nodes(partition: PartitionState, request: Request, least: Tres, where: str) -> Blocker | None:
    selector = selector_of(request)
    open_to_it = {node.name for node in pool_of(partition, Selector(None, exclude=request.exclude)).nodes()}
    if outside := sorted(set(hostlist.expand(request.nodelist)) - open_to_it):
        return Blocker(
            "nodelist",
            f"--nodelist names {listed(outside)}, which your job cannot use in {where}.",
            "nodelist",
        )
    if pool_of(partition, selector).by_type:
        return None
    if selector.nodelist or selector.exclude:
        where += " that your --nodelist and --exclude allow"
    if not open_to_it:
        return Blocker("nodes", f"There is no node in {where}.", "node")
    resource = pool_of(partition, selector).resource
    gpus = amount_in_words(resource, least.get(resource, 0))
    if not pool_of(partition, selector._replace(constraint="")).by_type:
        return Blocker("gpus", f"No node in {where} has {gpus}.", resource)
    with_gpus = "" if selector.gres_type is None else f" with {gpus}"
    return Blocker(
        "constraint",
        f"No node in {where}{with_gpus} has the features {excerpt(request.constraint)}.",
        "constraint",
    )


def _closest(
    allocations: Allocations, effective: EffectiveRequest, where: str, nodes: int
) -> tuple[Allocations, int, list[Blocker]]:
    """No single node need be the largest in every way, so each resource in turn narrows the field."""
    blockers: list[Blocker] = []
    typed = [name for name in effective.least if name.startswith(f"{GPU}:")]
    met = [amount_in_words(name, effective.least[name]) for name in typed]

    def room(node_type: NodeType, name: str) -> int:
        return (
            node_type.cpus_with(effective.least.get(GPU, 0)) if name == "cpu" else node_type.room.get(name, 0)
        )

    for name in dict.fromkeys([*typed, *effective.least, "mem"]):
        able = {
            node_type: each
            for node_type, each in allocations.items()
            if each.get(name, 0) <= room(node_type, name)
        }
        if not able:
            best = max(allocations, key=lambda node_type: room(node_type, name))
            most, wanted = room(best, name), (allocations[best] if name == "mem" else effective.least)[name]
            able = {
                node_type: each for node_type, each in allocations.items() if room(node_type, name) == most
            }
            if name == GPU and blockers:
                continue  # The blocker for the GPU type has said this already.
            narrowed = f" with {' and '.join(met)}" if met and kind_of(name) != GPU and not blockers else ""
            message = f"No node in {where}{narrowed} has {amount_in_words(name, wanted)}"
            message += f"; the most is {gb(most) if name == 'mem' else most}." if most else "."
            blockers.append(blame(Blocker(code_of(name), message, name, most), effective))
        elif len(able) < len(allocations) and name not in typed:
            met.append(amount_in_words(name, effective.least.get(name, 0)))
        allocations = able
    return allocations, nodes, blockers


def blame(blocker: Blocker, effective: EffectiveRequest) -> Blocker:
    """Say so when the RAM asked for has raised the CPUs, or the CPUs have raised the RAM."""
    if blocker.what == "cpu" and effective.mem_for_a_cpu and blocker.allowed:
        message = (
            f"{blocker.message} Slurm adds a CPU for each {gb(effective.mem_for_a_cpu)} of system RAM here."
        )
        return blocker._replace(
            message=message, what="mem", allowed=blocker.allowed * effective.mem_for_a_cpu
        )
    if blocker.what == "mem" and (each := effective.request.mem_per_cpu):
        return blocker._replace(message=f"{blocker.message} Each CPU comes with {gb(each)}.")
    return blocker


def _spread(
    pool: Pool, node_types: Allocations, effective: EffectiveRequest, where: str
) -> tuple[int, list[Blocker]]:
    """Count the nodes that --gpus or --ntasks needs, since these are totals for the whole job."""
    request, nodes = effective.request, effective.request.fewest_nodes
    gpus = pool.resource

    def room(node_type: NodeType, resource: str) -> int:
        if resource == gpus:
            return min(node_type.room[gpus], request.gpus_per_node or sys.maxsize)
        # One task is the least on a node, so it shows what each takes.
        threads = node_type.cpus_per_core if effective.whole_cores else 1
        cpus = (request.cpus_per_task or 1) * (request.passed("overcommit") is None)
        takes = {"cpu": cpus * threads, "mem": cpus * (request.mem_per_cpu or 0), gpus: request.gpus_per_task}
        fitting = (node_type.room[name] // each for name, each in takes.items() if each)
        return min(request.ntasks_per_node or sys.maxsize, *fitting, sys.maxsize)

    for resource, amount in ((gpus, request.gpus_per_job), ("task", request.tasks)):
        if amount:
            rooms = sorted(
                (room(node_type, resource) for node_type in node_types for _ in pool.by_type[node_type]),
                reverse=True,
            )
            so_far = list(accumulate(rooms[: request.most_nodes]))
            if so_far[-1] < amount:
                message = (
                    f"You ask for {amount_in_words(resource, amount)} in all, and "
                    f"{plural(len(so_far), 'suitable node')} in {where} can take at most {so_far[-1]:,}."
                )
                return nodes, [Blocker("tasks" if resource == "task" else "gpus", message, resource)]
            nodes = max(nodes, sum(each < amount for each in so_far) + 1)
    return nodes, []
