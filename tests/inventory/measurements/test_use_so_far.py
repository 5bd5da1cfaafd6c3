"""What the owner of a running job is told, from agents' reports."""

import html
import re
import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from inventory.measurements.models import JobUsage
from inventory.slurm.snapshot import Holding, Job
from tests.support.clusters import collect_lines, node_line
from tests.support.reports import gpu, process

pytestmark = pytest.mark.django_db


@pytest.fixture
def ada():
    client = Client()
    client.force_login(User.objects.create_user("ada"))
    return client


def start(gpus=1, nodes="n1", load=0.5, cpus_allocated=4, ago=7200):
    held = Holding(nodes, 4, 1000, (("v100", gpus),))
    job = Job(
        7,
        False,
        "ada",
        partitions=("gpu",),
        start=int(time.time()) - ago,
        gpus=gpus,
        cpus=4,
        holdings=(held,),
    )
    lines = (re.sub(r" CPULoad=\S+", "", node_line(name, "gpu:v100:4")) for name in ("n1", "n2"))
    figures = f"CPUAlloc={cpus_allocated} CPULoad={load}"
    collect_lines(*(line.replace("CPUAlloc=0", figures) for line in lines), jobs=(job,))


def cards(*utilisations):
    """The job has a process on as many of the four cards as there are figures."""
    used = [gpu(utilisation=each, processes=[process(7, 2048)]) for each in utilisations]
    return [*used, *[gpu()] * (4 - len(used))]


def use(client, minutes=10):
    JobUsage.objects.update(first_seen=F("last_seen") - timedelta(minutes=minutes))
    return client.get("/api/v1/jobs/7/").json()["use"]


@pytest.mark.parametrize(
    ("job", "utilisations", "verdict", "words"),
    [
        ({}, [], "idle", "not seen your job run anything"),
        ({}, [2], "idle", "almost no work"),
        ({"gpus": 4}, [0, 0, 0, 0], "idle", "almost no work"),
        ({"gpus": 4}, [95], "unused-gpus", "only 1 of 4 GPUs"),
        ({"gpus": 4}, [0, 95, 0, 0], "unused-gpus", "ask for 1 GPU next time"),
        ({"gpus": 4}, [12], "unused-gpus", "only 1 of 4 GPUs"),
        ({"load": 3.9}, [12], "too-few-cpus", "--cpus-per-task"),
        ({"load": 1.0}, [12], "low-use", "CPUs to spare"),
        ({"load": 8.0, "cpus_allocated": 8}, [12], "low-use", "If the sum is near 400"),
        ({"load": 3.9, "gpus": 2}, [90, 80], "working", "busy 85% of the time"),
        ({}, [None], "memory-only", "cannot tell how busy"),
    ],
)
def test_the_page_the_terminal_and_the_api_say_what_the_figures_suggest(
    report, ada, job, utilisations, verdict, words
):
    start(**job)
    report(*cards(*utilisations))

    found = use(ada)

    assert found["verdict"] == verdict
    assert words in " ".join([found["message"], *found["advice"]])
    assert words in html.unescape(ada.get("/jobs/7/").text)
    assert words in ada.get("/jobs/7/?format=text").text


def test_a_job_has_time_to_start(report, ada):
    start()
    report(*cards())

    assert use(ada, minutes=4)["verdict"] == "starting"


def test_gpus_that_once_worked_together_are_not_called_unused(report, ada):
    start(gpus=2)
    report(*cards(90, 90))
    report(*cards(90, 0))

    assert (use(ada)["verdict"], use(ada)["gpus_in_use"]) == ("working", 2)


def test_no_gpu_is_called_unused_while_a_process_has_no_job(report, ada):
    start(gpus=2)
    report(*cards(90)[:3], gpu(utilisation=90, processes=[process(None, 2048)]))

    assert (use(ada)["verdict"], use(ada)["gpus_in_use"]) == ("working", None)


def test_only_the_nodes_that_reported_are_judged(report, ada):
    start(gpus=2, nodes="n[1-2]")
    report(*cards(90, 90))
    assert use(ada)["verdict"] == "working"
    assert "only 1 of its 2 nodes" in use(ada)["advice"][-1]

    report(*cards(), node="n2")
    assert "only 2 of 4 GPUs" in use(ada)["message"]


def test_old_figures_are_dated_and_those_of_an_earlier_run_are_not_used(report, ada):
    start()
    report(*cards(90))
    JobUsage.objects.update(last_seen=F("last_seen") - timedelta(hours=1))
    assert "The last measurement is 60 min old" in use(ada)["message"]

    start(ago=60)
    assert (use(ada)["verdict"], use(ada)["peak_gpu_mib"]) == ("not-measured", None)


def test_the_demo_has_a_job_that_uses_one_of_its_gpus(demo, client):
    assert "only 1 of 3 GPUs" in client.get("/jobs/3/").text
