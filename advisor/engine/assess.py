"""Whether a need can run on one card, and through which requests."""

from collections.abc import Iterable
from dataclasses import replace

from advisor.engine.advice import Reason
from advisor.engine.candidates import Candidate, candidates_for
from advisor.engine.need import Need
from advisor.engine.options import not_owned_by_custom
from advisor.engine.suitability import avoided, avoided_names, card_reasons
from advisor.engine.targets import Target, targets_for
from advisor.scheduler.accounts import listed_for, usable_partitions
from inventory.state.architectures import card_architectures
from inventory.state.cluster import ClusterState
from inventory.state.curated import CardFacts
from inventory.state.memoize import memoize
from inventory.wording import listed


def assess(
    state: ClusterState, card: CardFacts, need: Need, now: float | None
) -> tuple[list[Candidate], tuple[Reason, ...]]:
    """The requests that can run on this card, or the reasons why there is none."""
    if reasons := tuple(card_reasons(card, need)):
        return [], reasons
    view, allowed = state.cards[card.slug], allowed_partitions(state, need, card)
    if not targets_for(state, card.slug, frozenset(), allowed):
        return [], (_out_of_reach(need, _reached_through(state, card.slug), state),)
    targets, candidates = usable_targets(state, card, need, allowed), []
    # A job that can be preempted is the answer only where there is no other.
    for preemptible in (False, True):
        candidates += [
            each for target in targets for each in candidates_for(state, target, need, now, preemptible)
        ]
        if usable := [each for each in candidates if not each.reasons]:
            return not_owned_by_custom(usable, need), ()
    for other in () if need.architecture else card_architectures(state, card.slug)[1:]:
        if usable := assess(state, card, replace(need, architecture=other), now)[0]:
            return usable, ()
    kept_off = tuple(
        reason
        for names, reason in avoided(state, need, card)
        if any(node.name in names for node in view.nodes)
    )
    closest = min(
        (each.reasons for each in candidates),
        key=lambda found: loss(need, (each.change for each in found)),
        default=(),
    )
    return [], closest + kept_off


def usable_targets(
    state: ClusterState, card: CardFacts, need: Need, partitions: Iterable[str]
) -> list[Target]:
    return targets_for(state, card.slug, avoided_names(state, need, [card]), partitions)


def allowed_partitions(state: ClusterState, need: Need, card: CardFacts) -> list[str]:
    """The card's partitions that the need names or, if it names none, that are meant for its user."""
    usable = need.partitions or usable_partitions(state, need.user)
    names = state.cards[card.slug].partitions
    return [
        name for name in names if name in usable or (not need.partitions and state.partitions[name].public)
    ]


@memoize
def _reached_through(state: ClusterState, slug: str) -> list[str]:
    targets = targets_for(state, slug, frozenset(), state.cards[slug].partitions)
    return sorted({target.partition.name for target in targets})


def _out_of_reach(need: Need, names: list[str], state: ClusterState) -> Reason:
    if not names:
        return Reason(
            "partition",
            "You cannot ask Slurm for this particular card. It is in no partition, or it has no name of its "
            "own in Slurm (a GRES type). Ask an admin.",
        )
    names = [name for name in names if name in listed_for(state, need.user, need.partitions).partitions]
    if not names:
        return Reason(
            "partition", f"It is in no partition that {'you named' if need.partitions else 'is open to you'}."
        )
    if need.partitions:
        return Reason("partition", f"It is not in the partitions you named, only in {listed(names)}.")
    owners = [f"{name} (for {state.partitions[name].audience})" for name in names]
    kind = "partition that you are known to have access to" if need.user else "public partition"
    return Reason("partition", f"It is in no {kind}, only in {listed(owners)}.")


def loss(need: Need, changes: Iterable[tuple[str, object] | None]) -> float:
    """Add up the fraction that each change takes from the need. None means that no change would help."""
    total = 0.0
    for change in changes:
        if change is None:
            return float("inf")
        asked, offered = getattr(need, change[0]), change[1]
        if isinstance(asked, int | float) and isinstance(offered, int | float) and asked > 0:
            total += 1 - min(asked, offered) / max(asked, offered)
        else:
            total += 1
    return total
