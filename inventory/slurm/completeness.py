"""Tells half a listing from a cluster that has shrunk."""

import re
from collections.abc import Sequence
from typing import Protocol

from inventory.slurm import hostlist
from inventory.slurm.errors import SlurmError, excerpt
from inventory.slurm.snapshot import NodeReading, PartitionReading, Snapshot

# Slurm drops such nodes from its listing when they power down, though partitions go on naming them.
_COME_AND_GO = frozenset({"CLOUD", "DYNAMIC", "DYNAMIC_FUTURE", "DYNAMIC_NORM"})
_BLANK_LINE = re.compile(r"\n\r?\n")


class Listed(Protocol):
    @property
    def nodes(self) -> Sequence[NodeReading]: ...
    @property
    def partitions(self) -> Sequence[PartitionReading]: ...


def refuse_if_cut(listing: str, first_key: str, what: str) -> None:
    """scontrol ends each record with a blank line."""
    last_record = listing.rfind(f"\n{first_key}=") + 1
    if listing.startswith(f"{first_key}=", last_record) and not _BLANK_LINE.search(listing, last_record):
        raise SlurmError(f"the listing of {what} was cut short")


def unexplained_loss(last: Listed, new: Snapshot) -> str:
    """What has gone since the last reading although the new one still refers to it, or ""."""
    if not new.partitions:
        return ""
    listed = {node.name for node in new.nodes} | {node.name for node in new.unreadable}
    nodes = {
        each.name for each in last.nodes if each.name not in listed and _COME_AND_GO.isdisjoint(each.state)
    }
    if nodes and (nodes := nodes & _members(new.partitions)):
        return f"the listing of nodes lacks {excerpt(hostlist.fold(nodes))}, which partitions still name"
    partitions = {each.name for each in last.partitions} - {each.name for each in new.partitions}
    if partitions := partitions & {name for node in new.nodes for name in node.partitions}:
        return (
            f"the listing of partitions lacks {excerpt(','.join(sorted(partitions)))}, which nodes still name"
        )
    return ""


def _members(partitions: Sequence[PartitionReading]) -> set[str]:
    return {name for partition in partitions for name in hostlist.expand(partition.nodes)}
