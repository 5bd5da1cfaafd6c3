from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from portal.storage import backup
from portal.storage.backup.errors import BackupError
from portal.storage.migrating import migrate, schema_lock


class Command(BaseCommand):
    help = "Replace the database with a backup, after saving what it holds now. Stop the portal first."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a file that `gpu-portal backup` wrote")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            backup.check_restorable(file)
            with schema_lock():
                if kept := backup.keep_present_data():
                    self.stdout.write(f"The data that is being replaced was saved to {kept}")
                backup.engine.load(file)
        except (BackupError, OSError) as error:
            raise CommandError(f"Cannot restore {file}: {error}. No data was replaced.") from error
        migrate()
        self.stdout.write(f"Restored {file}")
