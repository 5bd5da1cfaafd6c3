"""Real sbatch refuses a script, or leaves it pending for ever, exactly when the check says so."""

import re
import time
from typing import NamedTuple

import pytest

from advisor.doctor.scripts import check_script, read_script
from advisor.engine.advise import advise
from advisor.engine.need import Need
from inventory.slurm.sources.commands import CommandSource
from inventory.state.build import build_state
from inventory.state.cluster import ClusterState
from inventory.state.curated import Curated
from tests.support.cluster_states import site_cards
from tests.support.doctoring import corrected
from tests.support.programs import wait_for
from tests.support.slurm_lab import SlurmLab
from tests.support.slurm_site import SITES

# A row is the directives of one script, parted by semicolons.
RUNS = {
    "typed": r"""
        -J "a b" # a comment; --time 10
        -J a#b; -t -1 -p gpu --time 1:30
        -pgpu -c2 -N1 -G1 -vt5
        --part=gpu --constrain=vram80 --gres=gpu
        -p nope; -p gpu; --gres=gpu:9; --gres=gpu:1
        -c; 4
        --mem=4gb --mail-type=end,fail --array=1-2%1
        --gres=gpu:0
        --gres=none
        -p gpu --gres=gpu:a100 --mem=500G
        -p gpu --gres=gpu:a100:4 -c 32 --mem=0
        -p gpu --gres=gpu:v100:2,gpu:titanv:1
        -p gpu --gres=gpu:3 -C vram32
        -p gpu -C 'vram32|vram80' --gpus=2
        -p gpu --gpus=5
        -p gpu -G2 --gres=gpu:1
        -p gpu -N2 --gpus-per-node=l40s:2 --ntasks-per-node=2 -c 8
        -p gpu -n4 --gpus-per-task=1
        -p gpu -G2 --ntasks-per-gpu=2 --mem-per-gpu=8G
        -p gpu -G2 --cpus-per-gpu=16
        -p gpu,cpu --gres=gpu:1
        -p gpu,cpu -t 5-0
        -p gpu -t 3-0
        -p gpu -t 9-0 --time-min=1:00:00
        -p gpu -n 100 --mem-per-cpu=1G
        -p gpu -N2 -n1
        -p gpu -w ada01 -N2
        -p gpu -x ada[01-02],amp01 --gres=gpu:4
        -p gpu -N1 -n 64 --overcommit --mem=1G
        -p gpu -N2 -C [vram32*1&vram48*1]
        -p gpu -G1; hetjob; -p cpu -c 2
    """,
    "untyped": r"""
        --gres=gpu:2 -C t4 --mem=92000
        --gres=gpu:4 -C a40&nvme -c 44
        --gres=gpu:1 -C [t4|v100] -N2
        --gpus=16
        -C v100 -c 2 --mem=180G
        -C t4 -N1 -n 24
        -C t4 -c 12 --hint=nomultithread
        -p short -t 30 --gres=gpu:4
    """,
}
NEVER_RUNS = {
    "typed": r"""
        -J "a
        -J a b
        --time=
        -t 1:2:3:4
        -t x; -t 5
        -c 0
        -c 2.0
        -N 2-1
        --mem=4B
        --mem=$MEMORY
        --mem=1G --mem-per-cpu=1G
        --mem-per-gpu=1G
        --mail-type=often
        --array=a-b
        --pty
        --no-such-thing=1
        --gpu=1
        --hold=1
        -p
        -p gpu,nope
        --gres=gpu:1
        -p gpu --gres=gpu:h100:1
        -p gpu --gres=gpu:5
        -p gpu --gres=gpu:v100:3
        -p gpu --gres=gpu:l40s:1 -c 17 --mem=1G
        -p gpu --gres=gpu:l40s:1 --mem=300G
        -p gpu --gres=gpu:l40s:1 -C vram80
        -p gpu --gres=gpu:l40s:1 -N3
        -p gpu --gres=gpu:1 -c 16 --mem-per-cpu=40G
        -p gpu -G4 -N1 --mem-per-gpu=200G
        -p gpu -G5 -N1
        -p gpu -G5 -n1
        -p gpu -G6
        -p gpu -N2 --gres=gpu:3
        -p gpu -G1 -N2
        -p gpu -G3 --gres=gpu:2
        -p gpu -G1 -c2 --cpus-per-gpu=2
        -p gpu --gpus-per-task=1
        -p gpu -N1 -n5 --gpus-per-task=1
        -p gpu --gres=gpu:1 --ntasks-per-gpu=2 --ntasks-per-node=2
        -p gpu -N1 -n4 --ntasks-per-node=2
        -p gpu -N1 -n 64 --mem=1G
        -p gpu -n 200 --mem=1G
        -p gpu -N 6
        -p gpu -C 'vram32|nope'
        -p gpu -C vram40&vram80
        -p gpu --prefer=nope
        -p gpu -w nope
        -p gpu -x nope
        -p gpu -w cpu01
        -p gpu -w ada01 --gres=gpu:a100:1
        -p gpu -t 3-00:01:00
        -p gpu -t UNLIMITED
        -p gpu --qos=nope
    """,
    "untyped": r"""
        --gres=gpu:v100:1
        --gres=gpu:3 -C t4
        -C t4 --mem=92001
        -C a40 -c 45
        -C t4 -c 13 --hint=nomultithread
        -C t4&nvme
        --gpus=17
        -p short -t 31
        -p short -N2 -t 5
    """,
}
# Refused as they stand, and accepted once corrected.
MENDABLE = {
    "typed": """
        --mem=4GiB
        --mem=1.5G
        -t 2h
        --time = 10
        --time= 10
        -c=4
        -p=gpu
        -partition=gpu
        --partiton=gpu --cpus_per_task=2
        --exclusive user
        -p GPU --gres=gpu:A100:1
        -p gpus -C VRAM80
        -p gpu --gres=GPU:1
        -p gpu --gres=1
        -p gpu --gres=a100:1
        -p gpu --gres=gpu:1:a100
        -p gpu --gpus=gpu:1
        -p gpu --gpus-per-node=gpu:a100:1
        \u2013partition=gpu; \u2014gres=gpu:1; \u2013c\u00a02
        -p gpu -C \u201cvram40|vram80\u201d -t 1\u201300:00:00
    """,
    "untyped": "-C V100 --gres=gpu:1",
}
DAMAGED_FILES = [
    "#!/bin/bash\r\n#SBATCH -t 5\r\ntrue\r\n",
    "\ufeff#!/bin/bash\n#SBATCH -t 5\ntrue\n",
    "#!/bin/bash\n#SBATCH -t 5\ntrue\0\n",
    "\n#!/bin/bash\n#SBATCH -t 5\ntrue\n",
    "!/bin/sh\nSBATCH -t 5\ntrue\n",
    "#SBATCH -t 5\ntrue\n",
    "#!/bin/bash\n#SBATCH: -t 5\ntrue\n",
]
STEPS = """
    -p gpu -G1 -c2 > -G1 -c2
    -p gpu -G1 > -G2
    -p gpu -G1 > -N2
    -p gpu -n2 -N1 > -n2
    -p gpu -n2 -N1 > -n3
    -p gpu -n2 -N1 > -n3 --overcommit
    -p gpu > --gres=gpu:1
    -p gpu --gres=gpu:a100:2 > --gres=gpu:1
    -p gpu --gres=gpu:a100:2 > --gres=gpu:l40s:1
    -p gpu --mem=2G > --mem=4G
"""


