"""Slurm's `billing` TRES, and what a job comes to."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from inventory.slurm.request import GPU, NO_TIME_LIMIT
from inventory.slurm.units import Tres
from inventory.state.cluster import ClusterState, PartitionState
from inventory.state.curated import BillingUnit
from inventory.state.node_type import NodeType

BILLING = "billing"
_IN_WORDS = {"cpu": "CPUs, not the GPUs, set", "mem": "system RAM, not the GPUs, sets"}


class Cost(NamedTuple):
    billing: int
    """The job's billing TRES. Where it depends on the node, this is the highest."""
    exact: bool
    total: float | None
    """The cost if the job runs to its time limit. Without a limit there is none."""
    unit: BillingUnit
    driver: str
    """`cpu` or `mem`, if that costs more than the GPUs do."""
    tasks: int = 1

    def in_words(self) -> str:
        rate = self.unit.in_words(self.billing * 60 * self.tasks)
        amount = (
            f"{rate} an hour"
            if self.total is None
            else f"{self.unit.in_words(self.total)} at {'their' if self.tasks > 1 else 'its'} time limit"
        )
        driver = f" Its {_IN_WORDS[self.driver]} the price." if self.driver else ""
        subject = f"The {self.tasks:,} tasks together cost" if self.tasks > 1 else "It costs"
        return f"{subject} {'' if self.exact else 'up to '}{amount}.{driver}"

    def times(self, tasks: int) -> "Cost":
        """`billing` stays that of one task, as Slurm shows it."""
        return self._replace(total=self.total and self.total * tasks, tasks=tasks)


def billing(state: ClusterState, partition: PartitionState, tres: Tres) -> int:
    if not partition.reading.billing_weights:
        return tres.get("cpu", 0)
    parts, flags = _parts(partition, tres), state.config.priority_flags or ()
    if "MAX_TRES_GRES" in flags or "MAX_TRES" in flags:
        added = [name for name in parts if name.startswith("gres/") and "MAX_TRES_GRES" in flags]
        largest = max((parts[name] for name in parts.keys() - set(added)), default=0)
        return int(largest + sum(parts[name] for name in added))
    return int(sum(parts.values()))


def _parts(partition: PartitionState, tres: Tres) -> dict[str, float]:
    weights = partition.reading.billing_weights or {}
    return {name: amount * weights[name.lower()] for name, amount in tres.items() if name.lower() in weights}


def cost_of(
    state: ClusterState,
    partition: PartitionState,
    allocations: Mapping[NodeType, Tres],
    qos: str,
    minutes: int,
) -> Cost | None:
    """The cost is unknown where the weights are, or the memory that is billed is."""
    weights = partition.reading.billing_weights
    if weights is None or not allocations:
        return None
    by_type = any(name.startswith(f"{GPU}:") for name in weights)
    alike = {
        (id(tres), node_type if by_type else None): (node_type, tres)
        for node_type, tres in allocations.items()
    }
    outcomes = [
        each
        for node_type, tres in alike.values()
        for each in (_typed(node_type, tres) if by_type else [tres])
    ]
    if weights.get("mem") and state.config.tracks_memory and not all("mem" in each for each in outcomes):
        return None
    bills = [billing(state, partition, each) for each in outcomes]
    parts = _parts(partition, outcomes[bills.index(most := max(bills))])
    of_gpus = sum(amount for name, amount in parts.items() if name.startswith(GPU))
    driver = max(_IN_WORDS, key=lambda name: parts.get(name, 0))
    # Without slurm.conf, it is not known whether the weights add up or the largest counts.
    exact = min(bills) == most and (state.config.priority_flags is not None or len(parts) < 2)
    total = None if minutes == NO_TIME_LIMIT else most * minutes * usage_factor(state, qos)
    return Cost(most, exact, total, state.billing_unit, driver if parts.get(driver, 0) > of_gpus else "")


def _typed(node_type: NodeType, tres: Tres) -> Iterable[Tres]:
    """An untyped request is billed for the type that it gets."""
    if any(name.startswith(f"{GPU}:") for name in tres) or GPU not in tres:
        return [tres]
    return [tres | {f"{GPU}:{name}": tres[GPU]} for name in node_type.cards]


def usage_factor(state: ClusterState, qos: str) -> float:
    return state.qos[qos].usage_factor if qos in state.qos else 1


def factor_before_start(state: ClusterState, qos: str) -> float:
    """What Slurm scales a request by, when it holds it against a limit on minutes."""
    scaled = qos in state.qos and "usagefactorsafe" in state.qos[qos].flags
    return usage_factor(state, qos) if scaled else 1
