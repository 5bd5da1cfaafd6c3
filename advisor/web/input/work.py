"""Makes one description from the fields that say what will run, and sets aside what does not apply."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rest_framework import serializers

from advisor.models.site_notes import SiteNotes
from advisor.web.input.batch import read_work
from advisor.web.input.workload import SETTINGS, WorkloadInput, read_workload
from advisor.workloads import vram
from advisor.workloads.apps.app import App, AppError, Run, server_started_by
from advisor.workloads.command import launcher_in, value_in
from advisor.workloads.work import Work
from inventory.wording import series

_OF_TRAINING = ("task", "optimizer", "lora_rank", "gradient_checkpointing")
_MOST_FROM_A_COMMAND = {
    "gpus": 1024,
    "sequence_length": vram.MAX_SEQUENCE_LENGTH,
    "batch_size": vram.MAX_BATCH_SIZE,
}


def describe_work(run: Run | None, given: dict[str, Any], known: SiteNotes) -> Work:
    app = run.app if run else server_started_by(given.get("command", ""))
    values = with_command(given)
    values = _as_served(app, values) if app and app.server and "model" in values else values
    run, workload = _run_and_workload(run, values, known)
    return replace(
        read_work(given),
        run=run,
        workload=workload,
        measured=bool(given.get("vram_gb")),
        ignored=tuple(_ignored(given, values, workload, app)),
        launcher=given.get("launcher") or (run.app.launcher if run else "single"),
        mode=given.get("mode") or "batch",
    )


def with_command(given: dict[str, Any]) -> dict[str, Any]:
    """Fill the blanks from the user's own command, so that the job is sized for what that will do."""
    command, found = given.get("command", ""), {}
    if (app := server_started_by(command)) and app.server:
        found = {name: value_in(command, spellings) or "" for name, spellings in app.server.options.items()}
    # The ranks of an MPI program may share a GPU, so their number says nothing.
    if (own := launcher_in(command)) and not own.starts_tasks and own.name != "srun":
        nodes = given.get("nodes") or 1
        found = {"gpus": str((own.processes(nodes) or 0) // nodes)}
    wanted = _MOST_FROM_A_COMMAND if "model" in given else {"gpus": _MOST_FROM_A_COMMAND["gpus"]}
    numbers = {
        name: int(text) for name in wanted if re.fullmatch("[1-9][0-9]{0,8}", text := found.get(name, ""))
    }
    return {name: number for name, number in numbers.items() if number <= wanted[name]} | given


def _as_served(app: App, given: dict[str, Any]) -> dict[str, Any]:
    """A server does not train, and one that loads GGUF files takes their precision as it is."""
    values = {name: value for name, value in given.items() if name not in _OF_TRAINING}
    if not app.server or app.server.loads == "hub":
        return values
    model, wanted = values["model"], values.pop("quantization", None)
    values.pop("precision", None)
    if model.gguf_bits:
        return values
    if wanted == "none":  # Ollama's plain name is that of the 4-bit build.
        return values | {"model": replace(model, ollama_tag="", gguf_bits=16)}
    return values | {"model": vram.as_gguf(model, 8 if wanted in ("int8", "fp8") else 4)}


def _run_and_workload(
    run: Run | None, values: dict[str, Any], known: SiteNotes
) -> tuple[Run | None, vram.Workload | None]:
    workload = read_workload(values)
    try:
        if workload and workload.model.kind == "unknown" and not (run or workload.trains):
            # The makers' figure for a Whisper checkpoint says more than its weights do.
            with suppress(AppError):
                run = known.find_run(workload.model.name)
            workload = None if run else workload
        if "size" in values and not run:
            raise AppError("Give an application too, because the size is that of its input.")
        return run and replace(run, size=values.get("size")), workload
    except AppError as error:
        raise serializers.ValidationError({"size": str(error)}) from error


def _ignored(
    given: dict[str, Any], used: dict[str, Any], workload: vram.Workload | None, app: App | None
) -> list[str]:
    if workload is None:
        return []
    applying = workload.settings().keys() & used.keys()
    if {"int4": 4, "int8": 8}.get(given.get("quantization", "")) == workload.model.gguf_bits:
        applying.add("quantization")
    blanks = (None, False, "none", "inference")
    names = [name for name in SETTINGS if given.get(name) not in blanks and name not in applying]
    labels = [str(WorkloadInput._declared_fields[name].label) for name in names]
    what = f"serving this model with {app.name}" if app and app.server else "this model and task"
    if len(labels) > 1:
        return [f"The settings {series(labels)} do not apply to {what}, so they are left out."]
    return [f"The setting {label} does not apply to {what}, so it is left out." for label in labels]
