import os
from pathlib import Path

import pytest

from tests.support.portal import Portal

NODES = Path(__file__).parents[1] / "fixtures/slurm/22.05/typed/nodes.txt"


def test_without_slurm_the_demo_is_served_from_a_folder_of_its_own(tmp_path):
    portal = Portal(tmp_path, DATABASE_URL="")

    with portal.serving("--demo-if-no-slurm") as server:
        assert portal.api("availability/")["demo"] is True
        assert portal.fetch("/static/portal/site.css")[0] == 200
        assert "--port" in portal.run("serve", "--port", portal.port, status=1)

    assert f"GPU_PORTAL_HOME={tmp_path}/home/demo" in server.log.read_text()
    assert "createsuperuser" in server.log.read_text()
    assert not (tmp_path / "home/portal.sqlite3").exists()
    assert server.process.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(server.process.pid, 0)


def test_commands_can_start_side_by_side_on_an_empty_folder(tmp_path):
    portal = Portal(tmp_path)

    processes = [portal.start("collect", "--cluster", name, "--nodes-file", NODES) for name in "aab"]

    outputs = [process.communicate(timeout=120)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], outputs
    assert (tmp_path / "home/secret-key").stat().st_mode & 0o077 == 0


def test_a_bad_setting_is_named_without_a_traceback(tmp_path):
    output = Portal(tmp_path, COLLECT_SECONDS="soon").run("collect", status=1)

    assert output == 'gpu-portal: GPU_PORTAL_COLLECT_SECONDS is "soon"; use a whole number from 1 to 86400.\n'
