"""`gpu-portal measure`. The test library says what the command holds."""

import os
import signal
import subprocess
from contextlib import contextmanager
from subprocess import PIPE

import pytest

from tests.support import nvml
from tests.support.nvml import a100_slice, card, sliced_a100
from tests.support.portal import BIN

# Prints the pid of a child of the command, and ends when its input does.
COMMAND = "sh -c 'echo $$; read line'; exit 3"


@pytest.fixture
def measuring(node):
    @contextmanager
    def measuring(*options, script=COMMAND):
        command = [BIN / "gpu-portal", "measure", *options, "--", "sh", "-c", script]
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        with subprocess.Popen(command, env=node.env, text=True, start_new_session=True, **pipes) as run:
            try:
                run.child = int(run.stdout.readline())
                yield run
                run.printed, run.said = run.communicate(timeout=60)
            finally:
                if run.poll() is None:
                    os.killpg(run.pid, signal.SIGKILL)

    return measuring


def test_the_peak_of_the_commands_own_processes_and_a_link(node, measuring):
    with measuring("--url=https://gpus.example.org/", "--cluster=east") as run:
        for mib in (9216, 2000):
            node.has(card(processes={run.child: mib, os.getpid(): 20_000}))
            node.wait_until_sampled()

    assert (run.returncode, run.printed) == (3, "")
    assert "the command peaked at 9.0 GB (9216 MiB)" in run.said
    assert "https://gpus.example.org/advisor/?vram_gb=9.9&cluster=east\n" in run.said
    assert "TensorFlow, JAX and vLLM" in run.said


def test_the_fullest_of_a_card_and_a_slice_beside_a_lost_card(node, measuring):
    def hold(first, second):
        sliced = sliced_a100(a100_slice("3g.40gb", 40192, processes=second))
        node.has(card(processes=first), card(handle=nvml.GPU_IS_LOST), sliced)

    hold({}, {})
    with measuring() as run:
        hold({run.child: 1024}, {run.child: 20_480})
        node.wait_until_sampled(devices=2)

    assert "20.0 GB (20480 MiB) of GPU memory on the fullest of 2 GPUs" in run.said
    assert "/advisor/?vram_gb=22&gpus=2 on your portal" in run.said


def test_a_signal_reaches_the_command(node, measuring):
    with measuring(script="trap 'exit 9' USR1; echo $$; while :; do sleep 0.05; done") as run:
        node.wait_until_sampled()
        run.send_signal(signal.SIGUSR1)

    assert run.returncode == 9
    assert "not seen to use GPU memory" in run.said


def test_without_a_driver_the_command_still_runs(node, run):
    node.has(init=nvml.DRIVER_NOT_LOADED)

    done = run("measure", "--", "echo", "ran", "--help")

    assert done.stdout == "ran --help\n"
    assert "runs unmeasured: the NVIDIA driver is not loaded" in done.stderr


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        (["sh", "-c", "kill -KILL $$"], 137, "not seen"),
        (["no-such-program"], 127, "cannot run no-such-program"),
        (["/"], 126, "cannot run /"),
        ([], 1, "name a command"),
    ],
)
def test_the_exit_status_is_a_shells(run, command, status, message):
    assert message in run("measure", "--", *command, status=status).stderr
