import shlex
from typing import Any

from rest_framework import serializers

from advisor.web.input import fields
from advisor.workloads.environment import MAX_LENGTH, read_environment
from advisor.workloads.work import LAUNCHERS, MAX_ARRAY_TASKS, Work

MAX_COMMAND_LENGTH = 1000


def _closes_its_quotes(command: str) -> None:
    try:
        shlex.split(command)
    except ValueError as error:
        raise serializers.ValidationError(
            "It has a quote that is not closed, or ends in a backslash."
        ) from error


def _command(label: str, help_text: str) -> fields.LineField:
    return fields.LineField(
        MAX_COMMAND_LENGTH, label=label, help_text=help_text, validators=[_closes_its_quotes]
    )


class EnvironmentField(fields.LineField):
    def to_internal_value(self, data: Any) -> Any:
        try:
            return read_environment(super().to_internal_value(data))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error


class BatchInput(fields.Input):
    job_name = fields.LineField(100, label="Job name")
    command = _command("Command", "What the batch script runs, on one line.")
    launcher = fields.OneOfField(
        LAUNCHERS,
        label="Launch",
        help_text="How your command starts: as one process (`single`), with `torchrun`, "
        "or once for each GPU (`tasks`), as MPI programs need.",
    )
    environment = EnvironmentField(
        MAX_LENGTH,
        label="Environment",
        help_text="What to activate first, such as `conda myenv`, `venv ~/myenv` or `module cuda/12.6`. "
        "It replaces the site's default; `none` asks for no environment.",
    )
    container = fields.LineField(
        500, label="Container", help_text="An Apptainer image to run the commands in."
    )
    array = fields.CountField(
        MAX_ARRAY_TASKS, label="Array", help_text="How many runs to submit as one job array."
    )
    prepare = _command("Before", "A command to run first, in a job without a GPU.")
    analyse = _command("After", "A command to run afterwards, in a job without a GPU.")


def read_work(values: dict[str, Any]) -> Work:
    given = {name: values[name] for name in BatchInput._declared_fields if values.get(name)}
    return Work(**{name.removeprefix("job_"): value for name, value in given.items()})
