"""Options that are each fine, but that Slurm refuses together."""

from collections.abc import Iterator

from advisor.doctor.scripts.request import Request, asks_for_gpus
from advisor.doctor.scripts.script import SCRIPT_ERROR, Fault
from advisor.doctor.scripts.values import CPU_OPTIONS, GPU_OPTIONS, MEMORY_OPTIONS, TASK_OPTIONS
from inventory.wording import plural, series

_EXCLUSIVE = (
    MEMORY_OPTIONS,
    CPU_OPTIONS,
    ("ntasks-per-gpu", "ntasks-per-node"),
    ("ntasks-per-gpu", "gpus-per-task"),
    ("ntasks-per-gpu", "gpus-per-socket"),
)


def exclusive_options(request: Request) -> Iterator[Fault]:
    for names in _EXCLUSIVE:
        given = [name for name in names if request.call.has(name)]
        if len(given) > 1:
            message = f"Slurm does not take {series([f'--{name}' for name in given])} together."
            yield Fault(
                "exclusive-options", SCRIPT_ERROR, message, "Keep one of them.", request.call.lines(*given)
            )


def contradictions(request: Request) -> Iterator[Fault]:
    call = request.call

    def fault(message: str, step: str, *names: str, cause: str | None = SCRIPT_ERROR) -> Fault:
        return Fault("contradiction", cause, message, step, call.lines(*names))

    in_all, on_each = sum(request.per_job.values()), sum(request.per_node.values())
    nodes = request.max_nodes
    if 0 < in_all < request.fewest_nodes:
        message = f"--gpus counts for the whole job: {in_all} cannot cover {request.fewest_nodes} nodes."
        yield fault(message, f"Use --gpus-per-node={in_all}, or fewer nodes.", "gpus", "nodes")
    elif (
        in_all
        and on_each
        and not call.has("gpus-per-socket")
        and request.per_job.keys() == request.per_node.keys()
        and (in_all % on_each or (nodes and not request.min_nodes <= in_all // on_each <= nodes))
    ):
        message = f"{plural(in_all, 'GPU')} in all does not agree with {on_each} on each node."
        yield fault(message, "Ask for the GPUs in one way only.", *GPU_OPTIONS, "nodes")
    if "" in request.gpu_types and len(request.gpu_types) > 1:
        message = "The GPUs are asked for both with a type and without one."
        yield fault(message, "Ask for the GPUs in one way only.", *GPU_OPTIONS, cause=None)
    if call.complete and call.has("mem-per-gpu") and not asks_for_gpus(call):
        yield fault(
            "--mem-per-gpu is given, but no GPU is asked for.",
            "Add --gres=gpu:1, or use --mem.",
            "mem-per-gpu",
        )
    if (
        call.complete
        and call.has("gpus-per-task")
        and request.per_task
        and not call.has(*TASK_OPTIONS, "gpus", "nodes", "gres", "gpus-per-node")
        and call.program != "srun"
    ):
        yield fault("--gpus-per-task needs a number of tasks.", "Add --ntasks.", "gpus-per-task")
    if request.tasks and 0 < nodes * request.tasks_per_node < request.tasks:
        message = (
            f"{request.tasks} tasks do not fit on {plural(nodes, 'node')} at {request.tasks_per_node} a node."
        )
        yield fault(message, "Remove --ntasks, or make the three agree.", *TASK_OPTIONS, "nodes")
    if 0 < request.tasks < request.min_nodes:
        message = f"With so few tasks Slurm gives only {plural(request.tasks, 'node')}."
        yield fault(message, "Use --ntasks-per-node in place of --ntasks.", "ntasks", "nodes", cause=None)
