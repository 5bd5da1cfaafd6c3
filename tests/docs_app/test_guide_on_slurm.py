"""Every Slurm command that the guide prints goes to a real Slurm, and its API examples to a real portal."""

import html
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from django.utils.html import strip_tags

from docs_app.library import built_in
from tests.support.portal import Portal
from tests.support.programs import require
from tests.support.slurm_lab import SlurmLab
from tests.support.slurm_site import SITES

SLURM_COMMAND = re.compile(r"(srun|sbatch|salloc|squeue|sinfo|scontrol|scancel|sacct)\b")


def printed_code(portal, slug):
    status, page = portal.fetch(f"/guide/{slug}/")
    assert status == 200
    return [
        html.unescape(strip_tags(code)).strip() for code in re.findall(r"<code>(.*?)</code>", page, re.DOTALL)
    ]


@pytest.mark.parametrize("site", ["typed", "untyped"])
def test_slurm_accepts_every_command_in_the_guide(tmp_path, site):
    with (
        SlurmLab((SITES / f"{site}.conf").read_text(), accounting=True) as lab,
        tempfile.TemporaryDirectory() as folder,
    ):
        Path(folder).chmod(0o777)
        portal = Portal(tmp_path, lab.env).migrated()
        portal.run("collect")
        portal.run("import_inventory", SITES / f"{site}.csv")
        with portal.serving():
            code = list(dict.fromkeys(each for slug in built_in() for each in printed_code(portal, slug)))
        scripts = [each for each in code if each.startswith("#!/bin/bash")]
        commands = [each for each in code if SLURM_COMMAND.match(each)]
        requests = [f"srun {each} --time=1 true" for each in code if each.startswith("--partition=")]

        def shell(line):
            return lab.run(*lab.as_user, "timeout", "60", "bash", "-c", f"cd {folder} && {line}", input="")

        for script in scripts:
            name = "jupyter.sh" if "jupyter lab" in script else "job.sh"
            Path(folder, name).write_text(script + "\n")
            job = shell(f"sbatch --parsable {name}").strip()
            shell(f"scancel {job}")
        for command in (*commands, *requests):
            if command.startswith("scontrol release"):
                held = shell("sbatch --parsable --hold --wrap=true").strip()
                shell(command.replace("JOBID", held))
                continue
            shell(command.replace("JOBID", job).replace("--pty bash", "true"))

    assert len(scripts) >= 7
    assert len(requests) >= 4
    assert {"srun", "sbatch", "sacct", "squeue"} <= {command.split()[0] for command in commands}


def test_the_api_examples_run(tmp_path):
    require("curl")
    portal = Portal(tmp_path, {"no_proxy": "127.0.0.1"}).migrated()
    with portal.serving("--demo"):
        code = printed_code(portal, "api")
        runs = [["bash", "-c", each] for each in code if each.startswith("curl")]
        runs += [[sys.executable, "-c", each] for each in code if each.startswith("import")]
        outputs = [subprocess.run(run, env=portal.env, capture_output=True, text=True).stdout for run in runs]

    assert ["Titan V 12 GB" in output for output in outputs] == [True] * 3
