"""What Slurm hands out for a request: its defaults, and its rounding to cores and whole nodes."""

import math
from typing import NamedTuple

from advisor.scheduler.limits import fixed_mib_per_gpu, max_mem_per_cpu
from inventory.slurm.request import GPU, Request
from inventory.slurm.snapshot import PartitionReading, SlurmConfig
from inventory.slurm.units import Tres
from inventory.state.cluster import ClusterState, PartitionState
from inventory.state.curated import SiteRule
from inventory.state.node_type import NodeType


class EffectiveRequest(NamedTuple):
    """A request as a partition takes it, on any node."""

    request: Request
    """The request with its defaults filled in. Its memory stays blank where the default is not known."""
    least: Tres
    """What the job needs on each node, before rounding."""
    whole_node: bool
    whole_cores: bool
    mem_for_a_cpu: int | None
    """MaxMemPerCPU, if it has raised the CPUs."""

    def allocation_on(self, node_type: NodeType) -> Tres:
        """The least that Slurm would allocate on a node of this type. It can exceed what the node has."""
        allocated, request = dict(self.least), self.request
        threads = node_type.cpus_per_core if self.whole_cores else 1
        allocated["cpu"] = -(-allocated["cpu"] * threads // node_type.cpu_unit) * node_type.cpu_unit
        if self.whole_node:
            for name, amount in node_type.room.items():
                if name == "cpu" or name.startswith(GPU):
                    allocated[name] = max(allocated.get(name, 0), amount)
        if request.mem_per_cpu:
            allocated["mem"] = request.mem_per_cpu * allocated["cpu"] // threads
        elif request.mem_per_gpu:
            allocated["mem"] = request.mem_per_gpu * allocated.get(GPU, 0)
        elif request.mem == 0 and node_type.knows_memory:
            allocated["mem"] = node_type.room["mem"]
        return allocated


def effective_request(
    state: ClusterState, partition: PartitionState, rule: SiteRule, request: Request
) -> EffectiveRequest:
    request = _with_defaults(state.config, partition.reading, rule, request)
    cap, raised = max_mem_per_cpu(state, partition), False
    if cap and request.mem_per_cpu and request.mem_per_cpu > cap:
        ratio, raised = math.ceil(request.mem_per_cpu / cap), True
        cpus, mib = (request.cpus_per_task or 1) * ratio, math.ceil(request.mem_per_cpu / ratio)
        request = request._replace(cpus_per_task=cpus, mem_per_cpu=mib)
    least = request.least_on_a_node()
    if cap and request.mem and request.mem > cap * least["cpu"]:
        least["cpu"], raised = math.ceil(request.mem / cap), True
    given = dict(request.other)
    if given.get("mincpus", "").isdecimal():
        least["cpu"] = max(least["cpu"], int(given["mincpus"][:9]))
    always_whole = rule.whole_node or partition.reading.whole_node or state.config.allocates == "node"
    return EffectiveRequest(
        request,
        least,
        whole_node=always_whole or given.get("exclusive") == "",
        whole_cores=given.get("hint") == "nomultithread" or given.get("threads-per-core") == "1",
        mem_for_a_cpu=cap if raised else None,
    )


def _with_defaults(
    config: SlurmConfig, partition: PartitionReading, rule: SiteRule, request: Request
) -> Request:
    if request.gpu_types and not (request.cpus_per_task or request.cpus_per_gpu):
        request = request._replace(cpus_per_gpu=partition.default_cpus_per_gpu or config.default_cpus_per_gpu)
    if request.mem is not None or request.mem_per_cpu or request.mem_per_gpu or not config.tracks_memory:
        return request
    per_gpu = fixed_mib_per_gpu(rule) or partition.default_mem_per_gpu or config.default_mem_per_gpu
    if request.gpu_types and per_gpu:
        return request._replace(mem_per_gpu=per_gpu)
    setter = partition if partition.default_mem_per_cpu or partition.default_mem_per_node else config
    if setter.default_mem_per_cpu:
        return request._replace(mem_per_cpu=setter.default_mem_per_cpu)
    return request._replace(mem=setter.default_mem_per_node)
