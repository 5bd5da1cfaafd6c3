"""The terminal client as a user gets it: downloaded from a live portal, and run with no packages."""

import json
import re
import shlex
import subprocess

import pytest

from portal import gpus as client
from tests.support.portal import Portal, portal_of
from tests.support.programs import free_port, require, wait_for
from tests.support.slurm_site import SITES
from tests.support.terminal import Terminal


@pytest.fixture(scope="module")
def gpus(tmp_path_factory):
    portal = Portal(tmp_path_factory.mktemp("portal")).migrated()
    with portal.serving("--demo"):
        portal.wait_for_availability("the demo", bool)
        yield Terminal(portal)


def node_names(table):
    return re.findall(r"^compute-(\d+)", table, re.MULTILINE)


def test_with_no_arguments_it_shows_the_cards_as_curl_does(gpus):
    curl = [require("curl"), "-s", "--noproxy", "*", gpus.portal.url]

    shown, fetched = gpus(), subprocess.run(curl, capture_output=True, text=True, check=True).stdout

    assert "7 of 29 GPUs free now" in shown
    assert shown.partition("CARD")[2] == fetched.partition("CARD")[2] != ""


def test_the_flags_choose_nodes_as_slurmpics_do(gpus):
    assert len(node_names(gpus("-g"))) == 8
    assert len(node_names(gpus("-a"))) == 9
    assert node_names(gpus("-p", "shared")) == ["053"]
    assert node_names(gpus("-gp", "shared")) == []
    assert "ALLOC_MEM" in gpus("-r")
    assert "Did you mean shared?" in gpus("-p", "sharde", status=2)
    assert "no partition" in gpus("-p", "sharde", "--json", status=2)
    assert [node["name"] for node in json.loads(gpus("-p", "gee", "--json"))["results"]] == ["compute-128"]


def test_colour_is_for_terminals_only(gpus):
    assert "\x1b[31mmixed+drain\x1b[0m" in gpus.on_a_screen("-g")
    assert "\x1b" not in gpus.on_a_screen("-g", NO_COLOR="1") + gpus("-g")


def test_fit_takes_a_size_or_a_model(gpus):
    assert "--gres=gpu:tesv100s:1 --nodes=1 --cpus-per-task=4 --mem=24G --time=04:00:00" in gpus(
        "fit", "24G", "--time", "4h"
    )
    assert "fits: L40S" in gpus("fit", "--model", "Llama-3.1-8B", "--task", "lora")
    assert "--gres=gpu:tesv100s:1" in gpus("fit", "24G", "--args", "--now")
    assert "#SBATCH --array=" in gpus("fit", "8", "--script", "--array", "20")
    assert "No card here can run" in gpus("fit", "900G", status=1)
    assert 'Cannot read "24x"' in gpus("fit", "24x", status=2)
    assert json.loads(gpus("--json", "fit", "90"))["options"][0]["card"] == "h100-nvl"


def test_args_and_script_leave_out_nothing_that_was_asked(gpus):
    assert "--partition=caracol" in gpus("-p", "caracol", "fit", "24G", "--args")
    assert "--time=02:00:00 --x11\n" in gpus("fit", "8", "--x11", "--args")
    assert "You can use at most 5 GPUs" in gpus("fit", "8", "--args")
    assert "Add --now" not in gpus("fit", "90G", "--args")
    assert "torchrun" in gpus("fit", "--model", "Llama-3.1-8B", "--task", "full", "--script")
    assert "GB of GPU memory, probably between" in gpus(
        "fit", "--model=7B", "--task=full", "--optimizer=adamw8bit", "--gradient-checkpointing"
    )


def test_it_writes_for_a_tool_and_its_helps_examples_run(gpus):
    assert 'gres="gpu:tesv100s:1"' in gpus("fit", "--card=v100s", "--as", "Snakemake")
    assert "ssh -N -L" in gpus("fit", "8", "--as=jupyter")
    assert "--as" in gpus("fit", "8", "--as=airflow", status=2)
    described, _, examples = gpus("fit", "--help").partition("examples:\n")
    assert "--time TIME" in described
    answers = [gpus(*line.split()) for line in re.findall(r"gpus (fit [^>)\n]+)", examples)]
    assert ["--partition=gpu" in each for each in answers] == [True] * 6


def test_a_refused_token_is_named_by_where_it_is_kept(gpus):
    assert "put it in GPU_PORTAL_TOKEN" in gpus(status=3, GPU_PORTAL_TOKEN="gpup_old")


def test_why_explains_a_pending_job(gpus):
    assert "Slurm's reason: Resources" in gpus("why", "9")
    assert "not in the queue when the portal last read it" in gpus("why", "999", status=2)


