"""Which nodes and cores the reservations take, and the announcement of maintenance."""

from collections import Counter, defaultdict

from inventory.slurm import hostlist
from inventory.slurm.snapshot import Reservation, Snapshot
from inventory.state.cluster import ClusterState
from inventory.state.memoize import memoize
from inventory.wording import plural, roughly, zoned


class Reserved:
    """The reservations that are not yet over. Every list has the soonest first."""

    def __init__(self, snapshot: Snapshot, now: float) -> None:
        self.all = sorted(
            (each for each in snapshot.reservations if each.end > now), key=lambda each: each.start
        )
        self.whole: defaultdict[str, list[Reservation]] = defaultdict(list)
        """By node name, the reservations of the whole node."""
        self.cpus: defaultdict[str, list[tuple[Reservation, int]]] = defaultdict(list)
        """By node name, the reservations of some cores, each with the CPUs that no job of its own holds."""
        nodes = {node.name: node for node in snapshot.nodes} if self.all else {}
        in_use = _cpus_in_reservations(snapshot) if any(each.cores for each in self.all) else Counter()
        for reservation in self.all:
            cores = {name: count for hosts, count in reservation.cores for name in hostlist.expand(hosts)}
            for name in hostlist.expand(reservation.nodes):
                node = nodes.get(name)
                if not (node and name in cores and cores[name] < node.cpus // node.cpus_per_core):
                    self.whole[name].append(reservation)
                    continue
                cpus = cores[name] * node.cpus_per_core
                # Slurm counts these among the node's allocated CPUs too.
                used = min(in_use[name], cpus) if reservation.start <= now else 0
                in_use[name] -= used
                self.cpus[name].append((reservation, cpus - used))


def _cpus_in_reservations(snapshot: Snapshot) -> Counter[str]:
    used: Counter[str] = Counter()
    for job in snapshot.jobs or ():
        for holding in job.holdings if job.in_reservation else ():
            used.update(dict.fromkeys(hostlist.expand(holding.nodes), holding.cpus))
    return used


_NOTICE_SECONDS = 14 * 86400


def announcement(state: ClusterState, now: float) -> str:
    """Announce the next maintenance, if one is near."""
    coming = next((each for each in state.maintenance if now < each.start < now + _NOTICE_SECONDS), None)
    if not coming:
        return ""
    count = _gpu_nodes_in(state, coming)
    where = "all GPU nodes" if count == len(state.gpu_nodes) else plural(count, "GPU node")
    when = f"{zoned(coming.start)}, in {roughly(coming.start - now)}"
    return (
        f"Maintenance of {where} begins {when}. "
        "Your job can start on those nodes only if its time limit ends before then."
    )


@memoize
def _gpu_nodes_in(state: ClusterState, reservation: Reservation) -> int:
    return sum(reservation in node.reservations for node in state.gpu_nodes)
