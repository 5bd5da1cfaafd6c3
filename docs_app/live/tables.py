"""The guide's tables."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from advisor.engine.advise import options_for
from advisor.engine.need import Need
from advisor.engine.targets import targets_for
from advisor.models.site_notes import site_notes
from advisor.outputs.shell import quote_option
from advisor.scheduler.accounts import account_qos_choices, listed_for
from advisor.scheduler.limits import limits as limits_of
from advisor.scheduler.limits import max_mem_per_cpu
from advisor.workloads.software import toolkit_range
from inventory.clusters.now import ClusterNow
from inventory.slurm import hostlist
from inventory.slurm.request import GPU
from inventory.state.cluster import ClusterState
from inventory.wording import gb

Block = tuple[str, dict[str, Any]] | None
"""A template and its context, or None if this cluster has nothing to show there."""

_CHOOSES_THE_CARD = (
    "--partition=",
    "--account=",
    "--qos=",
    "--gres=",
    "--gpus",
    "--constraint=",
    "--exclude=",
)


def _table(label: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> Block:
    named = [list(zip(header, row, strict=True)) for row in rows]
    return ("docs_app/table.html", {"label": label, "header": header, "rows": named}) if rows else None


def cards(cluster: ClusterNow, state: ClusterState) -> Block:
    requests = {
        option.card.slug: " ".join(
            quote_option(arg) for arg in option.args if arg.startswith(_CHOOSES_THE_CARD)
        )
        for option in options_for(state, site_notes(cluster).steered(Need()), None)
    }
    rows = [
        (view, requests.get(slug))
        for slug, view in listed_for(state, None).cards.items()
        if view.card.identified
    ]
    return ("docs_app/cards.html", {"rows": rows}) if rows else None


def nodes(cluster: ClusterNow, state: ClusterState) -> Block:
    alike = defaultdict(list)
    for node in listed_for(state, None).gpu_nodes:
        gpus = ", ".join(
            f"{group.counts.total} \N{MULTIPLICATION SIGN} {group.card.name}" for group in node.groups
        )
        alike[gpus, node.reading.cpus, gb(node.reading.memory_mib), ", ".join(node.reading.features)].append(
            node.name
        )
    rows = [(hostlist.fold(names), *facts) for facts, names in alike.items()]
    return _table("Nodes", ("Nodes", "GPUs", "CPUs", "System RAM", "Features"), rows)


def partitions(cluster: ClusterNow, state: ClusterState) -> Block:
    with_gpus = sorted(
        (each for each in listed_for(state, None).partitions.values() if each.cards),
        key=lambda each: not each.public,
    )
    return ("inventory/partition_table.html", {"partitions": with_gpus}) if with_gpus else None


def limits(cluster: ClusterNow, state: ClusterState) -> Block:
    """Only public partitions are listed."""
    found: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for slug, view in state.cards.items():
        for partition, rule, _, pool in targets_for(state, slug, frozenset(), state.cards[slug].partitions):
            if partition.public:
                account_qos = account_qos_choices(state, partition, None, rule.account, rule.qos)[0]
                bounds = limits_of(state, partition, rule, None, account_qos.account, account_qos.qos)
                shown = (GPU, pool.resource, "cpu", "mem", "node", "time")
                words = [f"{each.in_words(partition.name)}." for each in bounds if each.resource in shown]
                if mem_per_cpu := max_mem_per_cpu(state, partition):
                    words.append(f"You need one CPU for each {gb(mem_per_cpu)} of system RAM.")
                found[partition.name, view.card.name if rule.card else ""] |= dict.fromkeys(words)
    rows = [
        (f"{name} {card}".strip(), " ".join(words) or "It has no limits.")
        for (name, card), words in found.items()
    ]
    return _table("Limits", ("Partition", "Limits"), rows)


def toolkits(cluster: ClusterNow, state: ClusterState) -> Block:
    rows = []
    for card in (view.card for view in listed_for(state, None).cards.values()):
        if span := toolkit_range(card):
            releases = f"{span[0]} to {span[1]}" if span[1] else f"{span[0]} and later"
            rows.append((card.name, card.architecture, card.compute_capability, releases))
    return _table(
        "CUDA toolkits",
        ("Card", "Architecture", "Compute capability", "CUDA toolkits that build for it"),
        rows,
    )


def issues(cluster: ClusterNow, state: ClusterState) -> Block:
    """Leave out the issues that concern only cards which this cluster lacks."""
    here = [
        issue
        for issue in site_notes(cluster).issues
        if any(issue.on_card(view.card) for view in listed_for(state, None).cards.values())
    ]
    return "advisor/issues.html", {"issues": here}
