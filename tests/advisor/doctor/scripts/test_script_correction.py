import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from advisor.doctor.scripts import (
    check_script,
    loaded_modules,
    read_script,
)
from inventory.slurm.request import GresAsk
from tests.support.cluster_states import A100_80, L40S, gpus, node, state
from tests.support.doctoring import corrected
from tests.support.properties import seeded

CLUSTER = state(node("g1", gpus(L40S, 4), features="nvme"), node("g2", gpus(A100_80, 2)))
TWO_L40S = (GresAsk("gres", "gpu", "l40s", 2),)
ADVISED = {
    **{"partitions": ("gpu",), "gres": TWO_L40S, "constraint": "", "nodelist": "", "nodes": 1},
    **{
        "cpus_per_task": 8,
        "cpus_per_gpu": None,
        "mem": 65536,
        "mem_per_cpu": None,
        "mem_per_gpu": None,
        "minutes": 120,
    },
}


def script(row):
    return "".join(["#!/bin/bash\n", *(f"#SBATCH {line}\n" for line in row.split("; ")), "python train.py\n"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("!/bin/sh\nSBATCH -c 2\nls\n", "#!/bin/sh\n#SBATCH -c 2\nls\n"),
        ("\ufeff#!/bin/sh\r\n#SBATCH -c 2\r\nls\r\n", "#!/bin/sh\n#SBATCH -c 2\nls\n"),
        ("#!/bin/sh\n#SBATCH -c 2\n\nls\n#SBATCH -t 5\n", "#!/bin/sh\n#SBATCH -c 2\n#SBATCH -t 5\n\nls\n"),
        ("# mine\n#!/bin/sh\nls\n#SBATCH -t 5", "#!/bin/sh\n#SBATCH -t 5\n# mine\nls"),
        (script("--mem=1.5G # why; --tmp 4GiB"), script("--mem=1536M # why; --tmp 4G")),
        (script("\u2013gres=gpu:L40S:1; -C \u201cnvme\u201d"), script('--gres=gpu:l40s:1; -C "nvme"')),
        (script("--gres=gpu:h100:1; --mem=1.5"), script("--gres=gpu:h100:1; --mem=1.5")),
        ("srun \u2013p GPU \u2014pty bash \u2013l", "srun -p gpu --pty bash \u2013l"),
        ("#!/bin/sh\necho\xa0-n\xa0'a\xa0b' #\xa0c\n", "#!/bin/sh\necho -n 'a\xa0b' #\xa0c\n"),
        ("#!/bin/sh\ncat a\xa0b\n", "#!/bin/sh\ncat a\xa0b\n"),
        ("#!/bin/sh\nls\0\n", "#!/bin/sh\nls\n"),
        ("$ srun -C nvme|ib -G1 ls", "srun -C 'nvme|ib' -G1 ls"),
    ],
)
def test_mechanical_faults(before, after):
    assert corrected(read_script(before), state=CLUSTER) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("-p gpu; -N1 --gres=gpu:l40s:2; -n4 -c8; --mem=65536; -t 120", None),
        (
            "-p old # mine; -C v100 # big; -w g2 -J x; --gpus=1; -c 8; --mem-per-cpu=1G; -t 120",
            "-p gpu # mine; -J x; --gres=gpu:l40s:2; -c 8; --mem=64G; -t 120; --nodes=1",
        ),
        (
            "-p gpu -t 120 --mem=64G -N1 -n 2; --gres=gpu:8",
            "-p gpu -t 120 --mem=64G -N1 -n 2; --gres=gpu:l40s:2; --cpus-per-task=8",
        ),
    ],
)
def test_the_advisors_options_make_the_smallest_change(before, after):
    assert corrected(read_script(script(before)), **ADVISED) == script(after or before)


def test_a_command_line_is_rewritten():
    line = "srun -p gpu \\\n  -C v100 \\\n  --gres=gpu:1 --pty bash -c ls"
    assert corrected(read_script(line), **ADVISED) == (
        "srun -p gpu \\\n  --gres=gpu:l40s:2 --pty --nodes=1 --cpus-per-task=8 --mem=64G --time=02:00:00 "
        "bash -c ls"
    )


def test_steps_follow_the_job():
    text = "#!/bin/sh\n#SBATCH --gres=gpu:v100:2 --mem=9G\nsrun --mem=9G a\nsrun --gres=gpu:v100:1 b\n"
    assert corrected(read_script(text), gres=TWO_L40S, mem=65536) == (
        "#!/bin/sh\n#SBATCH --gres=gpu:l40s:2 --mem=64G\nsrun --mem=64G a\nsrun --gres=gpu:l40s:1 b\n"
    )


def test_bare_commands_get_a_header():
    assert corrected(read_script("ls\n"), constraint="a|b", other=(("exclusive", ""),)) == (
        "#!/bin/bash\n#SBATCH --constraint='a|b'\n#SBATCH --exclusive\nls\n"
    )


OPTIONS = st.sampled_from(
    [
        *("-p GPU", "-p=gpu", "--part gpu", "\u2013gres=gpu:A100:1", "--gres=1", "-G 4", "--gpus-per-task=1"),
        *("-N2", "-N 1-3", "-n 5", "--ntasks-per-node=3", "--ntasks-per-gpu=2", "-vc4", "--cpus-per-gpu=2"),
        *("--mem=1.5G", "--mem-per-cpu=2G", "--mem-per-gpu 3GiB", "-t 2h", "--time = 5", "-C 'a|nvme'"),
        *("-w g1", "-x g[1-2]", "-O", "--exclusive user", "--gres=gpu:l40s:1,gpu:a100:1", "-J x"),
    ]
)
LINES = st.builds(
    lambda start, options: " ".join([start, *options]),
    st.sampled_from(["#SBATCH", "#SBATCH", "SBATCH", " #SBATCH", "srun", "ls", "#", "#!/bin/sh", "!/bin/sh"]),
    st.lists(OPTIONS, min_size=1, max_size=3),
)
SCRIPTS = st.builds(str.join, st.sampled_from(["\n", "\r\n"]), st.lists(LINES, max_size=7))
SCRAPS = st.sampled_from(
    [*"\n\n  \"'\\$(){}#=:,|-\r\u00a0\u201c\ufeff", "<<E", "\nE\n", "hetjob", "ml ", "-c", "--mem"]
)
ANY_TEXT = st.lists(LINES | OPTIONS | SCRAPS | st.text(max_size=4), max_size=25).map("".join)


@seeded
@given(ANY_TEXT)
@example("#!/bin/sh\r#SBATCH -p GPU\rml cuda")
def test_any_text_is_read(text):
    read = read_script(text)
    for finding in check_script(read, CLUSTER, 50):
        assert all(read.lines[each.line - 1].startswith(each.text) for each in finding.evidence)
    assert all(name for name, _, _ in loaded_modules(read))
    assert "--mem=64G" in corrected(read, CLUSTER, mem=65536)


@seeded
@given(SCRIPTS, st.sampled_from([{}, ADVISED]))
def test_correcting_is_idempotent(text, changes):
    once = corrected(read_script(text), CLUSTER, **changes)
    assert corrected(read_script(once), CLUSTER, **changes) == once
