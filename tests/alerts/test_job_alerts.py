"""Which jobs are news, and for whom."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from alerts.models import Message, Watch
from alerts.rounds import run_round
from inventory.measurements.models import JobUsage
from inventory.slurm.snapshot import Job
from tests.support.alerting import age_the_reading, read_site, watching
from tests.support.ended import ended, step, store
from tests.support.inboxes import body


def test_only_the_owner_who_asked_is_told_once_in_the_words_of_the_page(inbox, site, client):
    ada = watching("ada", "failed")
    watching("boss", "failed", is_staff=True, is_superuser=True)
    watching("bob")
    store(site, ended(7, "OUT_OF_MEMORY", steps=[step(ram_gb=64)]), ended(8, "FAILED", user="bob"))
    store(site, ended(9), ended(10, "CANCELLED"))

    run_round()
    run_round()

    assert inbox.recipients == ["ada@example.edu"]
    assert inbox.subjects == ['Your job 7 ("train") failed']
    client.force_login(ada)
    page = client.get("/my-jobs/7/?format=text").text
    assert "--mem=" in page
    assert [line for line in page.splitlines() if line not in body(inbox.mails[0])] == []


def test_an_array_is_one_message_however_its_tasks_arrive(inbox, site):
    watching("ada", "failed")
    tasks = [ended(100 + n, "FAILED", leader=100, alias=f"100_{n}", exit_code=1) for n in range(1000)]

    for part in (tasks[1:400], tasks[400:], tasks[:1]):
        store(site, *part)
        run_round()

    assert inbox.subjects == ['Your job 100 ("train") failed']


def test_jobs_from_before_the_opt_in_and_old_history_send_nothing(inbox, site):
    watching("ada", "failed")
    store(site, ended(1, "FAILED", ago=3700))
    run_round()
    Watch.objects.update(created=timezone.now() - timedelta(days=100))
    store(site, ended(1), ended(2, "FAILED", ago=3 * 86_400))
    run_round()

    assert inbox.subjects == []


def test_a_job_that_slurm_runs_again_has_not_failed(inbox):
    watching("ada", "failed")
    site = read_site(jobs=[Job(7, True, "ada", gpus=1)])
    store(site, ended(7, "NODE_FAIL", ago=600))
    run_round()
    store(read_site(), ended(7, hours=0.1))
    run_round()

    assert inbox.subjects == []


def test_what_the_cap_holds_back_shares_a_later_message(inbox, site, settings):
    settings.ALERTS_PER_DAY = 2
    watching("ada", "failed")
    for number in range(1, 31):
        store(site, ended(number, "FAILED"))
        run_round()
    assert len(inbox.mails) == 2
    assert "the limit of 2 messages" in body(inbox.mails[1])

    Message.objects.update(created=timezone.now() - timedelta(hours=25))
    run_round()

    assert inbox.subjects[2:] == ['Your job 3 ("train") failed, and so did 27 more']
    assert "and 7 more" in body(inbox.mails[2])


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("a\r\nBcc: eve@example.edu", "a??Bcc: eve@example.edu"),
        ("=?utf-8?q?x=0Ay?=", "= ?utf-8?q?x=0Ay?="),
        ("<b>blå</b>\u202e\x1b{{ 1 }}", "<b>blå</b>??{{ 1 }}"),
    ],
)
def test_a_name_stays_text(inbox, site, name, shown):
    watching("ada", "failed")
    store(site, ended(7, "FAILED", name=name))

    run_round()

    assert inbox.subjects == [f'Your job 7 ("{shown}") failed']
    assert inbox.recipients == ["ada@example.edu"]
    assert inbox.mails[0].get_content_type() == "text/plain"
    assert body(inbox.mails[0]).splitlines()[0].count('"') == 2


def test_a_waiting_job_is_news_only_if_a_fresh_reading_shows_it_stuck(inbox):
    watching("ada", "never")
    waits = {"pending": True, "user": "ada", "partitions": ("gpu",)}
    jobs = [
        Job(1, gpus=1, reason="Priority", **waits),
        Job(2, gpus=1, reason="DependencyNeverSatisfied", **waits),
    ]
    read_site(jobs=jobs)
    age_the_reading()
    run_round()
    assert inbox.subjects == []

    read_site(jobs=jobs)
    run_round()
    run_round()

    assert inbox.subjects == ["Your job 2 will never start"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "busy for only 1% of that time"),
        ({"peak_mib": 0, "mean_utilisation": None}, "never saw it use a GPU"),
        ({"mean_utilisation": 40}, None),
        ({"mean_utilisation": None}, None),
        ({"minutes_seen": (20, 0)}, None),
        ({"minutes_seen": (90, 20)}, None),
        ({"job_id": "8"}, None),
    ],
)
def test_an_idle_gpu_is_told_only_while_it_is_measured_and_held(inbox, changes, words):
    watching("ada", "idle")
    site = read_site(jobs=[Job(7, False, "ada", "train", gpus=1, start=int(time.time()) - 6000)])
    fields = {"job_id": "7", "peak_mib": 9000, "mean_utilisation": 1, "minutes_seen": (45, 0)} | changes
    first, last = (timezone.now() - timedelta(minutes=each) for each in fields.pop("minutes_seen"))
    seen = {"first_seen": first, "last_seen": last, "utilisation_samples": 45, "vram_mib": 46068}
    JobUsage.objects.create(cluster=site, user="ada", name="train", **seen, **fields)

    run_round()
    run_round()

    assert inbox.subjects == (['Your job 7 ("train") leaves its GPU idle'] if words else [])
    assert all(words in body(mail) for mail in inbox.mails)
