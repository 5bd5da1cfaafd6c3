"""Past and late records in a real slurmdbd. Real jobs are moved into the past in the lab's own database."""

import io
import shlex
import signal
import sqlite3
import time
from contextlib import closing

import pytest
from django.core.management import call_command

from inventory.collecting.accounting import accounting_of
from inventory.collecting.ended_jobs import read_round
from inventory.collecting.job_import import day_of
from inventory.history.periods import DAY, HOUR
from inventory.jobs.models import JobRecord
from inventory.models import Cluster
from tests.support.portal import portal_of
from tests.support.programs import require, wait_for
from tests.support.slurm_lab import SlurmLab
from tests.support.slurm_site import SITES

JOBS = 6
COLUMNS = [each.column for each in JobRecord._meta.fields if each.name not in ("id", "cluster", "stored_at")]
# This prefix kills the command that runs it, at its eighth call.
KILLER = 'echo >> "$0"; [ "$(wc -l < "$0")" = 8 ] && kill -9 $PPID; exec "$@"'


@pytest.fixture(scope="module")
def lab():
    require("mariadb")
    with SlurmLab(
        (SITES / "typed.conf").read_text() + "AccountingStorageTRES=gres/gpu\n", accounting=True
    ) as lab:
        for _ in range(JOBS):
            lab.sbatch("true", "--partition=gpu", "--gpus=1", "--mem=1G")
        listing = ("sacct", "-aXnP", "-oState,Partition")
        wait_for("the records", lambda: lab.run(*listing).count("COMPLETED|gpu") == JOBS, 90)
        yield lab


@pytest.fixture
def site(lab, db, monkeypatch):
    """The jobs are ten days apart, and too old for a first collection."""
    lab.move_jobs_back(f"id_job * {10 * DAY}")
    monkeypatch.setenv("GPU_PORTAL_SLURM_PREFIX", shlex.join(lab.as_user))
    monkeypatch.setenv("GPU_PORTAL_SLURM_CONF", lab.env["SLURM_CONF"])
    call_command("collect", stdout=io.StringIO())
    assert not JobRecord.objects.exists()
    return Cluster.objects.get()


def test_an_import_that_is_killed_and_run_again_gives_the_same_records(lab, site, tmp_path):
    command = ("import_jobs", "--since", day_of(int(time.time()) - 65 * DAY))
    call_command(*command, stdout=io.StringIO())
    portal = portal_of(lab, tmp_path, DATABASE_URL="")
    portal.run("collect")
    killer = ["sh", "-c", KILLER, str(tmp_path / "calls"), *lab.as_user]
    portal.env["GPU_PORTAL_SLURM_PREFIX"] = shlex.join(killer)

    def records():
        with closing(sqlite3.connect(tmp_path / "home/portal.sqlite3")) as database:
            names = ", ".join(f'"{name}"' for name in COLUMNS)
            return database.execute(f"SELECT {names} FROM jobs_jobrecord ORDER BY ended").fetchall()

    portal.run(*command, status=-signal.SIGKILL)
    assert 0 < len(records()) < JOBS
    assert "The import resumes at" in portal.run(*command)

    assert len(records()) == JOBS
    assert records() == list(JobRecord.objects.order_by("ended").values_list(*COLUMNS))


def test_records_that_are_two_hours_and_three_days_late_all_arrive(lab, site):
    lab.move_jobs_back(f"IF(id_job % 2, {2 * HOUR}, {3 * DAY})")
    now, counts = int(time.time()), []

    for later in (0, HOUR, 2 * DAY):
        assert read_round(site, accounting_of(site), now + later) == ""
        counts.append(JobRecord.objects.count())

    assert counts == [0, JOBS // 2, JOBS]
