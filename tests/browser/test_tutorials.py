"""The three tutorials, followed as they are written, on a real Slurm."""

import os
import re
import shlex
import shutil
import signal
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pexpect
import pytest
from playwright.sync_api import expect

from tests.browser.steps import copied_from, sign_in_to_admin
from tests.browser.tutorial import DOCS, Terminal, Tutorial, screenshot
from tests.support.oidc_provider import CLIENT_ID, CLIENT_SECRET, oidc_provider
from tests.support.portal import ADMIN_PASSWORD, portal_of
from tests.support.programs import family, is_running, require, wait_for
from tests.support.slurm_lab import SlurmLab
from tests.support.slurm_site import SITES

# Without its features, the V100 is a card that the admin has to identify.
SITE = re.sub(" Features=vram32.*| QOS=.*|#sacctmgr.*", "", (SITES / "typed.conf").read_text())
PAST_JOBS = 3


@pytest.fixture
def lab():
    require("mariadb", "make", "curl", "munge", "unmunge", "/usr/bin/python3")
    with SlurmLab(f"{SITE}FirstJobId=7000\n", accounting=True) as lab:
        for _ in range(PAST_JOBS):
            lab.sbatch("true", "--partition=gpu", "--gres=gpu:l40s:1")
        wait_for("the records", lambda: lab.run("sacct", "-aXnP", "-oState").count("COMPLETED") == PAST_JOBS)
        lab.move_jobs_back("(id_job - 6999) * 20 * 86400")
        for held in ("--gres=gpu:l40s:3", "--gres=gpu:v100:1", "--gres=gpu:a100:3 --nodelist=amp02"):
            assert lab.allocate("--partition=gpu", *held.split())
        yield lab


@pytest.fixture
def researcher(lab):
    with TemporaryDirectory() as home:  # pytest's own folders are closed to other users.
        shutil.chown(home, lab.user)
        env = lab.env | {"HOME": home, "PATH": f"/usr/bin:{lab.env['PATH']}", "LANG": "C.UTF-8"}
        yield Terminal(Path(home), env, f"{home}/.exports", lab.as_user)


def test_the_tutorials_work_as_written(lab, researcher, page, tmp_path):
    portal = portal_of(lab, tmp_path, DATABASE_URL="")
    del portal.env["GPU_PORTAL_HOME"]
    portal.env |= {"HOME": str(tmp_path), "XDG_DATA_HOME": "", "ARGS": f"--port {portal.port}"}
    # Under `make test`, the inner make would take the outer one's ARGS, and announce its folder.
    portal.env |= {"MAKEFLAGS": "", "MAKELEVEL": "0"}
    page.set_viewport_size({"width": 1100, "height": 800})
    with ExitStack() as running:
        provider = running.enter_context(oidc_provider())
        real = {
            "127.0.0.1:8000": f"127.0.0.1:{portal.port}",
            "/home/you": str(tmp_path),
            "/run/munge/munge.socket.2": f"{lab.folder}/munge.socket",
            "https://login.example.edu": provider.url,
        }
        client = {"your-client-id": f"'{CLIENT_ID}'", "your-client-secret": CLIENT_SECRET}
        admin = Terminal(DOCS.parent, portal.env, tmp_path / "exports")

        first_hour(Tutorial("first-hour", admin, real | client), admin, portal, page, running)
        first_job(Tutorial("first-job", researcher, real), researcher, portal, page)
        failed_job(Tutorial("failed-job", researcher, real), researcher, page)


@contextmanager
def make_run(tutorial, admin, portal):
    log = portal.folder / "serve.log"
    log.unlink(missing_ok=True)
    with portal.daemon("serve", *admin.shell(tutorial.next_command("make run"))) as server:
        try:
            server.wait_until(portal.is_up)
            greeting = log.read_text()
            tutorial.printed(greeting[greeting.find("The portal is at") :])
            yield
        finally:
            started = family(server.process.pid)
            os.killpg(server.process.pid, signal.SIGINT)  # This is what Ctrl-C does.
            wait_for("the portal to stop", lambda: not any(map(is_running, started)))


