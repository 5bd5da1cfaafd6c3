"""Who may use a partition."""

from inventory.slurm.snapshot import PartitionReading
from inventory.state.curated import PartitionPolicy
from inventory.wording import series

DEFAULT_QOS = "normal"


def admits_qos(partition: PartitionReading, qos: str) -> bool:
    listed = qos.lower() in map(str.lower, partition.allow_qos or partition.deny_qos)
    return listed == bool(partition.allow_qos)


def slurm_restriction(partition: PartitionReading) -> str:
    """Whom Slurm keeps the partition for, or "" if it is open to all."""
    if partition.root_only:
        return "root"
    if partition.needs_reservation:
        return "jobs with a reservation"
    if partition.allow_groups:
        return f"the group {series(partition.allow_groups, 'or')}"
    if partition.allow_accounts:
        return f"the account {series(partition.allow_accounts, 'or')}"
    if partition.allow_qos and not admits_qos(partition, DEFAULT_QOS):
        return f"the QOS {series(partition.allow_qos, 'or')}"
    return "users who know its name" if partition.hidden else ""


def is_public(partition: PartitionReading, policy: PartitionPolicy) -> bool:
    return not slurm_restriction(partition) if policy.public is None else policy.public


def audience(partition: PartitionReading, policy: PartitionPolicy) -> str:
    if is_public(partition, policy):
        return ""
    return policy.audience or slurm_restriction(partition) or "its owners"
