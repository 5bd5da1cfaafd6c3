import dataclasses
from contextlib import suppress
from typing import Any, cast

from django.conf import settings
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from advisor.models.hub_answers import NotAskedError, model_on_hub
from advisor.web.input import fields
from advisor.workloads import vram
from advisor.workloads.apps.app import AppError, find_run, plain, shipped_apps

SETTINGS = tuple(field.name for field in dataclasses.fields(vram.Workload) if field.name != "model")

GIVE_A_MODEL = "Give a model's name, its config.json or a parameter count."


@extend_schema_field({"type": ["string", "number", "object"], "examples": ["Llama-3.1-8B", "13B"]})
class ModelField(fields.TypedField):
    def to_internal_value(self, data: Any) -> vram.Model:
        if isinstance(data, bool | list):
            raise serializers.ValidationError(GIVE_A_MODEL)
        try:
            return self._read(data)
        except (vram.ModelError, AppError) as error:
            raise serializers.ValidationError(str(error)) from error

    def _read(self, data: Any) -> vram.Model:
        apps = shipped_apps().values()
        repository = vram.hub_repository(data) if settings.HUB_URL and isinstance(data, str) else ""
        try:
            model = vram.read_model(data, [app.name for app in apps])
        except vram.UnknownModel:
            if run := find_run(data, {plain(app.name): app for app in apps}):
                raise AppError(f"{run.app.name} is an application, not a model: give it as `app`.") from None
            if repository:
                return self._on_hub(repository, data)
            raise
        if repository and model.storage_guessed:
            # Its files show which layers are quantized. Without the hub, the list's figure stands.
            with suppress(vram.ModelError):
                return self._on_hub(repository, data)
        return model

    def _on_hub(self, repository: str, typed: str) -> vram.Model:
        form = cast(WorkloadInput, self.parent)
        asked = str(form.initial_data.get("ask_hub")).lower() in serializers.BooleanField.TRUE_VALUES
        pasted = vram.is_hub_address(typed) and not self.context.get("still_typing")
        try:
            return model_on_hub(repository, may_ask=asked or pasted)
        except NotAskedError:
            form.not_asked = repository
            raise


class WorkloadInput(fields.Input):
    not_asked = ""
    """The repository that the model hub could tell more of, if the user allowed the question."""

    model = ModelField(
        label="What will you run?",
        help_text="A model's name, parameter count or config.json. The advisor also takes an application.",
    )
    ask_hub = serializers.BooleanField(
        label="Ask the model hub",
        help_text="Allows the portal to send a model's `org/name` that it does not know to the model hub.",
        **fields.OPTIONAL,
    )
    task = fields.OneOfField(
        vram.TASKS, label="Task", help_text="What you do with the model. Default: inference."
    )
    precision = fields.PrecisionField(
        label="Precision", help_text="The number format that you compute in. Default for a model: bf16."
    )
    quantization = fields.OneOfField((*vram.QUANTIZATIONS, "none"), label="Quantization")
    batch_size = fields.CountField(
        vram.MAX_BATCH_SIZE,
        label="Batch size",
        help_text="How many sequences or images go in at once. Default: 1.",
    )
    sequence_length = fields.CountField(
        vram.MAX_SEQUENCE_LENGTH,
        label="Sequence length",
        help_text="The tokens in a prompt and its reply. Default: 2048, or the model's limit if lower.",
    )
    image_size = fields.CountField(
        vram.MAX_IMAGE_SIZE,
        label="Image size",
        help_text="An image's side in pixels. Default: the model's own.",
    )
    gradient_checkpointing = serializers.BooleanField(label="Gradient checkpointing", **fields.OPTIONAL)
    optimizer = fields.OneOfField(vram.OPTIMIZERS, label="Optimizer", help_text="Default: adamw.")
    lora_rank = fields.CountField(vram.MAX_LORA_RANK, label="LoRA rank", help_text="Default: 16.")


def read_workload(values: dict[str, Any]) -> vram.Workload | None:
    given = {name: values[name] for name in SETTINGS if values.get(name) not in (None, False, "none")}
    if "model" not in values:
        if stray := [name for name in given if name != "precision"]:
            raise serializers.ValidationError(
                {"model": f"Give a model too: {stray[0]} means nothing without one."}
            )
        return None
    try:
        return vram.Workload(values["model"], **given)
    except vram.ModelError as error:
        raise serializers.ValidationError(str(error)) from error


def changed_settings(before: vram.Workload, after: vram.Workload) -> dict[str, Any]:
    return {name: getattr(after, name) for name in SETTINGS if getattr(after, name) != getattr(before, name)}