def create_admin(tutorial, admin):
    program, *arguments = admin.shell(tutorial.next_command("createsuperuser"))
    answers = {"Username": "admin", "Email": "", "Password:": ADMIN_PASSWORD, "again": ADMIN_PASSWORD}
    dialogue = ""
    with pexpect.spawn(program, arguments, env=admin.env, encoding="utf-8", timeout=120) as terminal:
        for question, answer in answers.items():
            terminal.expect(f"(?s).*{question}.* $")
            dialogue += terminal.after
            terminal.sendline(answer)
        dialogue += terminal.read()
    tutorial.printed(re.sub(r"'\w+'", "'you'", dialogue.replace("\r", "")))


def first_hour(tutorial, admin, portal, page, running):
    with make_run(tutorial, admin, portal):
        create_admin(tutorial, admin)
        portal.wait_for_availability("the first reading", bool)
        sign_in_to_admin(page, portal)
        page.get_by_role("link", name="Needs attention").first.click()
        screenshot(page, "needs-attention", 560)
        page.get_by_role("combobox", name="Card of").select_option(label="V100 32 GB")
        with page.expect_navigation():
            page.get_by_role("button", name="Set", exact=True).click()
        with page.expect_navigation():
            page.locator("form", has_text="partitions public").get_by_role("button").click()
        tutorial.run("import_jobs")
        tutorial.run("check_deployment")
    tutorial.run("MUNGE_SOCKET")
    tutorial.run("OIDC_ISSUER")
    running.enter_context(make_run(tutorial, admin, portal))
    page.goto(portal.url)
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="Sign in").first.click()
    page.get_by_role("link", name="campus").click()
    expect(page.locator("footer")).to_contain_text("Sign out ann")
    page.context.clear_cookies()
    tutorial.finish()


def first_job(tutorial, researcher, portal, page):
    tutorial.run("curl")
    portal.wait_for_a_new_reading()
    tutorial.run("gpus\n")
    page.goto(portal.url)
    screenshot(page, "availability", 575)
    tutorial.run("gpus fit")
    page.get_by_role("link", name="Advisor").click()
    page.get_by_label("What will you run?").fill("Llama-3.1-8B")
    page.get_by_label("Task", exact=True).select_option("lora")
    expect(page.locator("#lead h2")).to_have_text("L40S 45 GB starts now")
    screenshot(page, "advisor", 575)
    tutorial.run("train.py")
    tutorial.run("--script")
    submit_and_read_the_log(tutorial, researcher)
    # If Ctrl-C cut a reading of the accounting short, its lease stands for another 90 s.
    wait_for("Slurm's record", lambda: re.search("gpu-job +COMPLETED", researcher.run("gpus jobs")), 180)
    tutorial.run("gpus why")
    tutorial.finish()


def failed_job(tutorial, researcher, page):
    submit_and_read_the_log(tutorial, researcher)
    tutorial.run("gpus doctor", status=1)
    tutorial.run("gpus check")
    submit_and_read_the_log(tutorial, researcher)
    page.get_by_role("link", name="Job doctor").click()
    page.get_by_label("Batch script or srun line").fill((researcher.folder / "job.sh").read_text())
    page.get_by_label("Log of a failed job").fill(re.search("```log\n(.*)", tutorial.text)[1])
    page.get_by_role("button", name="Diagnose").click()
    expect(page.locator("#remedy")).to_contain_text("A100 80 GB")
    screenshot(page, "doctor", 845)
    page.get_by_text("The whole script").click()
    corrected = shlex.quote(copied_from(page, "#remedy"))
    assert "on nodes amp02" in researcher.run(f"sbatch --test-only <<< {corrected}")
    tutorial.finish()


def submit_and_read_the_log(tutorial, researcher):
    tutorial.run("sbatch")
    own_jobs = "squeue --me --noheader --name=gpu-job,forgetful.sh"
    wait_for("the job to end", lambda: not researcher.run(own_jobs))
    tutorial.run("cat ")
