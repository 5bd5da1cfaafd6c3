"""Whether a job held GPUs that it did not need."""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

from advisor.engine.need import Need
from advisor.engine.variations import Variations
from advisor.jobs.rightsizing import Use, on_a_smaller_card
from advisor.models.site_notes import site_notes
from advisor.scheduler.accounts import SlurmUser
from inventory.clusters.now import ClusterNow
from inventory.measurements.models import JobUsage
from inventory.state.accounts import accounts
from inventory.state.cluster import ClusterState
from inventory.state.memoize import memoize
from inventory.wording import floor_gb

_OF_A_REQUEST = (
    *("partition", "account", "qos", "gpus", "nodes"),
    *("tasks_per_node", "cpus", "memory_mib", "minutes"),
)
JUDGED_BY = ("user", "card", "vram_mib", "peak_mib", *_OF_A_REQUEST)


class SmallerCards:
    """Judges jobs against the cluster as it is now, since that is where their owners would run them next."""

    def __init__(self, cluster: ClusterNow) -> None:
        self._state = cluster.state
        views = self._state.cards if self._state else {}
        self.cards = {slug: view.card for slug, view in views.items() if view.card.identified}
        self._sizes = sorted({floor_gb(card.vram_mib) for card in self.cards.values()})
        self._need = site_notes(cluster).steered(Need())

    def for_job(self, job: Any) -> str:
        """The smaller card's slug, or "" if none would do. The job is a row with the fields of JUDGED_BY."""
        state, use = self._state, Use(job.card, job.vram_mib, job.peak_mib)
        if state is None or use.looks_reserved or not (vram_gb := use.vram_gb):
            return ""
        # Jobs that differ only in their peaks, and would fit the same cards, are evaluated as one.
        asked = [getattr(job, name) for name in _OF_A_REQUEST]
        kind = (_rights(state, job.user), job.card, job.vram_mib, bisect_left(self._sizes, vram_gb), *asked)
        if kind not in (known := _judged(state)):
            request = JobUsage(**dict(zip(_OF_A_REQUEST, asked, strict=True))).request
            vary = Variations(state, replace(self._need, user=SlurmUser(job.user)), None)
            smaller = on_a_smaller_card(vary, request, use)
            known[kind] = smaller.cards[0].slug if smaller else ""
        return known[kind]


@memoize
def _judged(state: ClusterState) -> dict[tuple[object, ...], str]:
    return {}


@memoize
def _rights(state: ClusterState, user: str) -> str:
    """The same for users whom Slurm lets ask for the same."""
    own = accounts(state).of_user.get(user, ())
    return repr([replace(each, user="", fair_share=None, minutes_spent=None) for each in own])
