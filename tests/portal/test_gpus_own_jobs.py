"""A user on a login node, known by MUNGE, whose jobs really run."""

import json
import os
import re
import subprocess
import time

import pytest

from portal import gpus as client
from tests.support.portal import Portal, portal_of
from tests.support.programs import daemon, require, wait_for
from tests.support.slurm_lab import SlurmLab
from tests.support.slurm_site import SITES

SYSTEM_PYTHON = "/usr/bin/python3"  # the suite's own may be in a folder that is closed to the lab's user
SETTINGS = "JobAcctGatherFrequency=1\nJobAcctGatherParams=OverMemoryKill\nMinJobAge=2\n"
HOG = """#!/bin/bash
#SBATCH --partition=gpu --gres=gpu:l40s:1
#SBATCH --job-name=hog --output=logs/%x-%5j.log
#SBATCH --mem=50M
perl -e '$x = "a" x 1e8; sleep 3'
"""


class LoginNode:
    def __init__(self, lab, portal):
        self.lab, self.portal, self.home = lab, portal, lab.folder / "home"
        (self.home / "logs").mkdir(parents=True)
        for folder in (self.home, self.home / "logs"):
            folder.chmod(0o777)
        (self.home / "gpus").write_text(portal.fetch("/gpus")[1])
        self.env = lab.env | {"HOME": str(self.home), "GPU_PORTAL_MUNGE_SOCKET": f"{lab.folder}/munge.socket"}

    def run(self, *command, status=0, as_user=True, **env):
        words = [*self.lab.as_user * as_user, *command]
        done = subprocess.run(
            words, env=self.env | env, cwd=self.home, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr + done.stdout

    def gpus(self, *args, **options):
        return self.run(require(SYSTEM_PYTHON), "-IS", "gpus", *args, **options)

    def finish(self, script, *options):
        (self.home / "job.sh").write_text(script)
        job = self.run("sbatch", "--parsable", *options, "job.sh").strip()

        def state():
            listed = json.loads(self.gpus("jobs", "--json"))["results"]
            # Of a job that ends at once, Slurm 22.05 first stores only a part, which has no name.
            whole = (each for each in listed if each["ended_at"] and each["name"])
            return next((each["state"] for each in whole if each["id"] == job), None)

        return job, wait_for("its record", state, 90)

    def credential(self, *options):
        usual = [
            f"--socket={self.lab.folder}/munge.socket",
            "--ttl=60",
            f"--string=gpu-portal {self.portal.url}/",
        ]
        restricted = [f"--restrict-uid={os.geteuid()}", *options] if None not in options else []
        return self.run("munge", *usual, *restricted).strip()

    def ask(self, credential, path="/api/v1/jobs/", **options):
        return self.portal.fetch(path, Authorization=f"Munge {credential}", **options)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    require("munge", "unmunge")
    with SlurmLab((SITES / "typed.conf").read_text() + SETTINGS, accounting=True) as lab:
        portal = portal_of(lab, tmp_path_factory.mktemp("portal"), MUNGE_SOCKET=lab.folder / "munge.socket")
        portal.env |= {"GPU_PORTAL_URL": portal.url, "DJANGO_SUPERUSER_PASSWORD": "a long password"}
        portal.run("createsuperuser", "--noinput", f"--username={lab.user}", "--email=a@example.org")
        with portal.serving():
            portal.wait_for_availability("a reading", bool)
            yield LoginNode(lab, portal)


def test_a_job_fails_and_its_corrected_script_completes(node):
    job, state = node.finish(HOG)
    assert state == "FAILED"

    said = node.gpus("why", job)

    assert f"Job {job} was killed for using more system RAM" in said
    assert re.search(r"log line \d+: .*xceeded", said)
    assert "cannot find" not in said
    assert "Out of system RAM" in node.gpus("doctor", job, status=1)
    corrected = re.search(r"(?s)The corrected script:\n(.*?)\n\n", said)[1] + "\n"
    assert corrected == HOG.replace("50M", "16G")
    again, state = node.finish(corrected)
    assert state == "COMPLETED"
    assert "+#SBATCH --time=00:15:00" in node.gpus("why", again)
    assert re.search(rf"{again} +hog +COMPLETED.*\n{job} +hog +FAILED", node.gpus("jobs"))


def test_it_says_which_file_is_gone_and_reads_the_others_even_as_a_visitor(node):
    script = "#!/bin/bash\n#SBATCH --gres=gpu:titanv:1\necho 'CUDA error: out of memory' >&2; exit 1\n"
    job, _ = node.finish(script, "-pgpu", "-e", "%j.err")
    (node.home / f"slurm-{job}.out").unlink()

    said = node.gpus("why", job)
    assert f"there is no file {node.home}/slurm-{job}.out" in said
    assert "own exit code, 1" in said
    assert "+#SBATCH --gres=gpu:v100:1" in said or "+#SBATCH --gres=gpu:l40s:1" in said

    (node.home / "job.sh").unlink()
    wait_for(
        "Slurm to forget it",
        lambda: "Invalid job id" in node.lab.run("scontrol", "show", "job", job, check=False),
        120,
    )
    said = node.gpus("why", job, GPU_PORTAL_MUNGE_USER="")
    assert "cannot find the job's script" in said
    assert "Out of GPU memory" in said
    assert "does not know who you are" in said
    if node.lab.as_user:  # its owner chose the paths, so nobody else's `gpus` follows them
        assert "out of memory" not in node.gpus("why", job, as_user=False, status=2).lower()


def test_a_credential_counts_once(node):
    credential = node.credential()

    assert node.ask(credential)[0] == 200
    status, text = node.ask(credential)
    assert (status, "Replayed" in text) == (401, True)


def test_an_expired_credential_is_refused(node):
    credential = node.credential("--ttl=1")
    time.sleep(2.1)

    assert "Expired" in node.ask(credential)[1]


@pytest.mark.parametrize(
    ("option", "why"),
    [
        ("--string=gpu-portal https://elsewhere.example.org/", "is not for http://127.0.0.1"),
        ("--restrict-uid=4242", "Unauthorized"),
        (None, "must be restricted"),
        ("--ttl=3600", "valid for more than"),
    ],
)
def test_a_credential_that_is_meant_for_something_else_is_refused(node, option, why):
    status, text = node.ask(node.credential(option))

    assert (status, why in text) == (401, True)


def test_another_clusters_credential_is_refused_and_gpus_goes_on_as_a_visitor(node):
    folder = node.lab.folder / "other"
    folder.mkdir(0o755)
    (folder / "key").touch(0o600)
    (folder / "key").write_bytes(os.urandom(64))
    files = [
        f"--{name}={folder}/{name.removesuffix('-file')}"
        for name in ("socket", "key-file", "pid-file", "seed-file")
    ]
    with daemon([require("munged"), "--foreground", "--force", *files], folder / "log", node.env) as munged:
        munged.wait_until((folder / "pid").exists)

        assert node.ask(node.credential(files[0]))[0] == 401
        said = node.gpus(GPU_PORTAL_MUNGE_SOCKET=str(folder / "socket"))
    assert "Invalid credential. You get the answer for a visitor" in said
    assert "GPUs free now" in said


def test_it_gives_none_of_the_rights_of_an_admin_of_that_name(node):
    edit = {"body": {"description": "x"}, "method": "PATCH"}

    assert json.loads(node.ask(node.credential(), "/api/v1/advice/")[1])["user"]["name"] == node.lab.user
    assert node.ask(node.credential(), "/api/v1/nodes/ada01/", **edit)[0] == 403
    assert node.ask(node.credential(), "/accounts/tokens/", body={})[0] == 403
    assert "Usage report" not in node.ask(node.credential(), "/admin/report/")[1]


def test_it_is_for_https_or_loopback_only(tmp_path, monkeypatch):
    plain = "http://hpc.example.org/"
    monkeypatch.setenv("GPU_PORTAL_MUNGE_USER", "portal")

    assert [client.Portal(url, "").munge_user for url in (plain, "https://hpc.example.org/")] == [
        "",
        "portal",
    ]
    assert "Use an https address" in Portal(tmp_path, URL=plain, MUNGE_SOCKET="s").run("migrate", status=1)
