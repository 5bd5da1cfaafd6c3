from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from portal.storage import backup
from portal.storage.backup.errors import BackupError


class Command(BaseCommand):
    help = "Copy the database to a file, and print its name. The portal may be running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path",
            nargs="?",
            type=Path,
            help="a new file, or a folder to put one in (default: the folder backups in the data folder)",
        )
        parser.add_argument(
            "--keep",
            type=int,
            metavar="N",
            help="afterwards, delete all but the newest N backups in the folder",
        )

    def handle(self, *args: Any, path: Path | None, keep: int | None, **options: Any) -> None:
        if keep is not None and (keep < 1 or (path and not path.is_dir())):
            raise CommandError("--keep must be 1 or more, and works only when you back up to a folder.")
        if not backup.has_data():
            raise CommandError(f"There is no data to back up. The data folder is {settings.HOME}.")
        try:
            target = path or backup.default_folder()
            if target.is_dir():
                target /= f"portal-{backup.timestamp()}{backup.engine.SUFFIX}"
            if target.exists():
                raise CommandError(f"{target} exists. Give a new name, or a folder.")
            backup.back_up(target)
            if keep:
                backup.prune(target.parent, keep)
        except BackupError as error:
            raise CommandError(f"Cannot back the database up: {error}") from error
        except OSError as error:
            raise CommandError(f"Cannot write to {path or settings.HOME}: {error.strerror}") from error
        self.stdout.write(str(target))
