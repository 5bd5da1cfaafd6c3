"""Stores a report. A routine one leaves the cluster's revision, and so every picture, alone."""

from datetime import datetime

import msgspec
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from inventory.current import ClusterNow
from inventory.discovery import discover_gpus
from inventory.measurements.hardware import NO_HARDWARE, hardware_json
from inventory.measurements.models import NodeMeasurement
from inventory.measurements.report import NodeReport
from inventory.measurements.usage import record_usage
from inventory.models import Node, publish_edits
from inventory.picture.parts import Picture
from inventory.slurm.errors import excerpt

_readings: dict[int, tuple[datetime | None, Picture | None]] = {}


def receive(cluster: ClusterNow, report: NodeReport) -> bool:
    """Whether a lasting fact changed. Raises Http404 for a node that Slurm does not list."""
    picture, now = _slurms_side(cluster), timezone.now()
    nodes = Node.objects.filter(cluster=cluster.id, name=report.node, present=True)
    known = nodes.values_list("pk", "measurement__driver", "measurement__hardware").first()
    if not picture or not known or report.node not in picture.nodes:
        raise Http404(
            f'Slurm lists no node "{excerpt(report.node)}" in cluster {cluster.name}. '
            "Give the agent its name with --node, or its cluster with --cluster."
        )
    node_id, driver, hardware = known
    latest = NodeMeasurement(
        node_id=node_id,
        reported_at=now,
        report=_without_processes(report),
        driver=report.driver or driver or "",
        hardware=hardware_json(report) or hardware or NO_HARDWARE,
    )
    changed = (latest.driver, latest.hardware) != (driver or "", hardware or NO_HARDWARE)
    with transaction.atomic():
        if changed:
            publish_edits()  # first, so that this and a collection take their locks in the same order
        NodeMeasurement.objects.bulk_create(
            [latest],
            update_conflicts=True,
            unique_fields=["node"],
            update_fields=["reported_at", "report", "driver", "hardware"],
        )
        if changed:
            discover_gpus(nodes, [picture.nodes[report.node].reading])
        if not cluster.is_demo:  # where anyone may look at any job
            running = picture.queue.running.get(report.node, [])
            record_usage(cluster.id, node_id, report, running, not cluster.stale, now)
    return changed


@transaction.atomic
def forget(cluster: ClusterNow, node_ids: list[int]) -> None:
    """Go back to what Slurm's names say of these nodes."""
    picture, nodes = cluster.picture, Node.objects.filter(pk__in=node_ids)
    publish_edits()
    NodeMeasurement.objects.filter(node__in=node_ids).delete()
    if picture:
        discover_gpus(
            nodes, [picture.nodes[each.name].reading for each in nodes if each.name in picture.nodes]
        )


def _slurms_side(cluster: ClusterNow) -> Picture | None:
    """A picture of the latest collection, though perhaps not of the latest edit.

    When a thousand agents start, each changes the revision, and must not make the next one rebuild.
    """
    found = _readings.get(cluster.id)
    if found is None or found[0] != cluster.collected_at:
        found = _readings[cluster.id] = (cluster.collected_at, cluster.picture)
    return found[1]


def _without_processes(report: NodeReport) -> str:
    plain = msgspec.to_builtins(report)
    for gpu in plain["gpus"]:
        for device in (gpu, *(gpu["slices"] or ())):
            del device["processes"]
    return msgspec.json.encode(plain).decode()
