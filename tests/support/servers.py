"""Throwaway Redis and PostgreSQL servers on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import psycopg

from tests.support.programs import accepts_connections, daemon, free_port, require, unprivileged_prefix

ON_POSTGRES = os.environ.get("GPU_PORTAL_TEST_DATABASE") == "postgres"
_shared = ExitStack()


@contextmanager
def redis_server(port: int) -> Iterator[None]:
    command = [require("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with TemporaryDirectory(prefix="redis-") as folder, daemon(command, Path(folder, "redis.log")) as server:
        server.wait_until(lambda: accepts_connections(port))
        yield


class Postgres:
    """A server with one user, who may create databases. Without a password it trusts any caller."""

    def __init__(self, user: str = "portal", password: str = "") -> None:
        self.programs = Path(require("postgres", "initdb", "pg_isready")).resolve().parent
        self.user, self.password = user, password
        self.port = free_port()
        self._not_root = unprivileged_prefix()  # PostgreSQL refuses to run as root
        self._running = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as self._kept:
            self._folder = Path(self._kept.enter_context(TemporaryDirectory(prefix="postgres-")))
            self._kept.push(self._running)
            self._create()
            self._start()
            self._kept = self._kept.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._kept.close()

    def new_database(self, name: str = "") -> str:
        """The URL of an empty database."""
        name = name or f"portal_{secrets.token_hex(6)}"
        server = f"postgres://{self.user}@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", password=self.password, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self._running.close()
        try:
            yield
        finally:
            self._start()

    def _create(self) -> None:
        if os.geteuid() == 0:
            shutil.chown(self._folder, "nobody")
        access = ["--auth=trust"]
        if self.password:
            (self._folder / "password").write_text(self.password)
            access = ["--auth=scram-sha-256", "--pwfile=password"]
        options = ["--no-sync", "--no-locale", "-EUTF8", f"--username={self.user}", *access]
        command = [*self._not_root, f"{self.programs}/initdb", *options, "data"]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def _start(self) -> None:
        address = ["-h", "127.0.0.1", "-p", str(self.port)]
        serve = [*self._not_root, f"{self.programs}/postgres", "-F", "-Ddata", *address, "-k", ""]
        is_ready = [f"{self.programs}/pg_isready", "-q", *address, "-U", self.user, "-dpostgres"]
        # On SIGTERM it would wait for every client to hang up.
        server = self._running.enter_context(
            daemon(serve, self._folder / "postgres.log", stop_signal=signal.SIGINT)
        )
        server.wait_until(lambda: subprocess.run(is_ready).returncode == 0)


@cache
def shared_postgres() -> Postgres:
    """One server for the whole run, started when it is first needed."""
    return _shared.enter_context(Postgres())


def stop_shared_postgres() -> None:
    _shared.close()
