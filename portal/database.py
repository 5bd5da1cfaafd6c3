from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from portal.home import locked

_ADVISORY_LOCK = 0x677075


def migrate() -> None:
    """Bring the database up to date, one process at a time."""
    with locked(settings.HOME, "migrate"):
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                # Other hosts share the database but not the folder. Closing the connection unlocks it.
                cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
            else:
                cursor.execute("PRAGMA journal_mode=WAL")  # so that pages can read during a collection
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
    connection.close()
