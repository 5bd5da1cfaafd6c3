"""The one function that reads Slurm, whether Celery, the embedded loop or cron starts it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from msgspec import structs

from inventory.collecting.discovery import discover
from inventory.collecting.expiry import expire_old
from inventory.collecting.lease import LeaseTaken, lease
from inventory.models import Cluster, Collection, StoredSnapshot
from inventory.models.cluster import validate_cluster_name
from inventory.models.curated import new_revision
from inventory.slurm import hostlist
from inventory.slurm.completeness import unexplained_loss
from inventory.slurm.errors import SlurmError
from inventory.slurm.snapshot import Job, NodeReading, PartitionReading, Snapshot


@transaction.atomic
def ensure_cluster(name: str, source: str) -> Cluster:
    validate_cluster_name(name)
    Cluster.objects.bulk_create([Cluster(name=name)], ignore_conflicts=True)
    cluster = Cluster.objects.get(name=name)
    Collection.objects.get_or_create(cluster=cluster, defaults={"source": source})
    return cluster


def collect(cluster: Cluster, read: Callable[[], Snapshot], wait: bool = True) -> Snapshot:
    """Store a new reading. On SlurmError the last good one stays, marked stale."""
    try:
        snapshot = _store_reading(cluster, read, wait)
    except SlurmError:
        expire_old(cluster)  # Agents go on reporting while Slurm is down.
        raise
    expire_old(cluster)
    return snapshot


def _store_reading(cluster: Cluster, read: Callable[[], Snapshot], wait: bool) -> Snapshot:
    with lease(cluster, wait) as held:
        started = timezone.now()
        try:
            snapshot = _without_unrelated_jobs(read())
            _refuse_if_incomplete(cluster, snapshot)
        except SlurmError as error:
            held.update(error=str(error), failures=F("failures") + 1)
            raise
        stored = StoredSnapshot(cluster=cluster, json=msgspec.json.encode(snapshot).decode())
        with transaction.atomic():
            if not held.update(
                collected_at=started, error="", revision=new_revision(), reading=new_revision()
            ):
                raise LeaseTaken(
                    f"a newer collection of {cluster} finished first, so this reading was dropped"
                )
            discover(cluster, snapshot)
            stored.save()
    return snapshot


class _LastReading(msgspec.Struct):
    """A stored snapshot without its queue, which is most of it."""

    nodes: tuple[NodeReading, ...]
    partitions: tuple[PartitionReading, ...] = ()


def _refuse_if_incomplete(cluster: Cluster, snapshot: Snapshot) -> None:
    """Slurm can hide a node for good, so a loss that it repeats for long enough is believed."""
    stored = StoredSnapshot.objects.filter(cluster=cluster).values_list("json", flat=True).first()
    if stored and (loss := unexplained_loss(msgspec.json.decode(stored, type=_LastReading), snapshot)):
        long_ago = timezone.now() - timedelta(seconds=settings.STALE_SECONDS)
        if not Collection.objects.filter(cluster=cluster, error=loss, collected_at__lt=long_ago).exists():
            raise SlurmError(loss)


def _without_unrelated_jobs(snapshot: Snapshot) -> Snapshot:
    """Keep the jobs that want a GPU, and those that hold or could take a GPU node's CPUs."""
    if not snapshot.jobs:
        return snapshot
    nodes = {node.name for node in snapshot.nodes if node.gpus}
    partitions = {name for node in snapshot.nodes if node.gpus for name in node.partitions}

    limits_count = bool(snapshot.qos or snapshot.associations)

    def matters(job: Job) -> bool:
        if job.gpus or partitions.isdisjoint(job.partitions):
            return bool(job.gpus)
        return job.pending or any(not nodes.isdisjoint(hostlist.expand(each.nodes)) for each in job.holdings)

    kept: dict[bool, list[Job]] = {True: [], False: []}
    for job in snapshot.jobs:
        kept[matters(job)].append(job)
    others = (structs.replace(job, name="", holdings=()) for job in kept[False] if limits_count)
    return replace(snapshot, jobs=tuple(kept[True]), other_jobs=tuple(others))
