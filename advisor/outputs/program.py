"""What a job runs on its option, worked out from the description of the work that sized it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from advisor.engine.advice import Option
from advisor.outputs import shell
from advisor.outputs.serving import Serving, serving
from advisor.workloads.apps.app import App
from advisor.workloads.vram import Workload
from advisor.workloads.work import Work
from inventory.wording import plural, series

# It shows that the job works and what it got, until the user puts a real command in its place.
_PLACEHOLDER = ["printenv", "SLURMD_NODENAME", "SLURM_STEP_GPUS"]
_PORT = [
    "port=$((20000 + SLURM_JOB_ID % 10000))",
    'echo "The server will listen on port $port of $(hostname), for programs on that node only."',
]
_TASKS = {"inference": "inference", "lora": "LoRA", "qlora": "QLoRA", "full": "full training"}
_SETTINGS_IN_A_SENTENCE = 3
_SETTINGS = {
    "precision": "{} precision",
    "quantization": "{} weights",
    "batch_size": "a batch size of {:,}",
    "sequence_length": "sequences of up to {:,} tokens",
    "image_size": "images of {} pixels",
    "optimizer": "the optimizer {}",
    "lora_rank": "a LoRA rank of {}",
    "gradient_checkpointing": "gradient checkpointing",
}


@dataclass
class Program:
    words: list[str]
    """It is empty if the portal does not know what to run."""
    hints: list[str] = field(default_factory=list)
    """Sentences for whoever edits the script."""
    warnings: list[str] = field(default_factory=list)
    """Sentences about what would keep the job from running as it was sized."""
    before: list[str] = field(default_factory=list)
    once_up: list[str] = field(default_factory=list)

    @property
    def words_or_placeholder(self) -> list[str]:
        return self.words or _PLACEHOLDER


def program_of(option: Option, work: Work, after_search: bool = False) -> Program:
    app, workload = work.app, work.workload_on(option.cards)
    program = Program(shell.command_words(work.command) if work.command else [])
    server = app and app.server
    if app and server and (not work.command or re.match(server.started_by, work.command)):
        served = serving(app.name, server, workload, option.size.gpus, work.command)
        _add_app(program, app, option, work, served.model, after_search)
        _add_serving(program, served, option.size.nodes)
        if workload:
            count, tokens = plural(workload.batch_size, "request"), workload.sequence_length
            sized = f"{count} at a time, of up to {tokens:,} tokens"
            program.hints.append(f"The card was chosen for {sized}. Ask the advisor again if you need more.")
    else:
        if app and not server:
            _add_app(program, app, option, work, "", after_search)
        if workload:
            program.hints += _sized_for(workload, option, work)
    program.warnings += _about_the_launcher(option, work)
    return program


def filled(text: str, work: Work, gpus: int, cpus: int, nodes: int = 1, model: str = "") -> str:
    variant = work.run.chosen_variant if work.run else ""
    each = max(1, cpus // max(gpus, 1))
    return text.format(gpus=gpus, cpus=cpus, cpus_per_gpu=each, nodes=nodes, variant=variant, model=model)


def _add_app(program: Program, app: App, option: Option, work: Work, model: str, after_search: bool) -> None:
    size, variables = option.size, {} if app.server and work.command else app.variables

    def fill(text: str) -> str:
        return filled(text, work, size.gpus, size.cpus, size.nodes, model)

    if app.small_card and option.card.size_gb < app.small_card.below_gb:
        variables = variables | app.small_card.variables
        program.warnings += filter(None, [app.small_card.note])
    line = app.search.then if app.search and after_search else app.command
    if line and not work.command:
        program.words = [fill(each) for each in (line, app.several_gpus if size.gpus > 1 else "") if each]
        if app.server:
            program.before += _PORT
            program.once_up = [fill(each) for each in app.server.once_up]
        else:
            program.hints.append("Put your own files and settings in this line.")
        if size.nodes > 1 and not (app.many_nodes or app.server):
            program.warnings.append(
                f"This line cannot spread one run of {app.name} over nodes. Ask for one node."
            )
    if work.run and work.run.size and app.size:
        program.hints.append(f"The card was chosen for inputs of up to {work.run.size:,} {app.size.unit}.")
    program.before += (f'export {name}="{fill(value)}"' for name, value in variables.items())


def _add_serving(program: Program, served: Serving, nodes: int) -> None:
    program.before += (f"export {name}={value}" for name, value in served.variables.items())
    program.warnings += served.warnings
    if program.words[0] != "bash":
        program.words += served.options
    elif served.options:
        program.warnings.append(
            f"Add {' '.join(served.options)} to the server's line: the card was chosen for those settings."
        )
    if nodes > 1:
        program.warnings.append(
            f"To serve from {nodes} nodes, first connect them as the server's manual describes. "
            f"Then add --pipeline-parallel-size {nodes}."
        )


def _sized_for(workload: Workload, option: Option, work: Work) -> Iterator[str]:
    """The portal cannot set these in a program that it does not know, so it names them."""
    settings = workload.settings()
    words = [form.format(settings[name]) for name, form in _SETTINGS.items() if settings.get(name)]
    yield f"This job was sized for {_TASKS[workload.task]} of {workload.model.name}."
    for at in range(0, len(words), _SETTINGS_IN_A_SENTENCE):
        some = series(words[at : at + _SETTINGS_IN_A_SENTENCE])
        yield f"Also use {some}." if at else f"In your program, use {some}."
    size = option.size
    if option.strategy == "FSDP":
        yield "Your program also has to shard (split) the model over the GPUs, with FSDP or DeepSpeed ZeRO-3."
    elif size.gpus * size.nodes > 1 and work.processes == "single" and not (workload.trains or work.measured):
        flags = f"--tensor-parallel-size {size.gpus}"
        flags += f" --pipeline-parallel-size {size.nodes}" if size.nodes > 1 else ""
        yield "Your program also has to split the model over the GPUs."
        yield f"vLLM and SGLang take {flags}."


def _about_the_launcher(option: Option, work: Work) -> Iterator[str]:
    if (own := work.own_launcher) is None:
        return
    nodes, gpus = option.size.nodes, option.size.gpus * option.size.nodes
    count = own.processes(nodes) or (
        nodes if own.name == "torchrun" and "nproc" not in work.command else None
    )
    if count not in (None, gpus):
        started = f"{count} processes" if count != 1 else "1 process"
        yield (
            f"Your {own.name} starts {started}, but this job has {plural(gpus, 'GPU')}. "
            "Change one of the two so that they agree."
        )
    if nodes > 1 and not (own.starts_tasks or own.name == "srun"):
        yield f"Your {own.name} has to be told how the {nodes} nodes find each other. Its manual says how."
    if work.launcher == "torchrun" and own.name != "torchrun":
        yield f"Your command starts its own processes with {own.name}, so torchrun is left out."
