import re
from collections.abc import Sequence

from advisor.engine.advice import Option
from advisor.outputs import shell
from advisor.outputs.launch import comments, in_container, launch_lines, setup_lines, step
from advisor.outputs.program import filled, program_of
from advisor.outputs.shell import directives
from advisor.workloads.work import Work

_FEWEST_MINUTES_FOR_A_SIGNAL = 30
_SAFE_NAME = re.compile(r"[^A-Za-z0-9_.+-]+")


def sbatch_script(option: Option, work: Work, after_search: bool = False) -> str:
    tasks = min(work.array, option.jobs_left or work.array)
    array = [f"--array={_array_range(option, tasks)}"] if work.array else []
    output = "%x-%A_%a.out" if work.array or option.request.array else "%x-%j.out"
    program = program_of(option, work, after_search)
    said = [*program.warnings, *program.hints]
    if not program.words:
        said.append("Put your own command in place of printenv.")
    if work.array:
        said.append(f"Each task has its own $SLURM_ARRAY_TASK_ID, from 0 to {work.array - 1}.")
    if tasks < work.array:
        said.append(
            f"Slurm lets you queue only {tasks} more jobs. Submit tasks {tasks} and up when these have ended."
        )
    at_risk, advice = _for_preemption(option)
    options = [f"--job-name={job_name(work)}", f"--output={output}", *option.args, *array, *at_risk]
    return script_of(options, work, [*advice, *comments(said), *launch_lines(option, work, program)])


def _for_preemption(option: Option) -> tuple[list[str], list[str]]:
    """The options and comments for a job that can be preempted. One that is only suspended needs none."""
    fate = option.preemption
    if not fate or fate.mode == "SUSPEND":
        return [], []
    options = [] if fate.mode == "CANCEL" else ["--requeue", "--open-mode=append"]
    advice = ["# This job can be preempted. Save checkpoints, and resume from the last one."]
    # The signal also comes before the time limit, up to a minute early, so a short job does without.
    if fate.grace_seconds and option.size.minutes >= _FEWEST_MINUTES_FOR_A_SIGNAL:
        options.append(f"--signal=TERM@{min(fate.grace_seconds, 60)}")
        advice.append(
            "# Your program gets the signal SIGTERM shortly before it is ended. Save a checkpoint then."
        )
    return options, advice


def has_stages(work: Work) -> bool:
    return bool(work.prepare or work.analyse or work.search)


def chain_script(option: Option, work: Work) -> str | None:
    """Submit the stages that need no GPU as jobs of their own, so that no GPU is held idle."""
    if not has_stages(work):
        return None
    stages = [
        ("prepare", work.prepare and _cpu_script(option, work, "prepare", work.prepare)),
        ("search", _search_script(work)),
        ("gpu", sbatch_script(option, work, after_search=bool(work.search))),
        ("analyse", work.analyse and _cpu_script(option, work, "analyse", work.analyse)),
    ]
    lines = [
        "#!/bin/bash",
        "# Run this with bash on a login node. Each job starts once the one before has succeeded.",
        "set -e",
        "unset SLURM_MEM_PER_CPU SLURM_MEM_PER_NODE  # They are set if this runs inside a job.",
    ]
    after = ""
    for stage, script in stages:
        if script:
            end = "END"
            while end in script.splitlines():
                end += "_"
            # On a federation, --parsable prints `id;cluster`.
            lines += [
                "",
                f"{stage}=$(sbatch --parsable{after} <<'{end}'",
                script + end,
                ")",
                f'echo "{stage}: job ${stage}"',
            ]
            after = f' --dependency="afterok:${{{stage}%%;*}}" --kill-on-invalid-dep=yes'
    return "\n".join([*lines, ""])


def script_of(options: Sequence[str], work: Work, body: Sequence[str]) -> str:
    setup = [*lines, ""] if (lines := setup_lines(work)) else []
    return "\n".join(["#!/bin/bash", *directives(options), "", "set -e", *setup, *body, ""])


def job_name(work: Work, usual: str = "gpu-job") -> str:
    """The name is also the log file's, so it may not hold a path or one of Slurm's % patterns."""
    return _SAFE_NAME.sub("-", work.name).strip("-.") or usual


def _array_range(option: Option, tasks: int) -> str:
    at_once = (
        max(option.max_gpus_per_user // (option.size.gpus * option.size.nodes), 1)
        if option.max_gpus_per_user
        else tasks
    )
    return f"0-{tasks - 1}" + (f"%{at_once}" if at_once < tasks else "")


def _cpu_options(work: Work, stage: str) -> list[str]:
    return [f"--job-name={job_name(work)}-{stage}", "--output=%x-%j.out"]


def _cpu_script(option: Option, work: Work, stage: str, command: str) -> str:
    account = [f"--account={option.request.account}"] if option.request.account else []
    hint = "# Add --cpus-per-task, --mem and --time above if the defaults are not enough."
    lines = [hint, *step([*in_container(work), *shell.command_words(command)])]
    return script_of([*_cpu_options(work, stage), *account, *work.cpu_job_options], work, lines)


def _search_script(work: Work) -> str:
    if not (work.search and work.app and work.app.search):
        return ""
    line = filled(work.app.search.command, work, 0, work.search.cpus_per_task or 1)
    lines = ["# Put your own files and settings in this line.", *step([*in_container(work), line])]
    return script_of([*_cpu_options(work, "search"), *work.search.args], work, lines)
