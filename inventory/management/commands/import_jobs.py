import math
import sys
import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from inventory.collecting.accounting import NoAccountingError, accounting_of
from inventory.collecting.backward import read_back
from inventory.collecting.job_import import day_of, parse_since, progress, start_import, stop_import
from inventory.jobs.models import Pass
from inventory.management.base import ClusterCommand
from inventory.models import Cluster
from inventory.wording import plural

_RESUME = "Run the same command to resume it."
_SECONDS_BETWEEN_REPORTS = 10


class Command(ClusterCommand):
    help = "Read past jobs from Slurm's accounting, newest first. If it is stopped, run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--since", required=True, metavar="YYYY-MM-DD", help="the first day to read")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            since = parse_since(options["since"])
            cluster = Cluster.objects.get(pk=self.cluster(options["cluster"]).id)
            read = accounting_of(cluster)
        except (ValueError, NoAccountingError) as error:
            raise CommandError(str(error)) from error
        one, notes = start_import(cluster, since)
        self._report_at = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        try:
            for note in notes:
                self.stdout.write(note)
            read_back(one, read, math.inf, self._report)
        except KeyboardInterrupt:
            self.stderr.write(f"The import has stopped. {_RESUME}")
            sys.exit(130)
        finally:
            stop_import(cluster)  # Otherwise the background collector would carry it on.
        if one.reached > one.since:
            cause = f"Slurm's accounting cannot be read: {one.error}" if one.error else "an admin stopped it"
            raise CommandError(f"The import is not finished, because {cause.rstrip('.')}. {_RESUME}")
        self.stdout.write(
            f"The import is finished. It has gone back to {day_of(one.since)} and added "
            f"{plural(one.added, 'GPU job')} that the portal did not have."
        )

    def _report(self, one: Pass) -> None:
        if one.error:
            self.stdout.write(f"A call to Slurm's accounting failed: {one.error}")
        elif time.monotonic() >= self._report_at:
            self.stdout.write(progress(one))
            self._report_at = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        self.stdout.flush()
