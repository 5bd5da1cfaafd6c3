from argparse import ArgumentParser

from django.core.management import BaseCommand, CommandError
from django.http import Http404

from inventory.clusters.now import ClusterNow, all_clusters, choose


class ClusterCommand(BaseCommand):
    """A command that acts on one cluster."""

    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--cluster", metavar="NAME", help="the cluster's name (default: the first one that was added)"
        )

    def cluster(self, name: str | None) -> ClusterNow:
        try:
            cluster = choose(all_clusters(), name)
        except Http404 as error:
            raise CommandError(str(error)) from error
        if not cluster.name:
            raise CommandError("There is no cluster yet. Run `gpu-portal collect` first.")
        return cluster
