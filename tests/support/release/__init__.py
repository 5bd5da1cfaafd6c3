"""A database, a backup, an inventory export and API replies of each release, to test later code with.

`python -m tests.support.release` records those of the present version.
"""

import gzip
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg

from tests.support.portal import Portal
from tests.support.programs import require
from tests.support.servers import shared_postgres

ROOT = Path(__file__).parents[3]
RELEASES = ROOT / "tests/fixtures/releases"
# Comments, and lines that only psql understands.
_NOT_SQL = re.compile(r"^(--$|-- (Name:|Data for|Dumped|PostgreSQL).*|\\(un)?restrict .*)\n+", re.MULTILINE)


class Installation(Portal):
    """`engine` is sqlite or postgres."""

    def __init__(self, folder, engine):
        self.url_of_database = shared_postgres().new_database() if engine == "postgres" else ""
        super().__init__(folder, {"PYTHONPATH": str(ROOT)}, DATABASE_URL=self.url_of_database)
        (folder / "home").mkdir()

    def connect(self):
        if self.url_of_database:
            return closing(psycopg.connect(self.url_of_database, autocommit=True))
        return closing(sqlite3.connect(self.folder / "home/portal.sqlite3"))

    def dump(self):
        if self.url_of_database:
            command = [require("pg_dump"), "--no-owner", "--rows-per-insert=1000", self.url_of_database]
            return _NOT_SQL.sub(
                "", subprocess.run(command, check=True, capture_output=True, text=True).stdout
            )
        with self.connect() as database:
            return "".join(f"{statement}\n" for statement in database.iterdump())

    def load(self, dump):
        with self.connect() as database:
            (database.execute if self.url_of_database else database.executescript)(dump)

    def compressed_backup(self):
        self.run("backup", self.folder / "backup")
        return gzip.compress((self.folder / "backup").read_bytes(), mtime=0)

    def rows(self):
        """By table, each as a dictionary."""
        tables = (
            "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
            if self.url_of_database
            else "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'"
        )
        found = {}
        with self.connect() as database:
            for (table,) in database.execute(tables).fetchall():
                cursor = database.execute(f'SELECT * FROM "{table}"')
                columns = [column[0] for column in cursor.description]
                found[table] = [dict(zip(columns, row, strict=True)) for row in cursor]
        return found

    def at_the_recorded_time(self, action, calls=None):
        """Run `fill` or `ask` of `frozen.py`."""
        command = [sys.executable, "-m", "tests.support.release.frozen", action]
        done = subprocess.run(
            command, input=json.dumps(calls), env=self.env, check=True, stdout=subprocess.PIPE, text=True
        )
        return json.loads(done.stdout)


# The collector's note of when to read again has given way to passes that reach further back.
_REPLACED = {"jobs_bookmark": {"reread_from", "reread_at"}}


def lost_rows(before, after):
    """The rows that have gone, or that no longer hold every value that they had."""
    return [
        (table, row)
        for table, rows in before.items()
        for row in rows
        if not any(
            {name for name, value in row.items() if kept.get(name, ...) != value}
            <= _REPLACED.get(table, set())
            for kept in after.get(table, ())
        )
    ]


def fields(value, path=""):
    """The path of each field of a reply, and the same with its JSON type unless that is null."""
    yield path
    if value is not None:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from fields(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")
