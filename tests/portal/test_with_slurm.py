"""The whole portal against a real Slurm, which it reads as an unprivileged user."""

import os
import pty
import re
import subprocess

import pytest

from tests.support.portal import Portal, portal_of
from tests.support.slurm_site import SITES


def paste_into_a_terminal(lab, line, then):
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    command = ["timeout", "--foreground", "60", *lab.as_user, "bash", "-c", line]
    with subprocess.Popen(command, env={**os.environ, **lab.env}, cwd="/", start_new_session=True, **streams):
        os.close(theirs)
        shown, typed = b"", False
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
                if not typed and re.search(rb"[$#] $", shown):
                    typed = bool(os.write(ours, f"{then}; exit\n".encode()))
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize(
    ("vram_gb", "node", "devices"), [(8, "mixed01", "2"), (24, "mixed01", "01"), (60, "amp02", "0123")]
)
def test_a_pasted_srun_line_gives_a_shell_on_the_right_card(typed_lab, tmp_path, vram_gb, node, devices):
    portal = portal_of(typed_lab, tmp_path)
    portal.run("collect")
    portal.run("import_inventory", SITES / "typed.csv")
    with portal.serving("--demo-if-no-slurm"):
        option = portal.api(f"advice/?vram_gb={vram_gb}")["options"][0]

    shown = paste_into_a_terminal(
        typed_lab, option["srun"], 'echo "on $SLURMD_NODENAME gpu $CUDA_VISIBLE_DEVICES."'
    )

    assert option["starts_now"] is True
    assert re.search(rf"on {node} gpu [{devices}]\.", shown), shown


def test_slurmrestd_and_the_commands_give_the_portal_the_same_state(typed_lab, tmp_path):
    typed_lab.allocate("-pgpu", "--gres=gpu:v100:1", "-c3")
    with typed_lab.restd() as (url, _, token):
        portal = portal_of(
            typed_lab, tmp_path, CLUSTERS="cli,rest", SLURM_URL__REST=url, SLURM_TOKEN__REST=token
        )
        with portal.serving():
            for name in ("cli", "rest"):
                portal.run("collect", "--cluster", name)
            cli, rest = (portal.api(f"availability/?cluster={name}") for name in ("cli", "rest"))

    assert cli["totals"]["allocated"] == 1
    assert (cli["totals"], cli["cards"]) == (rest["totals"], rest["cards"])


def test_check_deployment_passes_each_request_by_slurm(typed_lab, tmp_path):
    portal = portal_of(typed_lab, tmp_path)
    portal.run("collect")
    portal.run("import_inventory", SITES / "typed.csv")

    passed = portal.run("check_deployment")
    refused = portal.run("check_deployment", "--partition=owners", status=1)

    assert "ok    Slurm accepts --partition=gpu --gres=gpu:a100:2 --constraint=vram80 " in passed
    assert "--nodes=2" in passed
    assert "FAIL  Slurm does not accept --partition=owners" in refused
    assert "not permitted" in refused
    assert typed_lab.run("squeue", "-h") == ""


def test_check_deployment_fails_when_slurm_does_not_answer(tmp_path):
    assert "Cannot read cluster default" in Portal(tmp_path).run("check_deployment", status=1)
