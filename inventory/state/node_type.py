"""What a node could give one job if it were empty."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from inventory.slurm.request import GPU
from inventory.slurm.units import Tres
from inventory.state.curated import CardFacts


@dataclass(frozen=True, slots=True, eq=False)
class NodeType:
    """Nodes that are alike share one."""

    room: Mapping[str, int]
    """The amount of each TRES. Memory that Slurm was not told is without limit."""
    cards: Mapping[str, CardFacts]
    """The card of each GRES type."""
    cpus_per_core: int
    cpu_unit: int
    """CPUs are handed out in multiples of this."""
    sockets: int
    cpus_for_a_gpu: int
    """The CPUs that are kept for whichever job has a GPU."""

    @property
    def knows_memory(self) -> bool:
        return self.room["mem"] < sys.maxsize

    def holds(self, tres: Tres) -> bool:
        for name, amount in tres.items():
            if amount > self.room.get(name, 0):
                return False
        return not self.cpus_for_a_gpu or tres.get("cpu", 0) <= self.cpus_with(tres.get(GPU, 0))

    def cpus_with(self, gpus: int) -> int:
        """The most CPUs that a job with this many GPUs can have."""
        return self.room["cpu"] - self.cpus_for_a_gpu * max(self.room[GPU] - gpus, 0)

    def cards_of(self, gres_type: str | None) -> list[CardFacts]:
        return [card for name, card in self.cards.items() if gres_type in ("", name)]

    def cpus_within(self, limit: int) -> int:
        """The most CPUs that a job can ask for without Slurm allocating more than the limit."""
        return limit if limit >= self.room["cpu"] else limit // self.cpu_unit * self.cpu_unit


@lru_cache(maxsize=8192)
def node_type_of(
    gpus: tuple[tuple[str, CardFacts, int], ...],
    other_gres: tuple[tuple[str, int], ...],
    cpus: int,
    usable_mib: int | None,
    cpus_per_core: int,
    cpu_unit: int,
    sockets: int,
    cpus_for_a_gpu: int,
) -> NodeType:
    # Where jobs get whole sockets, one with a specialised core is of no use to them.
    cpus = cpus - cpus % cpu_unit or cpus
    room = {
        GPU: sum(count for _, _, count in gpus),
        **{f"{GPU}:{name}": count for name, _, count in gpus if name},
        **{f"gres/{name}": count for name, count in other_gres},
        "cpu": cpus,
        "mem": sys.maxsize if usable_mib is None else usable_mib,
    }
    return NodeType(
        room,
        {name: card for name, card, _ in gpus},
        cpus_per_core,
        max(min(cpu_unit, cpus), 1),
        sockets,
        cpus_for_a_gpu,
    )
