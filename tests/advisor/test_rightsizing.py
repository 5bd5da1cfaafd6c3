from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.utils import timezone

from advisor.models import Issue
from advisor.polling import poll
from inventory.measurements.models import JobUsage
from inventory.slurm.snapshot import PartitionReading
from tests.support.clusters import collect_lines, node_line


@pytest.fixture
def ran(db):
    cards = ("a100_80gb", "titanv", "l40s", "mi210")
    site = collect_lines(*(node_line(f"n{number}", f"gpu:{name}:2") for number, name in enumerate(cards)))

    def ran(peak_mib=9216, job_id="4107", hours=2, **fields):
        now = timezone.now()
        usual = {"user": "ada", "card": "a100-80gb", "vram_mib": 81920, "mean_utilisation": 60}
        times = {"first_seen": now - timedelta(hours=hours), "last_seen": now}
        JobUsage.objects.create(cluster=site, job_id=job_id, peak_mib=peak_mib, **times, **usual | fields)

    return ran


@pytest.fixture
def ada(client, db):
    client.force_login(User.objects.create_user("ada"))
    return client


@pytest.mark.parametrize(
    ("peak_mib", "message"),
    [
        (9216, "peaked at 9 GB on an 80 GB card; the Titan V would be enough."),
        (
            11_776,
            "peaked at 11.5 GB on an 80 GB card; the L40S would be enough.",
        ),  # 12 GB is too tight
        (
            51_200,
            "peaked at 50 GB on an 80 GB card; no smaller card here would be enough.",
        ),  # the MI210 is AMD's
        (0, "held an 80 GB card, and was never seen to use it."),
    ],
)
def test_the_verdict(ran, ada, peak_mib, message):
    ran(peak_mib)

    assert ada.get("/api/v1/usage/4107/").json()["message"] == f"Job 4107 {message}"
    assert f"Job 4107 {message}" in ada.get("/my-jobs/4107/").text


def test_the_command_and_the_advisor_keep_the_rest_of_the_request(ran, ada):
    ran(gpus=2, cpus=6, memory_mib=20_480, minutes=90)

    verdict = ada.get("/api/v1/usage/4107/").json()
    advice = ada.get(verdict["advisor_url"].replace("/advisor/", "/api/v1/advice/")).json()

    assert {"--gres=gpu:titanv:2", "--cpus-per-task=6", "--mem=20G"} <= set(verdict["smaller"]["args"])
    assert advice["options"][0]["args"] == verdict["smaller"]["args"]


def test_a_card_with_a_known_issue_is_passed_over(ran, ada):
    ran()
    Issue.objects.create(title="Hangs", symptom="It hangs.", workaround="Try another.", cards="Titan V")

    assert ada.get("/api/v1/usage/4107/").json()["smaller"]["card"] == "l40s"


def test_the_owners_partitions_count_and_an_admins_do_not(ran, ada, admin_client, admin_user):
    lab = PartitionReading("lab", allow_groups=("lab",))
    collect_lines(node_line("n1", "gpu:titanv:2", partitions="lab"), partitions=(lab,))
    ran()
    Group.objects.create(name="lab").user_set.add(admin_user, User.objects.get(username="ada"))

    assert ada.get("/api/v1/usage/4107/").json()["smaller"]["partition"] == "lab"
    assert admin_client.get("/api/v1/usage/4107/").json()["smaller"] is None


def test_a_full_card_still_leads_the_advisor_to_that_card(ran, ada):
    ran(81_000)

    link = ada.get("/api/v1/usage/4107/").json()["advisor_url"]

    assert ada.get(link.replace("/advisor/", "/api/v1/advice/")).json()["options"][0]["card"] == "a100-80gb"


@pytest.mark.parametrize(
    ("job", "note"),
    [
        ({"peak_mib": 61_500}, "could be such a reservation"),
        ({"hours": 0.05}, "under 5 minutes"),
        ({"mean_utilisation": 8}, "idle most of the time"),
    ],
)
def test_a_caution_appears_only_where_it_applies(ran, ada, job, note):
    ran(**job)
    ran(job_id="1")

    assert note in ada.get("/my-jobs/4107/").text
    assert note not in ada.get("/my-jobs/1/").text


@pytest.mark.parametrize("path", ["/my-jobs/", "/api/v1/usage/"])
def test_only_the_owner_and_admins_see_a_job(ran, ada, admin_client, path):
    ran(user="bob", name="<i>secret</i>")

    assert ada.get(f"{path}4107/").status_code == 404
    assert "secret" not in ada.get(f"{path}?user=bob").text
    assert "secret" in admin_client.get(f"{path}?user=bob").text
    assert "secret" in admin_client.get(f"{path}4107/").text
    ada.logout()
    assert {ada.get(path).status_code, ada.get(f"{path}4107/").status_code} <= {302, 401}


def test_a_jobs_name_stays_text(ran, ada):
    ran(name="<i>x</i>")

    for path in ("/my-jobs/", "/my-jobs/4107/"):
        assert "&lt;i&gt;x" in ada.get(path).text


def test_a_job_is_found_by_either_id(ran, ada):
    ran(array_task="4100_7")

    for job_id in ("4100_7", "4107"):
        assert "Job 4100_7 peaked" in ada.get(f"/my-jobs/?id={job_id}", follow=True).text
    assert "not among your recorded jobs" in ada.get("/my-jobs/?id=5", follow=True).text
    assert "is not a job id" in ada.get("/my-jobs/?id=%00", follow=True).text


def test_the_demos_jobs_are_open_to_all_and_labelled(demo, client):
    poll("demo")

    for path in ("/my-jobs/", "/my-jobs/4107/"):
        assert "<strong>Made up.</strong>" in client.get(path).text
    assert client.get("/api/v1/usage/").json()["count"] == 7
