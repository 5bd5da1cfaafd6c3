from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from advisor.engine.known_issues import KnownIssue, parse_versions
from advisor.models import Issue, Notice


def record(**fields):
    issue = Issue(title="Hangs", symptom="It hangs.", workaround="Try another.", **fields)
    issue.full_clean()
    issue.save()


def advice(client, query):
    return client.get(f"/api/v1/advice/?{query}").json()


@pytest.mark.parametrize(
    ("version", "affected"),
    [
        ("1.8.6", True),
        ("1.8.60", False),
        ("1.8", False),
        ("2.1", True),
        ("2.3.9+cu126", True),
        ("2.10", False),
        ("", False),
    ],
)
def test_versions_are_compared_by_their_numbers(version, affected):
    issue = KnownIssue("", "", "", "tool", parse_versions("1.8.6, 2.0-2.3"))

    assert issue.affects("tool", version) is affected


def test_the_advisor_steers_round_cards_for_those_versions_only(demo, client):
    record(software="PyTorch", versions="2.13-2.14", cards="L40S")

    steered = advice(client, "software=torch==2.14")

    assert steered["options"][0]["card"] == "a100-80gb"
    assert steered["rejected"][-1]["reasons"] == [
        {"code": "known_issue", "message": "Known issue: Hangs. Try another."}
    ]
    assert advice(client, "software=torch==2.12")["options"][0]["card"] == "l40s"
    assert "It hangs." in client.get("/cards/l40s/").text
    assert "It hangs." not in client.get("/cards/v100s/").text
    assert "PyTorch 2.13-2.14 on L40S" in client.get("/guide/troubleshooting/").text


def test_an_issue_on_nodes_keeps_every_job_off_them(demo, client):
    record(nodes="compute-[171-172]")

    reply = advice(client, "vram_gb=40")

    assert "--exclude=compute-[171-172]" in reply["options"][0]["args"]
    assert "--exclude=compute-[117,123,171-172]" in reply["any_card"]["args"]


def test_an_issue_on_no_card_is_a_warning(demo, client):
    assert "1.8.5 does not leak" in advice(client, "software=openmpi==1.8.6")["assumptions"][0]
    assert advice(client, "software=openmpi==4.1")["assumptions"] == []


def test_the_doctor_matches_an_issues_phrase(demo, client):
    record(log_phrase="licence daemon vanished")

    reply = client.post("/api/v1/diagnoses/", {"log": "ok\nERR: Licence daemon vanished"}).json()

    assert (reply["cause"], reply["findings"][0]["evidence"][0]["line"]) == ("known-issue", 2)


@pytest.mark.parametrize(
    "fields", [{}, {"cards": "A1000x"}, {"software": "a", "versions": "3-2"}, {"nodes": "n[1-"}]
)
def test_a_bad_issue_is_refused(db, fields):
    with pytest.raises(ValidationError):
        record(**fields)


def test_the_shipped_issues_are_valid(db):
    for issue in Issue.objects.all():
        issue.full_clean()

    assert Issue.objects.count() == 3


@pytest.mark.parametrize(("days", "shown"), [(-1, True), (1, False), (-3, False)])
def test_a_notice_shows_between_its_dates(demo, client, days, shown):
    start = timezone.now() + timedelta(days)
    Notice.objects.create(text="Down on Friday", show_from=start, show_until=start + timedelta(2))

    assert ("Down on Friday" in client.get("/advisor/").text) is shown
