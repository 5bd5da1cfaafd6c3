"""srun steps that ask for more than their job holds."""

from collections.abc import Iterator

from advisor.doctor.scripts.request import asks_for_gpus, request_of, unread
from advisor.doctor.scripts.script import UNSATISFIABLE, Call, Fault
from advisor.doctor.scripts.values import CPU_OPTIONS, TASK_OPTIONS
from advisor.scheduler.blocker import amount_in_words
from advisor.scheduler.evaluation import Evaluation
from inventory.slurm.request import GPU, GPU_OPTIONS, Request
from inventory.wording import plural

Excess = tuple[str, str, tuple[str, ...]]
"""What a step asks for, what its job holds, and the job's options that say so."""
_OTHER_LAYOUTS = (
    "overcommit",
    "hint",
    "threads-per-core",
    "ntasks-per-socket",
    "cores-per-socket",
    "extra-node-info",
)


def gets_whole_nodes(job: Call, evaluation: Evaluation | None) -> bool:
    return job.has("exclusive") or bool(
        evaluation and any(each.effective.whole_node for each in evaluation.results)
    )


def step_faults(step: Call, job: Call, evaluation: Evaluation | None) -> Iterator[Fault]:
    if not job.complete or unread(job, "nodes", *TASK_OPTIONS, *CPU_OPTIONS, *GPU_OPTIONS):
        return
    for asked, held, options in _excesses(step, job, evaluation):
        message = f"This srun asks for {asked}, but the job holds {held}."
        next_step = "Ask for more in your #SBATCH lines, or for less on this srun line."
        # Options on sbatch's command line can make the job larger than its directives.
        yield Fault(
            "step-too-large", UNSATISFIABLE, message, next_step, (step.line, *job.lines(*options)), "likely"
        )


def _excesses(step_call: Call, call: Call, evaluation: Evaluation | None) -> Iterator[Excess]:
    step, job = request_of(step_call), request_of(call)
    nodes = job.max_nodes or job.nodes or job.most_nodes
    if step.nodes and step.nodes > nodes:
        yield plural(step.nodes, "node"), plural(nodes, "node"), ("nodes",)
    if job.mem and step.mem and job.mem < step.mem:
        yield amount_in_words("mem", step.mem), amount_in_words("mem", job.mem), ("mem",)
    if gets_whole_nodes(call, evaluation) or call.has("gpus-per-socket"):
        return
    yield from _excess_gpus(step, job, nodes, asks_for_gpus(call))
    # Slurm rounds up to whole cores, and adds CPUs for memory and GPUs, so only an evaluation knows how many.
    if evaluation and not (evaluation.blockers or step_call.has("overcommit") or call.has(*_OTHER_LAYOUTS)):
        held, cpus = job.tres(nodes)["cpu"], (step.tasks or 1) * (step.cpus_per_task or 1)
        if cpus > max(held, *(each.span("cpu")[1] * nodes for each in evaluation.results)):
            yield plural(cpus, "CPU"), plural(held, "CPU"), (*TASK_OPTIONS, *CPU_OPTIONS)


def _excess_gpus(step: Request, job: Request, nodes: int, has_shares: bool) -> Iterator[Excess]:
    asked, held = step.tres(step.nodes or 1).get(GPU, 0), job.tres(nodes).get(GPU, 0)
    if asked > held and (held or not has_shares):
        yield plural(asked, "GPU"), plural(held, "GPU") if held else "none", GPU_OPTIONS
    elif 0 < job.gpus_per_node < step.gpus_per_node:
        yield f"{plural(step.gpus_per_node, 'GPU')} per node", f"{job.gpus_per_node} per node", GPU_OPTIONS
    elif job.gpu_types and "" not in job.gpu_types and (other := set(step.gpu_types) - {"", *job.gpu_types}):
        wanted, own = f"{GPU}:{min(other)}", f"{GPU}:{job.gpu_types[0]}"
        yield amount_in_words(wanted, asked), amount_in_words(own, held), GPU_OPTIONS
