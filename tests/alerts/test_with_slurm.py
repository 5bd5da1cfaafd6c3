"""Jobs on a real Slurm, read by a real portal with and without Celery, and mailed to a real server."""

import json
import re
import shlex
import signal
import subprocess
import threading
from contextlib import ExitStack

import pytest
import requests

from tests.support.inboxes import Inbox, body, stop_link
from tests.support.portal import ADMIN_PASSWORD, BIN, portal_of
from tests.support.programs import free_port, wait_for
from tests.support.servers import redis_server
from tests.support.slurm_lab import SlurmLab
from tests.support.terminal import Terminal

SITE = """
NodeName=g1 CPUs=8 RealMemory=128000 Gres=gpu:l40s:1
PartitionName=gpu Nodes=g1 Default=YES MaxTime=1-0
DefMemPerCPU=1024
SchedulerParameters=batch_sched_delay=0
"""


@pytest.fixture(scope="module")
def _running():
    with SlurmLab(SITE, accounting=True) as running:
        yield running


@pytest.fixture
def lab(_running):
    yield _running
    _running.reset()


def signed_in(portal, name):
    """Return a function that posts a form as that user."""
    portal.create_admin()
    make = f"User.objects.create_user({name!r}, password={ADMIN_PASSWORD!r})"
    portal.run("shell", "-c", f"from django.contrib.auth.models import User; {make}")
    session = requests.Session()
    session.trust_env = False

    def post(path, **fields):
        if not session.cookies:
            session.get(f"{portal.url}/accounts/login/")
            post("/accounts/login/", username=name, password=ADMIN_PASSWORD)
        token = {"csrfmiddlewaretoken": session.cookies["gpu_portal_csrf"]}
        session.post(portal.url + path, fields | token).raise_for_status()

    return post


@pytest.mark.parametrize("with_celery", [False, True])
def test_a_user_is_told_once_of_each_event(lab, tmp_path, with_celery):
    with Inbox() as inbox, ExitStack() as running:
        portal = portal_of(lab, tmp_path, STALE_SECONDS=60, **inbox.settings)
        portal.env["GPU_PORTAL_URL"] = portal.url
        post = signed_in(portal, lab.user)
        if with_celery:
            running.enter_context(redis_server(port := free_port()))
            portal.env["GPU_PORTAL_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
            for name, *options in (["beat"], ["worker", "--concurrency=2"]):
                running.enter_context(
                    portal.daemon(name, str(BIN / "celery"), "-A", "portal", name, *options)
                )
        running.enter_context(portal.serving())
        portal.wait_for_availability("a reading", bool)
        post("/alerts/", kind=["failed", "never"])

        # While the mail server keeps the first message waiting, collection goes on.
        reached, let_go = threading.Event(), threading.Event()
        running.callback(let_go.set)
        inbox.on_mail = lambda: (reached.set(), let_go.wait(60))
        stuck = lab.submit("--gres=gpu:1", "--time=3-0", "--job-name=long")
        wait_for("the first message", reached.is_set)
        portal.wait_for_a_new_reading()
        let_go.set()
        never = body(inbox.wait_for("will never start"))
        assert f"scancel {stuck}" in never
        assert "--time=1-00:00:00" in never

        array = lab.sbatch("sleep 1; exit 3", "--gres=gpu:1", "--array=1-2", "--job-name=sweep", "--time=5")
        assert "exit code, 3" in body(inbox.wait_for('("sweep") failed'))
        wait_for("the array", lambda: not lab.run("squeue", "-h", f"--job={array}", check=False))
        # Otherwise a reading of the array's last task could pass for one of the next job.
        portal.wait_for_a_new_reading()
        portal.wait_for_availability("the array's end", lambda reply: reply["totals"]["allocated"] == 0)

        holder = wait_for("the card", lambda: lab.allocate("--gres=gpu:1", "--time=60"))
        portal.wait_for_availability("the job", lambda reply: reply["totals"]["allocated"] == 1)
        portal.wait_for_a_new_reading()
        post("/alerts/free/", question=json.dumps({"vram_gb": "24", "time": "1h", "mode": "interactive"}))
        portal.wait_for_a_new_reading()
        assert len(inbox.mails) == 2
        lab.release(holder)
        free = inbox.wait_for("is free")
        assert lab.allocate(*shlex.split(re.search(r"srun (.*) --pty", body(free))[1]))

        portal.wait_for_a_new_reading()
        assert "are off" in portal.fetch(stop_link(free).removeprefix(portal.url), {})[1]

    assert len({mail["Message-ID"] for mail in inbox.mails}) == 3
    assert inbox.recipients == [f"{lab.user}@example.edu"] * 3


def test_gpus_waits_for_a_card_through_an_outage(lab, tmp_path):
    portal, holder = portal_of(lab, tmp_path), lab.allocate("--gres=gpu:1", "--time=60")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def waiting(*options):
        process = subprocess.Popen([*gpus.command, "fit", "24G", "--wait", *options], env=gpus.env, **pipes)
        running.enter_context(process)
        running.callback(process.kill)
        assert "Waiting for one" in process.stderr.readline()
        return process

    with ExitStack() as running:
        with portal.serving():
            portal.wait_for_availability("a reading", bool)
            gpus = Terminal(portal)
            assert "No card here can run" in gpus("fit", "900G", "--wait", status=1)
            assert "but not both" in gpus("fit", "24G", "--wait", "--watch", status=2)
            assert "Cannot read" in gpus("fit", "24G", "--wait", "--time=soon", status=2)
            stopped = waiting("--args")
            stopped.send_signal(signal.SIGINT)
            assert stopped.communicate(timeout=60) == ("--gpus-fit-gave-no-answer\n", "")
            assert stopped.returncode == 130
            text, args = waiting(), waiting("--args")
        assert "Trying again" in text.stderr.readline()
        lab.release(holder)
        with portal.serving():
            assert "L40S 45 GB (starts now)" in text.communicate(timeout=120)[0]
            assert lab.allocate(*args.communicate(timeout=120)[0].split())

    assert text.returncode == args.returncode == 0
