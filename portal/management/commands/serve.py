import os
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError
from django.db import connection

from advisor.polling import collect_ended_in_turn, collect_in_turn, ensure_clusters
from alerts import rounds
from inventory.collecting.demo import ensure_demo_cluster
from inventory.collecting.sources import slurm_answers
from inventory.models import Collection
from inventory.slurm.errors import SlurmError
from portal.gunicorn_config import LIFELINE
from portal.storage.migrating import migrate


class Command(BaseCommand):
    help = "Update the database, then serve the portal and keep reading Slurm until you stop it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host",
            default="127.0.0.1",
            help="the address to listen on (default: 127.0.0.1, which only this machine can reach)",
        )
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (default: 8000)")
        parser.add_argument("--demo", action="store_true", help="show a recorded cluster in place of Slurm")
        parser.add_argument(
            "--demo-if-no-slurm",
            action="store_true",
            help="show the demo only if Slurm does not answer and the portal has never read it",
        )

    def handle(
        self, *args: Any, host: str, port: int, demo: bool, demo_if_no_slurm: bool, **options: Any
    ) -> None:
        if demo and not os.environ.get("GPU_PORTAL_HOME"):
            _restart_as_demo(host, port)
        if demo_if_no_slurm and not demo and not _has_real_reading():
            try:
                slurm_answers()
            except SlurmError:
                print(
                    "Slurm does not answer, so the portal shows a demo. Run `gpu-portal collect` to see why.",
                    flush=True,
                )
                _restart_as_demo(host, port)
        with _listen(host, port) as listener:
            migrate()
            if demo:
                ensure_demo_cluster()
            else:
                ensure_clusters()
            self._greet(host, listener.getsockname()[1], demo)
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                signal.signal(number, lambda *_: sys.exit(0))
            web = _start_gunicorn(listener, host)
        try:
            _collect_while_running(web, demo)
            raise CommandError(
                f"The web server (gunicorn) stopped with exit status {web.returncode}. Look for the cause "
                "in its messages above."
            )
        finally:
            web.terminate()
            web.wait()

    def _greet(self, host: str, port: int, demo: bool) -> None:
        address = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        self.stdout.write(f"The {'demo' if demo else 'portal'} is at {address}")
        self.stdout.write(f"Its data folder is {settings.HOME}")
        if settings.CELERY_BROKER_URL and not demo:
            self.stdout.write(
                "GPU_PORTAL_BROKER_URL is set, so this process does not read Slurm. Run Celery's beat and "
                "worker to read it."
            )
        if not (settings.ADMIN_GROUPS or User.objects.filter(is_superuser=True).exists()):
            home = (
                f"GPU_PORTAL_HOME={shlex.quote(str(settings.HOME))} "
                if "GPU_PORTAL_HOME" in os.environ
                else ""
            )
            program = f"{sys.executable} -m portal" if sys.argv[0].endswith(".py") else sys.argv[0]
            self.stdout.write(f"There is no admin yet. Create one with:\n  {home}{program} createsuperuser")
        self.stdout.flush()


def _has_real_reading() -> bool:
    """This runs before the migrations, so that trying the demo leaves no database behind."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    read = Collection.objects.exclude(source=Collection.Source.DEMO).exclude(collected_at=None)
    return Collection._meta.db_table in connection.introspection.table_names() and read.exists()


def _restart_as_demo(host: str, port: int) -> NoReturn:
    """Settings are fixed once loaded, so start again, away from the real data."""
    environment = {
        **os.environ,
        "GPU_PORTAL_HOME": str(settings.HOME / "demo"),
        "GPU_PORTAL_DATABASE_URL": "",
    }
    words = [sys.executable, "-m", "portal", "serve", "--demo", "--host", host, "--port", str(port)]
    os.execve(sys.executable, words, environment)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host} port {port}: {error}. Choose another with --port."
        ) from error


def _start_gunicorn(listener: socket.socket, host: str) -> subprocess.Popen[bytes]:
    lifeline, _ = os.pipe()  # the other end is open for as long as this process lives
    environment = {**os.environ, LIFELINE: str(lifeline)}
    environment.setdefault("GPU_PORTAL_ALLOWED_HOSTS", f"{socket.gethostname()},{host}")
    # Otherwise malloc keeps the memory that loading a cluster took: once in each thread's heap, and again
    # in the hole that a freed reading leaves.
    environment.setdefault("MALLOC_ARENA_MAX", "1")
    environment.setdefault("MALLOC_MMAP_THRESHOLD_", str(1 << 20))
    options = [
        f"--bind=fd://{listener.fileno()}",
        f"--workers={settings.WORKERS}",
        "--config=python:portal.gunicorn_config",
    ]
    command = [sys.executable, "-m", "gunicorn", *options, "portal.wsgi"]
    return subprocess.Popen(command, pass_fds=[listener.fileno(), lifeline], env=environment)


def _collect_while_running(web: subprocess.Popen[bytes], demo: bool) -> None:
    if not (demo or settings.CELERY_BROKER_URL):
        threading.Thread(target=_collect_ended_jobs, daemon=True).start()
        threading.Thread(target=rounds.run_forever, daemon=True).start()
    while web.poll() is None:
        due = time.monotonic() + settings.COLLECT_SECONDS
        if demo or not settings.CELERY_BROKER_URL:
            collect_in_turn(demo_only=demo)
        with suppress(subprocess.TimeoutExpired):
            web.wait(max(due - time.monotonic(), 1))


def _collect_ended_jobs() -> NoReturn:
    while True:
        time.sleep(settings.COLLECT_SECONDS)
        collect_ended_in_turn()
