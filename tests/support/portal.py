"""The real `gpu-portal` command and server, on a data folder of their own."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.programs import daemon, free_port, wait_for
from tests.support.servers import ON_POSTGRES, shared_postgres

BIN = Path(sys.executable).parent
ADMIN_PASSWORD = "correct horse battery"
# Compiling the project anew would slow every command down.
_NOT_INHERITED = ("DJANGO_SETTINGS_MODULE", "PYTHONDONTWRITEBYTECODE")
_databases = {}
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Portal:
    def __init__(self, folder, environment=None, **settings):
        """DATABASE_URL="" keeps to SQLite even when the suite runs on PostgreSQL."""
        if ON_POSTGRES and "DATABASE_URL" not in settings:
            settings["DATABASE_URL"] = shared_postgres().new_database()
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.program = str(BIN / "gpu-portal")
        # An empty slurm.conf: without one, Slurm's clients would look for a controller in DNS.
        (folder / "no-slurm.conf").touch()
        self.env = {
            **{name: value for name, value in os.environ.items() if name not in _NOT_INHERITED},
            "SLURM_CONF": str(folder / "no-slurm.conf"),
            "GPU_PORTAL_HOME": str(folder / "home"),
            **(environment or {}),
            **{f"GPU_PORTAL_{name}": str(value) for name, value in settings.items()},
        }

    def start(self, *args):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            [self.program, *map(str, args)], env=self.env, cwd=self.folder, text=True, **pipes
        )

    def run(self, *args, status=0):
        process = self.start(*args)
        output, _ = process.communicate(timeout=120)
        assert process.returncode == status, output
        return output

    def migrated(self):
        """The other settings are left out, because a test may not have finished making them."""
        Portal(self.folder, DATABASE_URL=self.env.get("GPU_PORTAL_DATABASE_URL", ""))._prepare("migrate")
        return self

    def create_admin(self):
        self.env["DJANGO_SUPERUSER_PASSWORD"] = ADMIN_PASSWORD
        self._prepare("createsuperuser", "--noinput", "--username=admin", "--email=admin@example.org")

    def _prepare(self, *command):
        """Migrating takes seconds, so a new SQLite database is a copy of the first that the command made."""
        database = self.folder / "home/portal.sqlite3"
        is_new = not self.env.get("GPU_PORTAL_DATABASE_URL") and not database.exists()
        if is_new and command in _databases:
            database.parent.mkdir(exist_ok=True)
            database.write_bytes(_databases[command])
            return
        self.run(*command)
        if is_new:
            with closing(sqlite3.connect(database)) as made:
                _databases[command] = made.serialize()

    def admin_token(self):
        """The header that lets a request edit."""
        self.create_admin()
        return {"Authorization": f"Bearer {self.run('create_token', 'admin', '--scope=write').split()[-1]}"}

    def daemon(self, name, *command):
        return daemon(command, self.folder / f"{name}.log", self.env)

    @contextmanager
    def serving(self, *options):
        with self.daemon("serve", self.program, "serve", "--port", str(self.port), *options) as server:
            server.wait_until(self.is_up)
            yield server

    def is_up(self):
        try:
            return self.fetch("/healthz")[0] == 200
        except OSError:
            return False

    def fetch(self, path, body=None, method=None, **headers):
        """The status and the text of a reply."""
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            self.url + path, data, {"Content-Type": "application/json", **headers}, method=method
        )
        try:
            with _OPENER.open(request, timeout=60) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def api(self, route, body=None, **options):
        status, text = self.fetch(f"/api/v1/{route}", body, **options)
        assert status in (200, 201), text
        return json.loads(text)

    def wait_for_availability(self, what, predicate):
        return wait_for(
            what, lambda: (reply := self.api("availability/"))["totals"] and predicate(reply) and reply, 90
        )

    def wait_for_a_new_reading(self):
        last = self.api("availability/")["collected_at"]
        return self.wait_for_availability("a new reading", lambda reply: reply["collected_at"] != last)


def portal_of(lab, folder, **settings):
    """It reads the lab's Slurm every second, as an unprivileged user."""
    return Portal(
        folder, lab.env, **{"SLURM_PREFIX": shlex.join(lab.as_user), "COLLECT_SECONDS": 1, **settings}
    ).migrated()