def test_doctor_and_check_say_by_their_status_whether_they_found_a_fault(gpus, tmp_path):
    log, script = tmp_path / "slurm-1.out", tmp_path / "job.sh"
    log.write_text("slurmstepd: error: Detected 1 oom_kill event in StepId=1.batch.\n", encoding="utf-16")
    good = "#!/bin/bash\n#SBATCH -p gpu --gres=gpu:l40s:1\n#SBATCH --mem=20G\n./run\n"
    script.write_text(good)

    assert "+#SBATCH --mem=40G" in gpus("doctor", str(log), str(script), status=1)
    assert "cannot tell" in gpus("doctor", "-", input="step 1\n")
    assert "Nothing in the script" in gpus("check", str(script))
    assert "Did you mean l40s?" in gpus("check", "-", input=good.replace("l40s", "l04s"), status=1)
    assert json.loads(gpus("check", "--json", str(script)))["cause"] is None
    without_a_log = gpus("doctor", "-", str(script))
    assert "Nothing in the script" in without_a_log
    assert "is empty, so this answer does not use your log" in without_a_log
    assert "No such file" in gpus("check", str(tmp_path / "missing"), status=2)


def test_of_a_log_past_the_limit_the_end_is_sent(gpus, tmp_path):
    log = tmp_path / "slurm-1.out"
    log.write_text("step done\n" * 1_300_000 + "RuntimeError: CUDA out of memory.\n")

    shown = gpus("doctor", str(log), status=1)

    assert "Out of GPU memory" in shown
    assert "last 12 MiB" in shown
    assert gpus("doctor", "-", input=log.read_text(), status=1) == shown


def test_a_token_file_from_windows_is_read_or_named(monkeypatch, tmp_path):
    file = tmp_path / "token"
    monkeypatch.delenv("GPU_PORTAL_TOKEN", raising=False)
    monkeypatch.setattr(client, "TOKEN_FILE", str(file))

    file.write_text("secret\r\n", encoding="utf-8-sig")
    assert client._token() == "secret"

    file.write_text("secret\r\n", encoding="utf-16")
    with pytest.raises(client.Failure, match="put in only the token, as UTF-8 text"):
        client._token()


def test_an_unreachable_portal_is_said_plainly(gpus):
    nowhere = f"http://127.0.0.1:{free_port()}"

    assert gpus(status=3, GPU_PORTAL_URL=nowhere).startswith(f"gpus: cannot reach the portal at {nowhere}")
    assert client.SPOILER in gpus("fit", "8", "--args", status=3, GPU_PORTAL_URL=nowhere)


def test_watch_goes_on_until_it_is_interrupted(gpus):
    with subprocess.Popen([*gpus.command, "--watch"], env=gpus.env, stdout=subprocess.PIPE) as watching:
        first = watching.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            watching.wait(0.3)
        watching.terminate()

    assert first.startswith(b"Demo")


def test_it_runs_on_python_3_6_in_an_ascii_locale(gpus):
    old = {"python": require("python3.6"), "LC_ALL": "C"}

    assert len(node_names(gpus("-gr", **old))) == 8
    assert gpus("fit", "8", "-G2", "--args", **old).count("--gres=gpu:tesv100:2") == 1
    assert "Write --mem" in gpus(
        "check", "-", input="#!/bin/sh\n#SBATCH -mem=1G # \u00e9\nls", status=1, **old
    )


def test_srun_takes_its_args_and_stops_when_it_has_none(typed_lab, tmp_path):
    lab = typed_lab
    portal = portal_of(lab, tmp_path)
    lab.run("scontrol", "update", "NodeName=ada01", "State=DRAIN", "Reason=fan \x1b[2J\x1b]0;owned\x07")
    portal.run("collect")
    portal.run("import_inventory", SITES / "typed.csv")
    with portal.serving():
        gpus = Terminal(portal)

        def paste(size):
            asked = shlex.join([*gpus.command, "fit", size, "--args"])
            line = f"{shlex.join(lab.as_user)} srun --chdir=/ $({asked}) printenv SLURMD_NODENAME"
            return lab.run("bash", "-c", line, check=False)

        assert paste("60G") == "amp02\n"
        assert f"unrecognized option '{client.SPOILER}'" in paste("900G")
        assert "fan" in gpus()
        assert not re.search("[\x1b\x07]", gpus() + gpus("--json") + portal.fetch("/?format=text")[1])
        job = lab.submit("-pgpu", "--gres=gpu:1", "--hold")
        wait_for("the job to be read", lambda: portal.fetch(f"/api/v1/jobs/{job}/")[0] == 200)
        assert "JobHeldUser" in gpus("why", str(job))
