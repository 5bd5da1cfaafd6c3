"""A script that uses a GPU and asks for none."""

import re
from collections.abc import Iterator

from advisor.doctor.scripts.intent import loaded_modules
from advisor.doctor.scripts.request import asks_for_gpus, request_of
from advisor.doctor.scripts.script import NO_GPU, Call, Fault, Script
from advisor.doctor.scripts.steps import gets_whole_nodes
from advisor.doctor.scripts.words import program_of, text_of
from advisor.scheduler.evaluation import Evaluation
from inventory.state.cluster import ClusterState, PartitionState

_RUNS_ON_A_GPU = re.compile(
    r"(?:^| )(?:--nv|--rocm|pmemd\.cuda\S*|-(?:nb|pme|sf) gpu"
    r"|--?(?:device|accelerator)[= ](?:cuda|gpu)(?::[0-9])?"
    r"|--?(?:n|n[_-]|num[_-])gpus?[= ][1-9][0-9]?|--(?:use[_-](?:gpu|cuda)|cuda)(?= -|$)"
    r"|vllm serve|dorado basecaller)(?!\S)"
)
_HINTS_AT_A_GPU = re.compile(
    r"(?:^| )(?:nvidia-smi|rocm-smi|torchrun|deepspeed|CUDA_VISIBLE_DEVICES=[0-9]\S*)(?!\S)"
)
# These mention a GPU without running on one: they print, build, or start a job of their own.
_BYSTANDERS = {
    "echo",
    "printf",
    "sbatch",
    "salloc",
    "ssh",
    "configure",
    "cmake",
    "make",
    "pip",
    "conda",
    "grep",
}


def missing_gpu(
    script: Script, job: Call, evaluation: Evaluation | None, state: ClusterState | None
) -> Iterator[Fault]:
    if any(map(asks_for_gpus, (*script.jobs, *script.steps))) or not job.complete:
        return
    partitions = [each.partition for each in evaluation.results] if evaluation else []
    has_gpus = not partitions or any(each.cards for each in partitions)
    if has_gpus and gets_whole_nodes(job, evaluation):
        return
    used, hinted = _gpu_lines(script)
    step = "Add --gres=gpu:1" + ("." if has_gpus else ", and a partition that has GPUs.")
    lines = (*(used or hinted)[:3], *job.lines("partition"))
    if used:
        message = "Your script uses a GPU but does not ask for one, so Slurm will not give it one."
        yield Fault("no-gpu-requested", NO_GPU, message, step, lines, "likely")
    elif _are_for_gpus(request_of(job).partitions, partitions, state):
        message = "Your job goes to a GPU partition but does not ask for a GPU, so it will not get one."
        cause = NO_GPU if hinted and not _builds(script) else None
        step += " If it needs none, use a CPU partition."
        yield Fault("no-gpu-requested", cause, message, step, lines, "likely")
    elif hinted:
        message = "Your script seems to expect a GPU, but does not ask for one."
        yield Fault(
            "no-gpu-requested",
            None,
            message,
            f"{step} If you only compile, you need no GPU.",
            lines,
            "possible",
        )


def _gpu_lines(script: Script) -> tuple[list[int], list[int]]:
    """The numbers of the lines that run on a GPU, and of those that only hint at one."""
    used = []
    hinted = [
        line.line for name, _, line in loaded_modules(script) if name.lower() in ("cuda", "cudnn", "rocm")
    ]
    for command in script.commands:
        if program_of(command) not in _BYSTANDERS:
            text = text_of(command)
            if _RUNS_ON_A_GPU.search(text) and not re.search(r"[= ]cpu\b", text):
                used.append(command[0].line)
            elif _HINTS_AT_A_GPU.search(text):
                hinted.append(command[0].line)
    return used, sorted(hinted)


def _are_for_gpus(
    named: tuple[str, ...], partitions: list[PartitionState], state: ClusterState | None
) -> bool:
    if state is None:
        return bool(named) and all("gpu" in name.lower() for name in named)
    only_gpus = bool(named and partitions) and all(node.groups for each in partitions for node in each.nodes)
    # On a cluster of GPU nodes alone, CPU jobs have nowhere else to go.
    return only_gpus and len(state.gpu_nodes) < len(state.nodes)


def _builds(script: Script) -> bool:
    return any(
        program_of(command) in ("nvcc", "make", "cmake", "ninja", "pip", "spack")
        for command in script.commands
    )
