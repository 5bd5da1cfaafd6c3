"""What agents have found that an admin should know."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from inventory.catalog import CatalogCard
from inventory.catalog.names import read_name
from inventory.measurements.hardware import Hardware, card_of, read_hardware
from inventory.measurements.matching import is_other_vendor
from inventory.measurements.memory import cards_sized_by_admins
from inventory.measurements.models import NodeMeasurement
from inventory.measurements.report import NodeReport
from inventory.models import Card, GpuGroup
from inventory.slurm import hostlist
from inventory.wording import plural, series

_MEMORY_TOLERANCE = 0.02
"""Drivers differ by a few hundred MiB in what they report for one card."""


@dataclass(frozen=True)
class HardwareFinding:
    hosts: str
    message: str


def findings(measurements: list[NodeMeasurement], groups: list[GpuGroup]) -> list[HardwareFinding]:
    """Nodes with the same finding share a line."""
    if not measurements:
        return []
    of_node: defaultdict[int, list[GpuGroup]] = defaultdict(list)
    for group in groups:
        if group.count and not is_other_vendor(group.gres_type):
            of_node[group.node_id].append(group)
    sized = cards_sized_by_admins(Card.objects.all())
    hosts: defaultdict[str, list[str]] = defaultdict(list)
    for measurement in measurements:
        own = of_node[measurement.node_id]
        # A silent node is listed as such; its last faults may be long mended.
        faults = () if measurement.silent else _faults(measurement.latest, own)
        for message in (*faults, *_disagreements(measurement, own, sized)):
            hosts[message].append(measurement.node.name)
    return [HardwareFinding(hostlist.fold(names), message) for message, names in hosts.items()]


def _faults(report: NodeReport, groups: list[GpuGroup]) -> Iterator[str]:
    if report.error:
        yield f"The agent cannot read the GPUs: {report.error}."
    for gpu in report.gpus:
        if gpu.error:
            yield f"GPU {gpu.index} cannot be read: {gpu.error}."
        if gpu.ecc_uncorrected:
            yield f"GPU {gpu.index} has {plural(gpu.ecc_uncorrected, 'uncorrected ECC error')}."
    seen, listed = len(report.devices()), sum(group.count for group in groups)
    if report.complete and seen < listed:
        yield f"A card is missing: Slurm lists {plural(listed, 'GPU')}, and the agent sees {seen}."


def _disagreements(measurement: NodeMeasurement, groups: list[GpuGroup], sized: set[int]) -> Iterator[str]:
    typed = measurement.node.driver
    # An admin's "550" agrees with 550.54.15.
    if typed and measurement.driver and not f"{measurement.driver}.".startswith(f"{typed}."):
        yield (
            f"The agent reports driver {measurement.driver}, but the portal uses {typed}, "
            "which an admin entered. Clear the node's NVIDIA driver field to use the agent's."
        )
    for group in groups:
        card, measured = group.detected_card, group.measured_mib
        gres = f"gpu:{group.gres_type}" if group.gres_type else "the untyped GRES"
        if not card or not measured:
            hardware = read_hardware(measurement.hardware)
            if hardware and not group.card and (not card or _contradicts(hardware, group, groups)):
                seen = series([f"{count} x {kind.name} {kind.profile}".strip() for kind, count in hardware])
                yield (
                    f"The agent sees {seen}, but the portal cannot tell which card is behind {gres}. "
                    "Choose its card in GPU groups."
                )
            continue
        named: tuple[CatalogCard, ...] = read_name(group.gres_type).cards
        if named and not group.card and card.slug not in {each.slug for each in named}:
            yield f"Slurm calls it {gres}, but the agent measures {card}. The portal uses the measured card."
        if card.pk in sized and card == group.effective_card and differs(card.vram_mib, measured):
            yield (
                f"The agent measures {measured} MiB on the {card.model}, but the portal uses "
                f"{card.vram_mib} MiB, which an admin entered. You can change it under Cards."
            )


def _contradicts(hardware: Hardware, group: GpuGroup, groups: list[GpuGroup]) -> bool:
    """No device is missing, yet too few are the card that Slurm's names point to."""
    slug = getattr(group.detected_card, "slug", "")
    alike = sum(count for kind, count in hardware if getattr(card_of(kind), "slug", None) == slug)
    return alike < group.count and sum(count for _, count in hardware) >= sum(each.count for each in groups)


def differs(stated_mib: int, measured_mib: int) -> bool:
    return abs(stated_mib - measured_mib) > measured_mib * _MEMORY_TOLERANCE
