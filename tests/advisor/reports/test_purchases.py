import time

import pytest
from django.utils.html import escape

from advisor.reports import replay
from advisor.reports.purchases import slices_of
from inventory.jobs.models import JobRecord

HOUR = 3600


@pytest.fixture
def record(demo):
    """Ten one-hour jobs of ten users arrive together each day, and run two at a time."""
    JobRecord.objects.all().delete()

    def make(days=30, held_up=0, at_once=2, **more):
        first = int(time.time()) - (days + 1) * replay.DAY
        rows = []
        for number in range(days * 10):
            submitted = first + number // 10 * replay.DAY
            started = submitted + number % 10 // at_once * HOUR + held_up
            times = {"submitted": submitted, "started": started, "ended": started + HOUR, "seconds": HOUR}
            fields = {"card": "a100-80gb", "user": f"secret{number % 10}", "minutes": 60} | times | more
            rows.append(JobRecord(cluster=demo, job_id=str(number), **fields))
        JobRecord.objects.bulk_create(rows)

    return make


@pytest.fixture
def ask(admin_client):
    return lambda **asked: (
        admin_client.get("/admin/purchases/", {"card": "a100-80gb", "count": 1} | asked).text
    )


def test_more_gpus_shorten_the_waits_and_no_user_is_named(record, ask):
    record()

    page = ask(count=3)

    assert "Recorded</th><td>2 h</td><td>4 h</td>" in page
    assert "as it is</th><td>2 h</td><td>4 h</td>" in page
    assert "the change</th><td>0 s</td><td>60 min</td>" in page
    assert "assumes that users submit the same jobs" in page
    assert "secret" not in page


def test_slices_take_the_jobs_that_fit(record, ask):
    record(peak_mib=8000)

    page = ask(change="1g.10gb")

    assert "With 1 card split into 7 slices of 1g.10gb" in page
    assert "210 jobs would have run on a slice, and each is assumed to take 7 times as long" in page


@pytest.mark.parametrize(
    ("recorded", "asked", "reason"),
    [
        ({"days": 19}, {}, "fewer than 200 jobs"),
        ({}, {"days": 10}, "fewer than 200 jobs"),
        ({"card": "l40s"}, {}, "fewer than 200 jobs"),
        ({"started": None}, {}, "fewer than 200 jobs"),
        ({"held_up": 5 * HOUR}, {}, "does not match the real waits"),
        ({"at_once": 10}, {}, "already start within 10 min"),
        ({}, {"change": "1g.10gb"}, "only 0 of 300 one-GPU jobs"),
        ({"peak_mib": 9000}, {"change": "1g.10gb"}, "No job in this period is known to fit"),
        ({"peak_mib": 10, "gpus": 2}, {"change": "1g.10gb"}, "No job in this period is known to fit"),
    ],
)
def test_it_gives_no_answer_where_the_record_cannot_tell(record, ask, recorded, asked, reason):
    record(**recorded)

    page = ask(**asked)

    assert reason in page
    assert "with the change" not in page


def test_a_split_must_leave_room_for_every_job(record, ask):
    record(peak_mib=8000)
    JobRecord.objects.filter(job_id="0").update(peak_mib=70_000)

    assert "Split fewer cards" in ask(change="1g.10gb", count=2)


def test_only_the_newest_jobs_are_replayed(record, ask, monkeypatch):
    monkeypatch.setattr(replay, "MOST_JOBS", 250)
    record()

    page = ask()

    assert "It covers 250 jobs" in page
    assert "only the newest 250 jobs" in page


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        *(({"count": bad}, "number of GPUs from 1 to 10,000.") for bad in ("", 0, 1.5, "x", 10**30)),
        ({"days": 731}, "number of days from 1 to 730."),
        ({"card": "no\0pe"}, "Choose one of this cluster's cards."),
        ({"change": "9g"}, "Choose one of the changes in the list."),
        ({"card": "l40s", "change": "1g.10gb"}, "knows no MIG slices of the L40S"),
        ({"change": "1g.10gb", "count": 9999}, "The cluster has only"),
    ],
)
def test_bad_input_is_explained(demo, ask, asked, message):
    assert escape(message) in ask(**asked)


def test_both_compute_and_memory_limit_the_slices_of_a_card():
    counts = {name: slices.per_card for name, slices in slices_of("a100-80gb").items()}

    assert counts == {"1g.10gb": 7, "1g.20gb": 4, "2g.20gb": 3, "3g.40gb": 2}
    assert slices_of("a100-40gb")["1g.10gb"].per_card == 4


def test_a_portal_without_a_cluster_has_nothing_to_replay(ask):
    assert "nothing to replay" in ask()


def test_staff_need_the_right_that_the_usage_report_needs(client, django_user_model):
    client.force_login(django_user_model.objects.create_user("staff", is_staff=True))

    assert client.get("/admin/purchases/").status_code == 403
