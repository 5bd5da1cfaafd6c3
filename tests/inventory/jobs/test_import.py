"""The import of past jobs, from the command and from the admin's page."""

import io
import time
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from inventory.collecting import backward
from inventory.collecting.collection import ensure_cluster
from inventory.collecting.ended_jobs import collect_ended
from inventory.collecting.job_import import day_of
from inventory.history.periods import DAY, HOUR
from inventory.jobs.models import JobRecord, Pass
from inventory.slurm.errors import SlurmError
from inventory.slurm.snapshot import SlurmConfig
from inventory.slurm.sources.commands import CommandSource
from inventory.slurm.text.config import parse_config
from tests.support.clusters import collect_lines, node_line
from tests.support.ended import ended, store

PAGE = "/admin/inventory/cluster/import-jobs/"


def days_ago(days):
    return day_of(int(time.time()) - days * DAY)


def run(since):
    call_command("import_jobs", f"--since={since}", stdout=(out := io.StringIO()))
    return out.getvalue()


@pytest.fixture
def slurm(db, monkeypatch):
    """It has a job for each of 60 days. Each call takes two seconds on a clock that only the import sees."""
    jobs = [ended(day + 1, ago=day * DAY + HOUR) for day in range(60)]
    slurm = SimpleNamespace(site=collect_lines(node_line("n0")), jobs=jobs, calls=[], rests=[], elapsed=0)
    slurm.check = lambda start, end: None

    def ended_jobs(_, start, end, deadline):
        slurm.check(start, end)
        slurm.calls.append((start, end))
        slurm.elapsed += 2
        return [job for job in jobs if start <= job.end <= end]

    clock = SimpleNamespace(time=time.time, monotonic=lambda: slurm.elapsed, sleep=slurm.rests.append)
    monkeypatch.setattr(CommandSource, "ended_jobs", ended_jobs)
    monkeypatch.setattr(backward, "time", clock)
    monkeypatch.setattr("inventory.collecting.late_jobs.time", clock)
    return slurm


def test_it_reads_newest_first_in_growing_windows_and_rests(slurm):
    printed = run(days_ago(70))

    assert "added 60 GPU jobs that the portal did not have" in printed
    assert [end - start for start, end in slurm.calls[:7]] == [
        h * HOUR for h in (6, 12, 24, 48, 96, 168, 168)
    ]
    assert [start for start, _ in slurm.calls[:-1]] == [end for _, end in slurm.calls[1:]]
    assert slurm.rests == [2] * (len(slurm.calls) - 1)
    assert "added 0 GPU jobs" in run(days_ago(70))
    assert JobRecord.objects.count() == 60


def test_a_stored_record_keeps_its_card(slurm):
    store(slurm.site, slurm.jobs[0])
    JobRecord.objects.update(card="p100")

    run(days_ago(3))

    assert dict(JobRecord.objects.filter(job_id__in="12").values_list("job_id", "card")) == {
        "1": "p100",
        "2": "t4",
    }


def test_windows_shrink_to_what_slurmdbd_allows(slurm):
    def check(start, end):
        if end - start > DAY:
            raise SlurmError("Too wide of a date range in query")

    slurm.check = check
    run(days_ago(70))

    assert JobRecord.objects.count() == 60


@pytest.mark.parametrize(("cause", "outcome"), [(KeyboardInterrupt, SystemExit), (SlurmError, CommandError)])
def test_it_resumes_where_it_stopped(slurm, cause, outcome):
    def check(start, end):
        if len(slurm.calls) == 6:
            raise cause("Connection refused")

    slurm.check = check
    with pytest.raises(outcome):
        run(days_ago(70))
    assert not Pass.objects.get().running
    slurm.check = lambda *_: None

    assert "The import resumes at" in run(days_ago(70))
    assert (slurm.calls[6][1], JobRecord.objects.count()) == (slurm.calls[5][0], 60)


def test_it_says_when_the_range_is_cut(slurm, settings):
    settings.JOB_DAYS = 10

    assert "Raise GPU_PORTAL_JOB_DAYS" in run("2001-01-01")
    assert JobRecord.objects.count() == 10


@pytest.mark.parametrize(
    ("since", "words"),
    [
        ("May", "YYYY-MM-DD"),
        ("2025-02-30", "not a date"),
        ("9999-12-31", "future"),
        ("0001-01-01", "too long ago"),
    ],
)
def test_a_bad_date_is_refused(slurm, admin_client, since, words):
    with pytest.raises(CommandError, match=words):
        run(since)
    assert words in admin_client.post(PAGE, {"since": since}).text
    assert not Pass.objects.exists()


def test_it_says_what_to_do_before_the_first_reading(db, admin_client):
    ensure_cluster("site", "slurm")

    with pytest.raises(CommandError, match="Run `gpu-portal collect --cluster site` first"):
        run(days_ago(3))
    assert "Slurm has not been read yet" in admin_client.get(PAGE).text


def test_only_a_cluster_without_a_database_is_refused(slurm):
    collect_lines(node_line("n0"), config=SlurmConfig(recorded_tres=(), enforces=()))
    with pytest.raises(CommandError, match="has no slurmdbd"):
        run(days_ago(3))

    collect_lines(
        node_line("n0"),
        config=parse_config(
            "AccountingStorageType = accounting_storage/slurmdbd\nSelectType = select/cons_tres\n"
        ),
    )
    assert "is finished" in run(days_ago(3))


def test_the_collector_carries_on_what_the_page_starts_a_slice_at_a_time(slurm, admin_client, client):
    assert PAGE in admin_client.get("/admin/").text
    assert "/login/" in client.post(PAGE, {"since": days_ago(70)}).url
    assert "The import is running" in admin_client.post(PAGE, {"since": days_ago(70)}, follow=True).text
    assert slurm.calls == []

    collect_ended(slurm.site)
    assert 7 < (so_far := JobRecord.objects.count()) < 60
    assert "Resume the import" in admin_client.post(PAGE, {"stop": "1"}, follow=True).text
    collect_ended(slurm.site)
    assert JobRecord.objects.count() == so_far

    admin_client.post(PAGE, {"since": days_ago(70)})
    collect_ended(slurm.site)
    assert JobRecord.objects.count() == 60
    assert "The import is finished" in admin_client.get(PAGE).text
