"""A launch line that counts on other GPUs than the job asks for."""

import re
from collections.abc import Iterator
from itertools import islice

from advisor.doctor.scripts.script import Fault, Script
from advisor.doctor.scripts.words import program_of, text_of
from advisor.scheduler.evaluation import Evaluation
from inventory.slurm.request import GPU, GPU_OPTIONS
from inventory.wording import plural

_ON_A_NODE = re.compile(r"(?:^| )(--nproc[-_]per[-_]node|(?<=deepspeed )--num_gpus)[= ]([0-9]{1,4})(?!\S)")
_IN_ALL = re.compile(
    r"(?:^| )(--tensor[-_]parallel[-_]size|--tp[-_]size|-tp|--num_processes)[= ]([0-9]{1,4})(?!\S)"
)
_DEVICES = re.compile(
    r"""^[^#\n]{0,200}?\bCUDA_VISIBLE_DEVICES=["']?([0-9,]{1,200})["']?(?!\S)""", re.MULTILINE
)


def launch_faults(script: Script, evaluation: Evaluation) -> Iterator[Fault]:
    """These findings name no cause of failure, since the program may have its reasons."""
    on_a_node = 0 if evaluation.blockers else evaluation.result.span(GPU)[1]
    if not on_a_node:
        return
    asked_in, nodes = script.jobs[0].lines(*GPU_OPTIONS), evaluation.result.nodes
    launches = [
        (command, found, on_a_node * (nodes if pattern is _IN_ALL else 1))
        for command in script.commands
        if program_of(command) not in ("echo", "printf", "sbatch", "ssh")
        for pattern in (_ON_A_NODE, _IN_ALL)
        if (found := pattern.search(text_of(command)))
        and (found[1] != "--num_processes" or "accelerate " in found.string)
    ]
    for command, found, held in launches:
        wanted, lines = int(found[2]), (command[0].line, *asked_in)
        has = f"the job has {held}" + (" on a node" if held < on_a_node * nodes else "")
        step = f"Ask for {plural(wanted, 'GPU')}, or set {found[1]} to {held}."
        if wanted > held:
            message = f"{found[1]} {wanted} needs {plural(wanted, 'GPU')}, but {has}."
            yield Fault("launch-needs-more-gpus", None, message, step, lines, "likely")
        elif (
            0 < wanted < held
            and found.re is _ON_A_NODE
            and len(launches) == 1
            and not _repeats(script, evaluation)
        ):
            message = f"{found[1]} {wanted} uses {plural(wanted, 'GPU')}, but {has}."
            yield Fault("launch-leaves-gpus-idle", None, message, step, lines, "possible")
    for found in islice(_DEVICES.finditer(script.tidy), 20):
        if max(map(int, re.findall("[0-9]{1,4}", found[1])), default=0) >= on_a_node:
            message = (
                f"CUDA_VISIBLE_DEVICES={found[1]} names a GPU that your job does not have. "
                f"It has {plural(on_a_node, 'GPU')} on a node, and Slurm usually numbers a job's GPUs from 0."
            )
            line = script.tidy.count("\n", 0, found.start()) + 1
            yield Fault(
                "devices-not-the-jobs",
                None,
                message,
                "Remove that setting: Slurm sets it for you.",
                (line,),
                "likely",
            )


def _repeats(script: Script, evaluation: Evaluation) -> bool:
    """Several tasks, or a loop, may each run the launch."""
    nodes = evaluation.result.nodes
    return evaluation.request.tasks_in(nodes) > nodes or any(
        program_of(each) in ("for", "wait") for each in script.commands
    )
