"""Reads a cluster's picture from the database."""

import time

import msgspec

from inventory.models import Card, GpuGroup, Node, Partition, StoredSnapshot
from inventory.picture.build import build_picture
from inventory.picture.curated import Curated
from inventory.picture.parts import Picture
from inventory.slurm.snapshot import Snapshot


def load_picture(cluster_id: int) -> Picture:
    snapshot = msgspec.json.decode(StoredSnapshot.objects.get(pk=cluster_id).json, type=Snapshot)
    groups = list(
        GpuGroup.objects.filter(node__cluster=cluster_id).values_list(
            "node__name", "gres_type", "card", "detected_card"
        )
    )
    cards = {card.pk: card.facts() for card in Card.objects.all()}
    nodes = Node.objects.filter(cluster=cluster_id)
    partitions = Partition.objects.filter(cluster=cluster_id).prefetch_related("rules__card")
    curated = Curated(
        cards={
            (node, gres_type): cards[chosen or detected]
            for node, gres_type, chosen, detected in groups
            if (chosen or detected) in cards
        },
        descriptions=dict(nodes.exclude(description="").values_list("name", "description")),
        drivers=dict(nodes.exclude(driver="").values_list("name", "driver")),
        policies={partition.name: partition.policy() for partition in partitions},
    )
    return build_picture(snapshot, curated, time.time())
