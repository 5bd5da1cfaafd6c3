"""What a job asks of each node, whichever of Slurm's many options it was asked with."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from inventory.slurm.gres import count_indices, gpus_by_type, parse_gres
from inventory.slurm.snapshot import Job

HOLDS_RESOURCES = ("RUNNING", "CONFIGURING", "COMPLETING", "SUSPENDED")


@dataclass(frozen=True, slots=True)
class GpuRequest:
    per_node: int = 0
    gres_type: str = ""


@lru_cache(maxsize=2048)
def gpu_request(
    *, per_node: str, per_job: str, per_task: str, per_socket: str, nodes: int, tasks: int, total: int
) -> GpuRequest:
    """Reduce the TresPer... strings to GPUs a node. `total` is the job's gres/gpu TRES, if tracked."""
    nodes = max(nodes, 1)
    for text, copies in ((per_node, nodes), (per_job, 1), (per_task, max(tasks, 1)), (per_socket, nodes)):
        counts = gpus_by_type(parse_gres(text))
        if asked := sum(counts.values()):
            gres_type = next(iter(counts)) if len(counts) == 1 else ""
            return GpuRequest(math.ceil(asked * copies / nodes), gres_type)
    return GpuRequest(math.ceil(total / nodes))


@lru_cache(maxsize=2048)
def held_gpus(gres_detail: str) -> tuple[tuple[str, int], ...]:
    """The whole GPUs in one node's line of a running job, such as `gpu:a100:2(IDX:0-1)`."""
    held = []
    for entry in parse_gres(gres_detail):
        # Old releases print `gpu(IDX:0-1)`, with no count.
        if entry.name == "gpu" and (count := max(entry.count, entry.devices_in_use or 0)):
            held.append((entry.type, count))
    return tuple(held)


def waiting_copies(job: Job) -> int:
    """How many jobs a pending record stands for: one, or the array tasks that may run at once."""
    if not job.array_tasks:
        return 1
    tasks, _, throttle = job.array_tasks.partition("%")
    stepped = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9}):([1-9][0-9]{0,8})", tasks)
    copies = (
        len(range(int(stepped[1]), int(stepped[2]) + 1, int(stepped[3]))) if stepped else count_indices(tasks)
    )
    if re.fullmatch(r"[1-9][0-9]{0,8}", throttle):
        copies = min(copies, int(throttle))
    return max(copies, 1)
