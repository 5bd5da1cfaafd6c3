"""The database is lost, full or crowded under a running portal."""

import errno
import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.portal import Portal
from tests.support.programs import require
from tests.support.recordings import FIXTURES
from tests.support.servers import Postgres


def describe(portal, token, node, text):
    return portal.fetch(f"/api/v1/nodes/{node}/", {"description": text}, "PATCH", **token)


def first_node(portal):
    return portal.api("nodes/")["results"][0]["name"]


def test_postgresql_stops_and_comes_back(tmp_path):
    with Postgres() as postgres:
        portal = Portal(tmp_path, DATABASE_URL=postgres.new_database(), COLLECT_SECONDS=1, SLURM_TIMEOUT=1)
        token = portal.admin_token()
        with portal.serving("--demo") as server:
            node = first_node(portal)
            assert describe(portal, token, node, "before")[0] == 200

            with postgres.stopped():
                pages = [portal.fetch(path) for path in ("/", "/advisor/", "/guide/", "/no/such/page")]
                calls = [portal.fetch("/api/v1/availability/"), describe(portal, token, node, "during")]
                assert portal.fetch("/healthz")[0] == 503
                server.wait_until(lambda: "Cannot list the clusters" in server.log.read_text())

            for status, text in pages + calls:
                assert (status, "database does not answer" in text) == (503, True), text
            assert {json.loads(text)["error"]["code"] for _, text in calls} == {"unavailable"}
            assert {portal.api(f"nodes/{node}/")["description"] for _ in range(20)} == {"before"}
            portal.wait_for_a_new_reading()


PROXY = {
    "TRUSTED_PROXIES": "127.0.0.1",
    "USER_HEADER": "X-User",
    "PROXY_SECRET": "open sesame",
    "GROUPS_HEADER": "X-Groups",
    "ADMIN_GROUPS": "hpc",
}


def visit(portal, user, groups="lab", path="/"):
    return portal.fetch(path, **{"X-User": user, "X-Groups": groups, "X-Proxy-Secret": "open sesame"})


def test_reading_goes_on_while_sqlite_is_locked(tmp_path):
    portal = Portal(tmp_path, DATABASE_URL="", WORKERS=1, **PROXY).migrated()
    token = portal.admin_token()
    with portal.serving("--demo"), ThreadPoolExecutor(16) as pool:
        node = first_node(portal)
        assert visit(portal, "ann", "hpc", "/admin/")[0] == 200
        with closing(sqlite3.connect(tmp_path / "home/portal.sqlite3", timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert portal.fetch("/metrics", **token)[0] == 200
            edits = [pool.submit(describe, portal, token, node, "queued") for _ in range(6)]
            ended = as_completed(edits)
            assert [next(ended).result()[0] for _ in range(4)] == [503] * 4

            pages = list(pool.map(lambda number: visit(portal, f"new{number}"), range(10)))

            assert all(f"Sign out new{number}" in text for number, (_, text) in enumerate(pages))
            assert {
                visit(portal, "bo", path=path)[0] for path in ("/advisor/?vram_gb=8", "/accounts/tokens/")
            } == {200}
            assert "Log out" in visit(portal, "cy", "hpc", "/admin/")[1]
            assert "Log out" not in visit(portal, "ann", "lab", "/admin/")[1]
            assert visit(portal, "admin")[0] == 403
        assert [each.result()[0] for each in ended] == [200, 200]


def fill(path):
    with path.open("ab", buffering=0) as file, pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):  # noqa: PT012
        while True:
            file.write(bytes(4096))


def test_the_disk_fills_and_is_cleared(tmp_path):
    """The disk is a small tmpfs that only the server's own mount namespace has."""
    private = [require("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*private, "mount", "-ttmpfs", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("needs a kernel that allows user namespaces")
    portal = Portal(tmp_path, DATABASE_URL="", COLLECT_SECONDS=1, SLURM_TIMEOUT=1, **PROXY).migrated()
    token = portal.admin_token()
    script = (
        'mv home made && mkdir home && mount -ttmpfs -osize=64m tmpfs home && cp made/* home && exec "$@"'
    )
    serve = [portal.program, "serve", "--demo", "--port", str(portal.port)]
    with portal.daemon("serve", *private, "sh", "-c", script, "sh", *serve) as server:
        server.wait_until(portal.is_up)
        node = first_node(portal)
        filler = Path(f"/proc/{server.process.pid}/root{tmp_path}/home/filler")
        saved = portal.api(f"nodes/{node}/")["description"]

        # SQLite can go on for a while in the space that its files already have.
        for number in range(2000):
            fill(filler)
            status, text = describe(portal, token, node, f"edit {number}")
            if status != 200:
                break
            saved = f"edit {number}"

        assert (status, "is full" in text) == (503, True), text
        assert portal.fetch("/")[0] == 200
        assert {visit(portal, f"new{number}")[0] for number in range(10)} == {200}
        assert portal.api(f"nodes/{node}/")["description"] == saved
        filler.unlink()
        assert describe(portal, token, node, "after")[0] == 200
        portal.wait_for_a_new_reading()


def test_a_burst_of_writers_on_sqlite_loses_no_edit(tmp_path):
    portal = Portal(tmp_path, DATABASE_URL="", COLLECT_SECONDS=1, RATE_LIMIT=0).migrated()
    token = portal.admin_token()
    saved_output = ("--nodes-file", FIXTURES / "22.05/typed/nodes.txt")
    with portal.serving("--demo"), ThreadPoolExecutor(24) as pool:
        nodes = [node["name"] for node in portal.api("nodes/")["results"]]

        def edit_and_read(node):
            edits = [describe(portal, token, node, f"{node} {number}")[0] for number in range(10)]
            return [*edits, portal.fetch("/")[0]]

        commands = [pool.submit(portal.run, "collect", "--cluster", name, *saved_output) for name in "ab"]
        statuses = {status for each in pool.map(edit_and_read, nodes) for status in each}

        assert len(nodes) >= 8
        assert statuses == {200}
        assert all("19 GPUs" in command.result() for command in commands)
        portal.wait_for_a_new_reading()
        assert [node["description"] for node in portal.api("nodes/")["results"]] == [f"{n} 9" for n in nodes]
