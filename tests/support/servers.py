"""Throwaway Redis and PostgreSQL servers on loopback."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.programs import accepts_connections, daemon, free_port, require, unprivileged_prefix


@contextmanager
def redis_server() -> Iterator[str]:
    program = require("redis-server")
    port = free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with TemporaryDirectory(prefix="redis-") as folder, daemon(command, Path(folder, "redis.log")) as server:
        server.wait_until(lambda: accepts_connections(port))
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def postgres_server() -> Iterator[str]:
    """Give the URL of an empty database, as a user who may create others."""
    programs = Path(require("postgres", "initdb", "pg_isready")).resolve().parent
    port = str(free_port())
    not_root = unprivileged_prefix()  # PostgreSQL refuses to run as root
    with TemporaryDirectory(prefix="postgres-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        data = f"{folder}/data"
        create = [f"{programs}/initdb", "--no-sync", "--auth=trust", "--username=portal", "--no-locale"]
        subprocess.run(
            [*not_root, *create, "-EUTF8", data], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        serve = [*not_root, f"{programs}/postgres", "-F", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""]
        is_ready = [
            f"{programs}/pg_isready",
            "-q",
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-U",
            "portal",
            "-dpostgres",
        ]
        # On SIGTERM it would wait for every client to hang up.
        with daemon(serve, Path(folder, "postgres.log"), stop_signal=signal.SIGINT) as server:
            server.wait_until(lambda: subprocess.run(is_ready).returncode == 0)
            yield f"postgres://portal@127.0.0.1:{port}/postgres"
