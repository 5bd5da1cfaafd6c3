"""Options that are each fine, but that Slurm refuses together."""

from collections.abc import Iterator

from advisor.doctor.scripts.request import asks_for_gpus, request_of
from advisor.doctor.scripts.script import SCRIPT_ERROR, Call, Fault
from advisor.doctor.scripts.values import CPU_OPTIONS, MEMORY_OPTIONS, TASK_OPTIONS
from inventory.slurm.request import GPU_OPTIONS, Request
from inventory.wording import plural, series

_EXCLUSIVE = (
    MEMORY_OPTIONS,
    CPU_OPTIONS,
    ("ntasks-per-gpu", "ntasks-per-node"),
    ("ntasks-per-gpu", "gpus-per-task"),
    ("ntasks-per-gpu", "gpus-per-socket"),
)


def exclusive_options(call: Call) -> Iterator[Fault]:
    for names in _EXCLUSIVE:
        given = [name for name in names if call.has(name)]
        if len(given) > 1:
            message = f"Slurm does not take {series([f'--{name}' for name in given])} together."
            yield Fault("exclusive-options", SCRIPT_ERROR, message, "Keep one of them.", call.lines(*given))


def contradictions(call: Call) -> Iterator[Fault]:
    request = request_of(call)
    yield from _of_gpus(call, request)
    yield from _of_tasks(call, request)
    if call.complete and call.has("mem-per-gpu") and not asks_for_gpus(call):
        message = "You set --mem-per-gpu, but you ask for no GPU."
        yield _fault(call, message, "Add --gres=gpu:1, or use --mem.", "mem-per-gpu")


def _fault(call: Call, message: str, step: str, *names: str, cause: str | None = SCRIPT_ERROR) -> Fault:
    return Fault("contradiction", cause, message, step, call.lines(*names))


def _of_gpus(call: Call, request: Request) -> Iterator[Fault]:
    in_all, on_each = request.gpus_per_job, request.gpus_per_node
    most = request.max_nodes or request.nodes
    one_way = "Ask for the GPUs in one way only."
    if 0 < in_all < request.fewest_nodes:
        message = (
            f"--gpus={in_all} is for the whole job, but each of your {request.fewest_nodes} nodes needs one."
        )
        yield _fault(call, message, f"Use --gpus-per-node={in_all}, or fewer nodes.", "gpus", "nodes")
    elif in_all and on_each and not call.has("gpus-per-socket") and len(request.gpu_types) == 1:
        nodes, left_over = divmod(in_all, on_each)
        if left_over or (most and not (request.nodes or 0) <= nodes <= most):
            message = f"You ask for {plural(in_all, 'GPU')} in all, which conflicts with {on_each} per node."
            yield _fault(call, message, one_way, *GPU_OPTIONS, "nodes")
    if "" in request.gpu_types and len(request.gpu_types) > 1:
        message = "You ask for GPUs both with a type and without one."
        yield _fault(call, message, one_way, *GPU_OPTIONS, cause=None)


def _of_tasks(call: Call, request: Request) -> Iterator[Fault]:
    nodes, tasks = request.max_nodes or request.nodes or 0, request.tasks or 0
    counted = call.has(*TASK_OPTIONS, "gpus", "nodes", "gres", "gpus-per-node") or call.program == "srun"
    if call.complete and call.has("gpus-per-task") and request.gpus_per_task and not counted:
        yield _fault(call, "--gpus-per-task needs a number of tasks.", "Add --ntasks.", "gpus-per-task")
    if 0 < nodes * (request.ntasks_per_node or 0) < tasks:
        message = (
            f"{tasks} tasks do not fit on {plural(nodes, 'node')} at {request.ntasks_per_node} per node."
        )
        yield _fault(
            call,
            message,
            "Remove --ntasks, or set it to --nodes times --ntasks-per-node.",
            *TASK_OPTIONS,
            "nodes",
        )
    if 0 < tasks < (request.nodes or 0):
        message = (
            f"Each node needs a task, so Slurm gives you only {plural(tasks, 'node')}, not {request.nodes}."
        )
        yield _fault(
            call, message, "Use --ntasks-per-node in place of --ntasks.", "ntasks", "nodes", cause=None
        )
