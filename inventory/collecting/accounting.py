"""Reads a cluster's accounting, for new records, late records and the import."""

from collections.abc import Callable

import msgspec
from django.conf import settings

from inventory.collecting.sources import slurm_source
from inventory.models import Cluster, Collection, StoredSnapshot
from inventory.slurm.ended import EndedJob
from inventory.slurm.errors import SlurmError
from inventory.slurm.request import GPU
from inventory.slurm.snapshot import SlurmConfig

OVERLAP_SECONDS = 300
"""A job's record, its last steps and its AdminComment reach the database a little after its end."""
Read = Callable[[int, int, float], list[EndedJob]]
"""It takes a window's start and end, and a time.monotonic() deadline."""


class NoAccountingError(Exception):
    """The cluster has no ended jobs to read. The message says why."""


class _Settings(msgspec.Struct):
    """A stored snapshot without its nodes and queue."""

    config: SlurmConfig = msgspec.field(default_factory=SlurmConfig)


def accounting_of(cluster: Cluster) -> Read:
    """It does not call Slurm itself, so a page may use it to learn whether there is anything to read."""
    config = _config(cluster)
    if (recorded := config.recorded_tres) == ():
        raise NoAccountingError(f"Cluster {cluster.name} keeps no past jobs, because it has no slurmdbd.")

    def read(start: int, end: int, deadline: float) -> list[EndedJob]:
        if recorded and not any(name.startswith(GPU) for name in recorded):
            raise SlurmError("Slurm does not record who had GPUs: add gres/gpu to AccountingStorageTRES")
        jobs = slurm_source(cluster.name).ended_jobs(start, end, deadline)
        return [job._replace(ram_includes_cache=config.ram_includes_cache) for job in jobs]

    return read


def _config(cluster: Cluster) -> SlurmConfig:
    if not settings.JOB_DAYS:
        raise NoAccountingError("The portal keeps no jobs, because GPU_PORTAL_JOB_DAYS is 0.")
    if not Collection.objects.filter(cluster=cluster, source=Collection.Source.SLURM).exists():
        raise NoAccountingError(
            f"Cluster {cluster.name} is a demo or comes from saved output, so it has no accounting to read."
        )
    if not (stored := StoredSnapshot.objects.filter(cluster=cluster).values_list("json", flat=True).first()):
        raise NoAccountingError(
            f"Slurm has not been read yet. Run `gpu-portal collect --cluster {cluster.name}` first."
        )
    return msgspec.json.decode(stored, type=_Settings).config
