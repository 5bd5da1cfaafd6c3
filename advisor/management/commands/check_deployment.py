import time
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command

from advisor.engine.need import Need
from advisor.engine.trial_requests import trial_requests
from advisor.outputs.shell import directives, quote_option
from inventory.clusters.now import ClusterNow, all_clusters
from inventory.collecting.drift import find_drift
from inventory.collecting.sources import slurm_source
from inventory.management.base import ClusterCommand
from inventory.models import Collection
from inventory.slurm.errors import SlurmError
from inventory.slurm.sources.commands import CommandSource
from inventory.wording import plural, series


class Command(ClusterCommand):
    help = "Check that Slurm answers, all cards are identified, and Slurm accepts the suggested requests."
    failures = 0

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--account", default="", help="the Slurm account to test with, if jobs at your site must name one"
        )
        parser.add_argument(
            "--partition",
            action="append",
            default=[],
            help="test this partition in place of the public ones; repeat it to test several",
        )

    def handle(
        self, *args: Any, cluster: str | None, account: str, partition: list[str], **options: Any
    ) -> None:
        if all_clusters() and (known := self.cluster(cluster)).source != Collection.Source.SLURM:
            raise CommandError(
                f"Cluster {known.name} is not read from Slurm (its source is: {known.source}), so there is "
                "nothing to check. Choose another with --cluster."
            )
        call_command("collect", cluster=cluster, stdout=self.stdout, stderr=self.stderr)
        self._report("ok", "Slurm answers.")
        current = self.cluster(cluster)
        self._check_inventory(current)
        self._check_requests(current, Need(account=account, partitions=tuple(partition)))
        if self.failures:
            raise CommandError(f"{plural(self.failures, 'check')} failed.")

    def _report(self, verdict: str, message: str) -> None:
        self.failures += verdict == "FAIL"
        self.stdout.write(f"{verdict:<5} {message}")

    def _check_inventory(self, cluster: ClusterNow) -> None:
        drift = find_drift(cluster)
        for failure in drift.failed_calls:
            self._report("warn", failure)
        for node in drift.unreadable:
            self._report("FAIL", f"The portal cannot read node {node.name}: {node.cause}")
        for kind in drift.unidentified:
            gpus = f'GPUs of type "{kind.gres_type}"' if kind.gres_type else "untyped GPUs"
            self._report(
                "FAIL",
                f"The {gpus} on {kind.hosts} are unidentified. Choose their card under Needs attention in "
                "the admin, or run `gpu-portal import_inventory`.",
            )
        if not drift.unidentified:
            self._report("ok", "All cards are identified.")
        if drift.unconfirmed:
            names = series([partition.name for partition in drift.unconfirmed])
            self._report(
                "warn",
                f"The portal assumes that anyone may use these partitions: {names}. Confirm or restrict "
                "them under Needs attention in the admin.",
            )

    def _check_requests(self, cluster: ClusterNow, base: Need) -> None:
        source = slurm_source(cluster.name)
        if not isinstance(source, CommandSource):
            self._report(
                "warn",
                "The suggested requests were not tested, because that needs sbatch and this cluster is "
                "read through slurmrestd.",
            )
            return
        requests = trial_requests(cluster.state, base) if cluster.state else []
        if not requests:
            self._report(
                "FAIL",
                "The advisor has nothing to suggest, because no usable partition has an identified card. "
                "Identify the cards, or name a partition with --partition.",
            )
        for args in requests:
            shown = " ".join(map(quote_option, args))
            script = "\n".join(["#!/bin/bash", *directives(args), "true", ""])
            try:
                # On standard input, a constraint's | and & never meet the shell at the far end of ssh.
                source.run(
                    ("sbatch", "--test-only"),
                    time.monotonic() + settings.SLURM_TIMEOUT,
                    script.encode(),
                )
            except SlurmError as error:
                self._report("FAIL", f"Slurm does not accept {shown}\n      {error}")
            else:
                self._report("ok", f"Slurm accepts {shown}")
