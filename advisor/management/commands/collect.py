from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from advisor.jobs.free import collect_and_record, free_now
from advisor.polling import digest_ended, read_live
from inventory.collecting.collection import ensure_cluster
from inventory.collecting.ended_jobs import collect_ended, failure_of
from inventory.collecting.failed_calls import describe
from inventory.collecting.lease import LeaseTaken
from inventory.collecting.sources import DEFAULT_CLUSTER
from inventory.management.base import ClusterCommand
from inventory.models import Cluster, Collection
from inventory.slurm.errors import SlurmError
from inventory.slurm.snapshot import Snapshot
from inventory.slurm.sources.saved import SavedSource
from inventory.wording import plural

Source = Collection.Source
_LISTINGS = {
    "nodes": "-a -d show node",
    "partitions": "-a show partition",
    "reservations": "show reservation",
    "jobs": "-a -d show job",
}


class Command(ClusterCommand):
    help = "Read the cluster once, from Slurm or from saved scontrol output. A new cluster is added."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        for name, command in _LISTINGS.items():
            parser.add_argument(
                f"--{name}-file",
                type=Path,
                metavar="FILE",
                help=f"the saved output of `scontrol {command}`, as text or JSON",
            )

    def handle(self, *args: Any, **options: Any) -> None:
        files = [options[f"{name}_file"] for name in _LISTINGS]
        if any(files) and not files[0]:
            raise CommandError("Add --nodes-file. The portal cannot read the other files without the nodes.")
        first = Cluster.objects.values_list("name", flat=True).first()
        name = options["cluster"] or first or next(iter(settings.CLUSTERS), DEFAULT_CLUSTER)
        try:
            snapshot = _from_files(name, SavedSource(*files)) if files[0] else _from_slurm(name)
        except (SlurmError, LeaseTaken) as error:
            raise CommandError(f"Cannot read cluster {name}: {error}") from error
        except ValidationError as error:
            raise CommandError(error.messages[0]) from error
        for failure in snapshot.failed_calls:
            self.stderr.write(describe(failure))
        if not files[0] and collect_ended(cluster := Cluster.objects.get(name=name), yields=False):
            self.stderr.write("".join(failure_of(cluster.pk)))
        for node in snapshot.unreadable:
            self.stderr.write(f"Node {node.name} was left out: {node.cause}")
        stored = self.cluster(name)
        digest_ended(stored)
        if state := stored.state:
            sizes = f"{plural(len(state.nodes), 'node')}, {plural(state.totals.total, 'GPU')}"
            self.stdout.write(f"{name}: {sizes}, {free_now(stored).total} free.")
            if unknown := sum(view.counts.total for view in state.cards.values() if not view.card.identified):
                self.stdout.write(
                    f"The portal cannot identify {plural(unknown, 'GPU')}. Choose the card under Needs "
                    "attention in the admin, or run `gpu-portal import_inventory`."
                )


def _from_files(name: str, source: SavedSource) -> Snapshot:
    if Cluster.objects.filter(name=name).exists():
        cluster = ensure_cluster(name, Source.FILE)
        never_read = cluster.collection.collected_at is None
        snapshot = collect_and_record(cluster, source.read)
        if never_read:
            Collection.objects.filter(cluster=cluster).update(source=Source.FILE)
        return snapshot
    # A mistyped file name should not leave an empty cluster behind.
    snapshot = source.read()
    return collect_and_record(ensure_cluster(name, Source.FILE), lambda: snapshot)


def _from_slurm(name: str) -> Snapshot:
    cluster = ensure_cluster(name, Source.SLURM)
    return collect_and_record(cluster, lambda: read_live(cluster, thrifty=False))
