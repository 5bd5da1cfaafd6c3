"""What a state is made of."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec import Struct

from inventory.slurm.snapshot import (
    Association,
    FailedCall,
    Holding,
    Job,
    NodeReading,
    PartitionReading,
    Qos,
    Reservation,
    SlurmConfig,
    UnreadableNode,
)
from inventory.state.buckets import Counts, Idle
from inventory.state.curated import BillingUnit, CardFacts, PartitionPolicy
from inventory.state.node_type import NodeType


@dataclass(frozen=True, slots=True, eq=False)
class GroupState:
    """The GPUs of one GRES type on one node."""

    gres_type: str
    card: CardFacts
    used: int | None
    counts: Counts
    idle: Idle

    @property
    def why_not_free(self) -> str:
        return self.idle.why if self.counts.allocated < self.counts.total else ""


@dataclass(frozen=True, slots=True, eq=False)
class NodeState:
    name: str
    reading: NodeReading
    description: str
    driver: str
    """The NVIDIA driver's version, where it is known."""
    groups: tuple[GroupState, ...]
    node_type: NodeType
    counts: Counts
    idle: Idle
    public: bool
    """It is in a public partition that is up."""
    free_cpus: int
    usable_mib: int | None
    """The RAM that all jobs together can have. It is None where Slurm was not told the node's memory."""
    free_mib: int | None
    """It is None where Slurm does not allocate memory."""
    reservations: tuple[Reservation, ...]
    """The reservations of the whole node that are not yet over, soonest first."""
    reserved_cpus: tuple[tuple[Reservation, int], ...] = ()
    """The reservations of only some cores, each with its CPUs."""

    @property
    def state(self) -> str:
        return "+".join(self.reading.state).lower()

    def groups_of(self, gres_type: str | None) -> list[GroupState]:
        return [group for group in self.groups if gres_type in ("", group.gres_type)]


@dataclass(frozen=True, eq=False)
class PartitionState:
    name: str
    reading: PartitionReading
    policy: PartitionPolicy
    public: bool
    audience: str
    """Who may use it, if it is restricted."""
    nodes: tuple[NodeState, ...]
    unseen_nodes: tuple[str, ...]
    """Members of which the reading says nothing: hidden, or unreadable."""
    counts: Counts
    cards: tuple[CardFacts, ...]


@dataclass(frozen=True, slots=True)
class Demand:
    """The waiting jobs that could take a card. A job that could take several counts for each."""

    jobs: int = 0
    gpus: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class CardState:
    card: CardFacts
    counts: Counts
    gres_types: tuple[str, ...]
    nodes: tuple[NodeState, ...]
    partitions: tuple[str, ...]
    why_not_free: tuple[tuple[int, str], ...]
    """Numbers of idle GPUs with the reason, largest first."""
    demand: Demand | None
    """It is None when the queue cannot be seen."""


class Waiting(Struct, frozen=True, gc=False):
    job: Job
    tier: int
    """The priority tier of the highest of its partitions."""
    reach: int
    """The nodes that it could have: a bit for each of `Queue.nodes`."""
    cards: tuple[str, ...]
    competes: bool
    """Only resources keep it waiting. If not, it waits for a limit that other jobs use up."""


@dataclass(frozen=True, eq=False)
class Queue:
    visible: bool
    jobs: tuple[Job, ...]
    running: Mapping[str, list[tuple[Job, Holding]]]
    """The jobs on each node, in the order in which they must end."""
    demand: Mapping[tuple[tuple[str, ...], tuple[str, ...]], Demand]
    """Each key is the partitions that some jobs wait in, and the slugs of the cards that they could take."""
    waiting: list[Waiting]
    """The waiting jobs, in the order in which Slurm considers them."""
    nodes: tuple[NodeState, ...]
    other_jobs: tuple[Job, ...]
    as_of: float


@dataclass(frozen=True, eq=False)
class ClusterState:
    nodes: Mapping[str, NodeState]
    gpu_nodes: tuple[NodeState, ...]
    partitions: Mapping[str, PartitionState]
    cards: Mapping[str, CardState]
    """The cards by slug, smallest first."""
    totals: Counts
    queue: Queue
    qos: Mapping[str, Qos]
    associations: tuple[Association, ...]
    config: SlurmConfig
    unreadable: tuple[UnreadableNode, ...]
    failed_calls: Mapping[str, FailedCall]
    maintenance: tuple[Reservation, ...]
    """The maintenance that has yet to begin on nodes with GPUs, soonest first."""
    billing_unit: BillingUnit
    private: frozenset[str]
    """What only admins are shown: `hidden` partitions, and words of PrivateData."""
    valid_until: float
    """When a reservation next begins or ends."""
