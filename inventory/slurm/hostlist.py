"""Host lists such as `gpu[01-04,07]`, expanded only once their size is known to be sane."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException
from ClusterShell.RangeSet import RangeSetException

from inventory.slurm.errors import SlurmError, excerpt

MAX_HOSTS = 100_000
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}")
# Slurm's grammar only: ClusterShell's operators, groups and steps are left out.
_ITEM = re.compile(r"((?:[A-Za-z0-9_.-]++|\[[0-9,-]++\])++)(?:,|$)")
_RANGE = re.compile(r"([0-9]{1,12})(?:-([0-9]{1,12}))?")


def is_host_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def count(hostlist: str) -> int:
    """How many hosts the list names, repeats included. Refuses a list past the limit."""
    total = position = 0
    while position < len(hostlist):
        item = _ITEM.match(hostlist, position)
        if not item:
            raise _unreadable(hostlist)
        size = 1
        for brackets in re.findall(r"\[(.*?)\]", item[1]):
            ranges = [_RANGE.fullmatch(part) for part in brackets.split(",")]
            sizes = [int(found[2] or found[1]) - int(found[1]) + 1 if found else 0 for found in ranges]
            if min(sizes) < 1:
                raise _unreadable(hostlist)
            size = min(size * sum(sizes), MAX_HOSTS + 1)
        total += size
        if total > MAX_HOSTS:
            raise SlurmError(f'the host list "{excerpt(hostlist, 60)}" names more than {MAX_HOSTS:,} hosts')
        position = item.end()
    return total


def expand(hostlist: str) -> tuple[str, ...]:
    if not hostlist:
        return ()
    return (hostlist,) if is_host_name(hostlist) else _expand_ranges(hostlist)


@lru_cache(maxsize=256)
def _expand_ranges(hostlist: str) -> tuple[str, ...]:
    count(hostlist)
    try:
        return tuple(NodeSet(hostlist, resolver=RESOLVER_NOGROUP))
    except (NodeSetException, RangeSetException, ValueError) as error:
        raise _unreadable(hostlist) from error


def fold(names: Iterable[str]) -> str:
    nodes = NodeSet.fromlist(names, resolver=RESOLVER_NOGROUP)
    # Folding on the last number alone gives a list that every Slurm release reads.
    nodes.fold_axis = [-1]
    return str(nodes)


def _unreadable(hostlist: str) -> SlurmError:
    return SlurmError(f'"{excerpt(hostlist, 60)}" is not a host list such as gpu[01-04,07]')
