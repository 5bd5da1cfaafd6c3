import pytest

from tests.advisor.test_workload_advice import ask

pytestmark = pytest.mark.usefixtures("demo")


@pytest.mark.parametrize(
    ("listing", "cause", "words"),
    [
        (
            "JobId=9001 JobName=a\n   JobState=PENDING Reason=JobHeldUser Dependency=(null)\n",
            "held",
            "scontrol release 9001",
        ),
        (
            "9001 gpu a PD 0:00 1 (Priority)\n9002_7 gpu a PENDING 0:00 1 (launch failed requeued held)",
            "held",
            "scontrol release 9002_7",
        ),
        ("JOBID ST\n  9001 gpu a ann PD 0:00 1 (BadConstraints)", "request-unsatisfiable", "never start"),
        ("9001 gpu a ann PD 0:00 1 (QOSMaxGRESPerUser)", "account-or-limit", "limit of GPUs"),
        ("9001 gpu a ann PD 0:00 1 (Priority)", None, "higher priority"),
    ],
)
def test_a_listing_is_read_by_its_reason(client, listing, cause, words):
    reply = ask(client, "diagnoses", log=listing)
    said = " ".join(each["message"] for each in reply["findings"])
    assert (reply["cause"], reply["ticket"]) == (cause, None)
    assert words in said
    assert not cause or "its turn" not in said


def test_a_queued_job_gets_the_answer_of_its_id(client):
    for listed in [
        each for each in client.get("/api/v1/jobs/").json()["results"] if each["state"] == "PENDING"
    ]:
        by_id = client.get(f"/api/v1/jobs/{listed['id']}/").json()
        pasted = ask(client, "diagnoses", log=f"{listed['id']} gpu a ann PD 0:00 1 ({by_id['reason']})")
        assert by_id["message"] in pasted["findings"][0]["message"]
        assert (pasted["remedy"] and pasted["remedy"]["option"]) == by_id["sooner"]


def test_a_record_that_a_running_job_printed_hides_no_failure(client):
    log = "JobId=9001 JobName=a\n   JobState=RUNNING Reason=None\nRuntimeError: CUDA out of memory."
    assert ask(client, "diagnoses", log=log)["cause"] == "gpu-memory"


@pytest.mark.parametrize(
    "listing",
    [
        "JobId=9001 JobName=a\n   JobState=PENDING Reason=JobHeldUser Dependency=(null)\n",
        "   9001   gpu   a  ann PD  0:00  1 (JobHeldUser)\n   9002   gpu   b  ann PD  0:00  1 (JobHeldUser)",
        "srun: Job is in held state, pending scheduler release\n9001 gpu a ann PD 0:00 1 (JobHeldUser)",
    ],
)
def test_a_hold_is_explained_once(client, listing):
    assert len(ask(client, "diagnoses", log=listing)["findings"]) == 1


@pytest.mark.parametrize(
    "listing",
    ["JobId=9001 JobName=a\n   JobState=PENDING Reason=Resources\n", "9001 gpu a ann PD 0:00 1 (Resources)"],
)
def test_an_ordinary_wait_is_explained_once(client, listing):
    assert len(ask(client, "diagnoses", log=listing)["findings"]) == 1


@pytest.mark.parametrize("space", ["\xa0", " \x1b[0m", "\0 "])
def test_what_copying_leaves_in_a_listing_changes_nothing(client, space):
    listing = "9001 gpu a ann PD 0:00 1 (QOSMaxGRESPerUser)"

    copied = ask(client, "diagnoses", log=listing.replace(" ", space))

    assert copied["findings"] == ask(client, "diagnoses", log=listing)["findings"]
