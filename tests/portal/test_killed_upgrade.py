import subprocess
import sys

import pytest

from tests.support.release import RELEASES, Installation, lost_rows
from tests.support.servers import ON_POSTGRES

pytestmark = pytest.mark.database
ENGINE = "postgres" if ON_POSTGRES else "sqlite"
# Its upgrade passes through the migrations of every later release.
FIRST_RELEASE = RELEASES / "0.1.0"


def test_the_next_start_finishes_an_upgrade_that_was_killed(tmp_path):
    site = Installation(tmp_path, ENGINE)
    site.load((FIRST_RELEASE / f"{ENGINE}.sql").read_text())
    before = site.rows()

    command = [sys.executable, "-m", "tests.support.release.killing"]
    killing = subprocess.run(command, env=site.env, capture_output=True, text=True, timeout=600)

    assert killing.returncode == 0, killing.stderr
    assert site.rows() == before
    site.run("migrate")
    after = site.rows()
    assert lost_rows(before, after) == []
    assert len(after["auth_permission"]) > len(before["auth_permission"])
    migrations = len(after["django_migrations"]) - len(before["django_migrations"])
    assert killing.stdout.count("django_migrations") == migrations > 0
