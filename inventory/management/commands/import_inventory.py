from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from inventory.management.base import ClusterCommand
from inventory.models import Cluster
from inventory.models.curated import exclusive_edit
from inventory.sheet.grid import MAX_BYTES
from inventory.sheet.plan import plan_import
from inventory.wording import plural


class Command(ClusterCommand):
    help = "Set the nodes' cards and descriptions from a table with at least the columns node and model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, TSV, .xlsx, or a table in Markdown, HTML or a wiki")
        super().add_arguments(parser)
        parser.add_argument(
            "--dry-run", action="store_true", help="show what would change, and change nothing"
        )
        parser.add_argument(
            "--overwrite",
            action="store_true",
            help="import every cell of an export, even if that undoes changes made since it was exported",
        )

    def handle(
        self, *args: Any, file: Path, cluster: str | None, dry_run: bool, overwrite: bool, **options: Any
    ) -> None:
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_BYTES + 1)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from error
        chosen = Cluster.objects.get(pk=self.cluster(cluster).id)
        with exclusive_edit():
            plan = plan_import(chosen, data, overwrite=overwrite)
            if plan.errors:
                raise CommandError("\n".join(["Nothing was imported.", *plan.errors]))
            if not dry_run:
                plan.apply()
        for line in plan.lines:
            self.stdout.write(f"{line.hosts} {line.gres_type or '(untyped)'}: {line.card} ({line.effect})")
        for warning in plan.warnings:
            self.stderr.write(f"Warning: {warning}")
        self.stdout.write(
            "Nothing was changed. Run it without --dry-run to import."
            if dry_run
            else f"Imported {plural(plan.row_count, 'row')}."
        )
