"""The `gpu-portal` command: Django's own, with the database brought up to date first."""

import gc
import io
import os
import signal
import sys

USAGE = """\
usage: gpu-portal COMMAND [options]

  serve              serve the portal and keep reading Slurm (add --demo to try it without Slurm)
  collect            read the cluster once, from Slurm or from saved scontrol output
  import_jobs        read past jobs from Slurm's accounting
  import_inventory   set which GPU models the nodes have, from a CSV file or another table
  export_inventory   print the nodes and their GPU models as CSV, to edit and import again
  check_deployment   check that Slurm answers, and that it accepts the requests that the portal suggests
  createsuperuser    create an admin
  create_token       create an API token
  backup             copy the database to a file
  restore            replace the database with a backup
  migrate            update the database after an upgrade, then exit
  agent              on a GPU node: report its cards, and what jobs use of them
  measure            in a job: run a command and print its peak GPU memory

Run `gpu-portal COMMAND --help` for its options. `gpu-portal help` lists Django's commands too."""

# `serve` migrates by itself, once it has chosen its data folder.
_NEED_TABLES = {
    "collect",
    "import_jobs",
    "import_inventory",
    "export_inventory",
    "check_deployment",
    "createsuperuser",
    "create_token",
}


def main() -> None:
    command, *options = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help", "--version"):
        from importlib.metadata import version

        print(version("gpu-portal") if command == "--version" else USAGE)
        return
    if command in ("agent", "measure"):
        # These run on compute nodes, which have no data folder and no memory to spare for Django.
        from inventory.agent import gpu_portal_agent

        sys.exit(gpu_portal_agent.main([command, *options], "gpu-portal"))
    _run_with_django(command, options)


def _run_with_django(command: str, options: list[str]) -> None:
    gc.disable()  # Modules live for ever, and searching them for cycles takes a quarter of a short command.
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import DatabaseError, OperationalError

    from portal.storage.outage import database_outage
    from portal.storage.privacy import create_private_files

    create_private_files()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # cron's locale is often ASCII
    os.environ["DJANGO_SETTINGS_MODULE"] = "portal.settings"
    # By default Python dies on the spot, leaving Slurm's client running and the lease taken.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        django.setup()
        gc.freeze()
        gc.enable()
        from portal.storage.migrating import migrate

        if command == "migrate" and not options:  # Django's own takes no lock and makes no backup
            migrate()
            print("The database is up to date.")
            return
        if command in _NEED_TABLES and not {"-h", "--help"}.intersection(options):
            migrate()
        execute_from_command_line(["gpu-portal", command, *options])
    except ImproperlyConfigured as error:
        sys.exit(f"gpu-portal: {error}")
    except DatabaseError as error:
        if not isinstance(error, OperationalError) and not database_outage(error):
            raise
        sys.exit(f"gpu-portal: the database cannot be used: {error}")
