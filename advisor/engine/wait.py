"""An estimate of the wait, from the time limits of the jobs ahead."""

import heapq
import math

from advisor.engine.answer import WaitEstimate
from advisor.engine.pools import Member
from advisor.engine.sizing import Fit
from inventory.picture.parts import Picture
from inventory.wording import plural


def estimate_wait(picture: Picture, fit: Fit, now: float) -> WaitEstimate | None:
    """None when no time limit says when the way will be clear, as with a drained node."""
    if not picture.queue.visible:
        return None
    members = [
        member
        for member in fit.pool.members
        if member.shape in fit.shapes and member.node.idle.bucket not in ("unavailable", "unknown")
    ]
    soonest = heapq.nsmallest(fit.size.nodes, (_room_at(picture, fit, member, now) for member in members))
    if len(soonest) < fit.size.nodes or soonest[-1] == math.inf:
        return None
    demands = [
        picture.queue.demand[card.slug] for card in fit.pool.cards if card.slug in picture.queue.demand
    ]
    backlog = (
        sum(demand.unplanned_gpu_minutes for demand in demands)
        * 60
        / sum(each.shape.gpus for each in members)
    )
    seconds = round(soonest[-1] - now + backlog)
    if seconds <= 0:
        return None
    waiting = max((demand.jobs for demand in demands), default=0)
    ahead = f" and {plural(waiting, 'waiting job')}" if waiting else ""
    basis = f"From reservations and the time limits of the running jobs{ahead}. Jobs often end sooner."
    return WaitEstimate(seconds, basis)


def _room_at(picture: Picture, fit: Fit, member: Member, now: float) -> float:
    node, size, gres_type = member.node, fit.size, fit.pool.selector.gres_type
    if node.idle.bucket == "reserved" and not node.reservations:
        return math.inf
    gpus_short = size.gpus - member.idle_gpus
    cpus_short = member.shape.granted_cpus(size.cpus) - node.free_cpus
    mib_short = 0 if node.free_mib is None else size.mem_mib - node.free_mib
    moment = now
    for job, holding in picture.queue.running.get(node.name, ()):
        if gpus_short <= 0 and cpus_short <= 0 and mib_short <= 0:
            break
        moment = max(job.end or math.inf, now)
        gpus_short -= sum(count for kind, count in holding.gpus if not gres_type or kind in ("", gres_type))
        cpus_short -= holding.cpus
        mib_short -= holding.memory_mib
    if gpus_short > 0 or cpus_short > 0 or mib_short > 0:
        return math.inf
    tier = fit.pool.partition.reading.priority_tier
    planned: list[tuple[float, float]] = [(each.start, each.end) for each in node.reservations]
    planned += [
        (each.start, each.end)
        for each in picture.queue.claims.get(node.name, ())
        if each.priority_tier >= tier
    ]
    for begins, ends in sorted(planned):
        if moment + size.minutes * 60 > begins:
            moment = max(moment, ends)
    return moment
