"""What a set of options asks for, in numbers."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from advisor.doctor.scripts.script import Call
from advisor.doctor.scripts.values import GPU_OPTIONS, mib_of, minutes_of
from inventory.slurm import hostlist
from inventory.slurm.errors import SlurmError
from inventory.slurm.gres import Gres, parse_gres

Gpus = Mapping[str, int]
"""Counts by GRES type. "" is any type."""


@dataclass(frozen=True, slots=True)
class Request:
    """0 stands for what is not given, or cannot be known."""

    call: Call
    partitions: tuple[str, ...]
    per_node: Gpus
    per_job: Gpus
    per_task: Gpus
    min_nodes: int
    max_nodes: int
    tasks: int
    tasks_per_node: int
    cpus_per_task: int
    cpus_per_gpu: int
    mem: int
    mem_per_cpu: int
    mem_per_gpu: int
    minutes: int
    required: frozenset[str]
    excluded: frozenset[str]

    @property
    def gpu_types(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.per_node, *self.per_job, *self.per_task]))

    @property
    def fewest_nodes(self) -> int:
        in_all, on_each = sum(self.per_job.values()), sum(self.per_node.values())
        by_tasks = math.ceil(self.tasks / self.tasks_per_node) if self.tasks_per_node else 0
        if self.min_nodes:  # Slurm gives no node to a job that has no task for it
            return min(self.min_nodes, self.tasks or self.min_nodes)
        return max(1, in_all // on_each if on_each else 0, by_tasks, len(self.required))

    def tasks_on(self, nodes: int) -> int:
        """On the fullest of that many nodes, like the three below."""
        return math.ceil(self.tasks / nodes) if self.tasks else self.tasks_per_node or 1

    def gpus_on(self, nodes: int) -> int:
        by_task = sum(self.per_task.values()) * self.tasks_on(nodes)
        return max(sum(self.per_node.values()), math.ceil(sum(self.per_job.values()) / nodes), by_task)

    def cpus_on(self, nodes: int) -> int:
        tasks = 1 if self.call.has("overcommit") else self.tasks_on(nodes)
        return max(tasks * (self.cpus_per_task or 1), self.cpus_per_gpu * self.gpus_on(nodes))

    def mem_on(self, nodes: int) -> int:
        return self.mem or self.mem_per_cpu * self.cpus_on(nodes) or self.mem_per_gpu * self.gpus_on(nodes)


def gres_entries(name: str, value: str) -> tuple[Gres, ...]:
    """The value of any GPU option, as GRES."""
    if name not in ("gres", "tres-per-task"):
        value = ",".join(f"gpu:{each}" for each in value.split(",") if each)
    try:
        return parse_gres(value)
    except SlurmError:
        return ()


def asks_for_gpus(call: Call) -> bool:
    """In any way, shares of a card and values that cannot be read included."""
    return any(
        not option.known
        or any(
            each.count and each.name in ("gpu", "shard", "mps")
            for each in gres_entries(name, call.value(name))
        )
        for name in GPU_OPTIONS
        if (option := call.last(name))
    )


def request_of(call: Call) -> Request:
    def gpus(*names: str) -> Gpus:
        entries = (each for name in names for each in gres_entries(name, call.value(name)))
        return {each.type: each.count for each in entries if each.name == "gpu" and each.count}

    def number(name: str) -> int:
        return int(call.value(name)) if re.fullmatch(r"[0-9]{1,9}", call.value(name)) else 0

    def hosts(name: str) -> frozenset[str]:
        value = call.value(name)  # with a slash it names a file
        return frozenset(() if "/" in value or " " in value else hostlist.expand(value))

    span = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", call.value("nodes"))
    least, most = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
    per_node, per_job = gpus("gpus-per-node", "gres") or gpus("gpus-per-socket"), gpus("gpus")
    all_gpus = sum(per_job.values()) or sum(per_node.values()) * (least or 1)
    tres = gres_entries("tres-per-task", call.value("tres-per-task"))
    return Request(
        call=call,
        partitions=tuple(dict.fromkeys(filter(None, call.value("partition").split(",")))),
        per_node=per_node,
        per_job=per_job,
        per_task=gpus("gpus-per-task", "tres-per-task"),
        min_nodes=least,
        max_nodes=most,
        tasks=number("ntasks") or number("ntasks-per-gpu") * all_gpus,
        tasks_per_node=number("ntasks-per-node"),
        cpus_per_task=number("cpus-per-task") or sum(each.count for each in tres if each.name == "cpu"),
        cpus_per_gpu=number("cpus-per-gpu"),
        mem=mib_of(call.value("mem")) or 0,
        mem_per_cpu=mib_of(call.value("mem-per-cpu")) or 0,
        mem_per_gpu=mib_of(call.value("mem-per-gpu")) or 0,
        minutes=minutes_of(call.value("time")) or 0,
        required=hosts("nodelist"),
        excluded=hosts("exclude"),
    )
