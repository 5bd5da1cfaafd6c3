import os
import signal
from pathlib import Path

import pytest
from gunicorn.workers import gthread

from portal import gunicorn_config
from tests.support.portal import Portal
from tests.support.programs import family, is_running, wait_for

NODES = Path(__file__).parents[1] / "fixtures/slurm/22.05/typed/nodes.txt"


def test_without_slurm_the_demo_is_served_from_a_folder_of_its_own(tmp_path):
    portal = Portal(tmp_path, DATABASE_URL="")

    with portal.serving("--demo-if-no-slurm") as server:
        assert portal.api("availability/")["demo"] is True
        assert portal.fetch("/static/portal/site.css")[0] == 200
        assert "--port" in portal.run("serve", "--port", portal.port, status=1)

    assert f"GPU_PORTAL_HOME={tmp_path}/home/demo" in server.log.read_text()
    assert "createsuperuser" in server.log.read_text()
    assert server.log.read_text().split("\nThe demo is at http")[0] == (
        "Slurm does not answer, so the portal shows a demo. Run `gpu-portal collect` to see why."
    )
    assert not (tmp_path / "home/portal.sqlite3").exists()
    assert server.process.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(server.process.pid, 0)


def test_a_cluster_that_has_been_read_is_served_as_stale_even_after_the_demo(tmp_path):
    portal = Portal(tmp_path, SLURM_PREFIX="false")
    portal.create_admin()
    portal.run("collect", status=1)  # a cluster, but no reading
    with portal.serving("--demo-if-no-slurm"):
        assert portal.api("availability/")["demo"] is True

    portal.run("collect", "--nodes-file", NODES)
    portal.run("collect", status=1)

    with portal.serving("--demo-if-no-slurm"):
        reply = portal.api("availability/")
    assert (reply["demo"], reply["stale"], reply["totals"]["total"]) == (False, True, 19)


def test_gunicorn_ends_with_a_killed_serve_and_a_new_one_binds(tmp_path):
    portal = Portal(tmp_path, SLURM_PREFIX="false")
    portal.create_admin()
    with portal.serving() as server:
        processes = wait_for("two workers", lambda: len(found := family(server.process.pid)) >= 4 and found)
        server.process.kill()
        try:
            wait_for("gunicorn to end", lambda: not any(map(is_running, processes)), 20)
        finally:
            for pid in filter(is_running, processes):
                os.kill(pid, signal.SIGKILL)

    with portal.serving():
        assert portal.fetch("/")[0] == 200


def test_a_deleted_cluster_that_is_still_configured_comes_back(tmp_path):
    portal = Portal(tmp_path, SLURM_PREFIX="false", CLUSTERS="north", COLLECT_SECONDS=1)
    portal.create_admin()
    with portal.serving():
        deleted = portal.run("shell", "-c", "print(Cluster.objects.get(name='north').delete())")

        assert "'inventory.Cluster': 1" in deleted
        wait_for("the cluster", lambda: portal.fetch("/?cluster=north")[0] == 200, 20)


def test_commands_can_start_side_by_side_on_an_empty_folder(tmp_path):
    portal = Portal(tmp_path)

    processes = [portal.start("collect", "--cluster", name, "--nodes-file", NODES) for name in "aab"]

    outputs = [process.communicate(timeout=120)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], outputs
    assert (tmp_path / "home/secret-key").stat().st_mode & 0o077 == 0


def test_a_bad_setting_is_named_without_a_traceback(tmp_path):
    output = Portal(tmp_path, COLLECT_SECONDS="soon").run("collect", status=1)

    assert output == 'gpu-portal: GPU_PORTAL_COLLECT_SECONDS is "soon"; use a whole number from 1 to 86400.\n'


def test_a_stopping_worker_may_outwait_a_browsers_unused_connection():
    """Otherwise Ctrl-C ends with "Worker was sent SIGKILL! Perhaps out of memory?"."""
    assert gunicorn_config.graceful_timeout >= gthread.DEFAULT_WORKER_DATA_TIMEOUT + 2