class Site(NamedTuple):
    name: str
    lab: SlurmLab
    state: ClusterState


@pytest.fixture(scope="module", params=["typed", "untyped"])
def site(request):
    name = request.param
    with SlurmLab((SITES / f"{name}.conf").read_text(), accounting=name == "typed") as lab:
        snapshot = CommandSource(tuple(lab.as_user), environment=lab.env).read()
        yield Site(name, lab, build_state(snapshot, Curated(site_cards(name)), time.time()))


def rows(table):
    return [row.strip(" ") for row in table.split("\n") if row.strip()]


def script(row, body="true"):
    return "".join(
        ["#!/bin/bash\n", *(f"#SBATCH {line.strip(' ')}\n" for line in row.split(";")), f"{body}\n"]
    )


def causes(site, text):
    return [each.rule for each in check_script(read_script(text), site.state) if each.cause]


def submit(site, text):
    """The job's id, or None if sbatch refuses it."""
    lab = site.lab
    printed = lab.run(*lab.as_user, "sbatch", "--parsable", "--output=/dev/null", input=text, check=False)
    return int(printed) if re.fullmatch(r"[0-9]+\s*", printed) else None


def assert_all_run(site, texts):
    assert {text: found for text in texts if (found := causes(site, text))} == {}
    assert [text for text in texts if submit(site, text) is None] == []
    wait_for("every job to run", lambda: not site.lab.run("squeue", "-h"))


def assert_none_runs(site, texts):
    """On an empty cluster, a job that has been given a reason to wait waits for ever."""
    assert [text for text in texts if not causes(site, text)] == []
    jobs = {job: text for text in texts if (job := submit(site, text))}

    def states():
        listing = site.lab.run("squeue", "-h", "--states=all", "-o%A %T %r")
        every = dict(line.split(" ", 1) for line in listing.splitlines())
        return {text: every[str(job)] for job, text in jobs.items()}

    wait_for("decisions", lambda: not re.search("PENDING (None|Priority|Resources)", str(states().values())))
    started = [text for text, state in states().items() if not state.startswith("PENDING")]
    site.lab.release(*jobs)
    assert started == []


def test_what_slurm_runs_raises_no_alarm(site):
    assert_all_run(site, [script(row) for row in rows(RUNS[site.name])])


def test_what_slurm_never_runs_has_a_cause(site):
    assert_none_runs(site, [script(row) for row in rows(NEVER_RUNS[site.name])])


def test_slurm_runs_the_corrected_text(site):
    texts = [*map(script, rows(MENDABLE[site.name])), *(DAMAGED_FILES if site.name == "untyped" else ())]
    assert_none_runs(site, texts)
    assert_all_run(site, [corrected(read_script(text), state=site.state) for text in texts])


@pytest.mark.parametrize(
    "row",
    [
        "-p nope --gpus=h100:2 -C nope -w nope; --ntasks=4 --mem-per-cpu=2G",
        "-N2 --ntasks-per-node=2 --gpus-per-task=1 -c 3 -t 20",
    ],
)
def test_slurm_runs_a_script_given_the_advisors_options(site, row):
    before = read_script(script(row))
    option = advise(site.state, Need(), None).options[0]
    assert_all_run(site, [corrected(before, site.state, **option.request._asdict())])


@pytest.mark.parametrize("site", ["typed"], indirect=True)
def test_a_step_fails_exactly_when_the_check_says_so(site):
    wrong = {}
    for row in rows(STEPS):
        job, step = row.split(" > ")
        printed = site.lab.run(
            *site.lab.as_user,
            "salloc",
            *job.split(),
            "srun",
            "--immediate=2",
            *step.split(),
            "echo",
            "ran",
            check=False,
        )
        found = causes(site, script(job, f"srun {step} true"))
        if found != ([] if "ran" in printed.split() else ["step-too-large"]):
            wrong[row] = (found, printed)
    assert wrong == {}
