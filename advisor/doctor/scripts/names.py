"""What a name that the cluster does not have was meant to be."""

import re
from dataclasses import replace

from advisor.doctor.scripts.request import request_of
from advisor.doctor.scripts.script import Call, WrittenOption
from advisor.doctor.scripts.values import accepts
from advisor.scheduler.accounts import listed_for
from advisor.scheduler.blocker import Blocker
from advisor.scheduler.names import known_names, unknown_names
from inventory.catalog.features import speaks_of_a_card
from inventory.slurm.errors import excerpt
from inventory.slurm.request import GPU_OPTIONS
from inventory.spelling import clear_match, did_you_mean, guesses
from inventory.state.cluster import ClusterState
from inventory.wording import listed


def _meant(unknown: Blocker, state: ClusterState) -> str | None:
    written, known = unknown.unknown, known_names(state)
    if unknown.code == "gres" and (written in known["gpu_type"] or speaks_of_a_card(written)):
        return f"gpu:{written}"
    # A neighbour of a node, an account or a QOS is another thing, not a better spelling.
    return None if unknown.code in ("node", "account", "qos") else clear_match(written, known[unknown.code])


def hint(unknown: Blocker, state: ClusterState) -> str:
    written, known = unknown.unknown, known_names(state)
    if meant := _meant(unknown, state):
        return did_you_mean([excerpt(meant)]).lstrip()
    if unknown.code == "gpu_type" and (feature := clear_match(written, known["feature"])):
        return f"Here that name is a feature, not a GPU type. Leave it out and add --constraint={feature}."
    if unknown.code == "feature" and (gres_type := clear_match(written, known["gpu_type"])):
        return f"Here that name is a GPU type, not a feature. Ask for --gres=gpu:{gres_type}:1 instead."
    if unknown.code == "account":  # Not everyone may see the list of accounts.
        return "Run `sacctmgr show user $USER withassoc` to list your accounts."
    if not (names := known[unknown.code]):
        return "Remove the option, because this cluster defines none."
    return f"{did_you_mean(guesses(written, names))} You can choose from {listed(sorted(names))}.".lstrip()


def respelt(call: Call, state: ClusterState | None) -> Call:
    """Put right each misspelt name that has one clear match."""
    if state is None or call.has("clusters"):
        return call
    meant = {
        (each.what, each.unknown): _meant(each, listed_for(state, None))
        for each in unknown_names(state, request_of(call))
    }

    def better(option: WrittenOption) -> WrittenOption:
        token = r"[^,:=]+" if option.name in GPU_OPTIONS else r"[^()\[\]&|,*]+"
        value = re.sub(
            token, lambda found: meant.get((option.name, found[0])) or found[0], option.value or ""
        )
        changed = value != (option.value or "") and option.known and accepts(option.name, value)
        return replace(option, value=value, mended=True) if changed else option

    return replace(call, options=tuple(map(better, call.options))) if meant else call
