"""The one reading of a need, for the form and the API."""

from typing import Any

from rest_framework import serializers

from advisor.engine.need import Need
from advisor.fields import CapabilityField, CountField, SizeField, TimeField, WordsField
from inventory.api.base import did_you_mean
from inventory.models.partition import validate_slurm_name
from inventory.picture.parts import Picture
from inventory.slurm.errors import excerpt
from inventory.slurm.units import format_minutes


def _slurm_name(label: str, help_text: str) -> serializers.CharField:
    return serializers.CharField(
        label=label,
        help_text=help_text,
        required=False,
        allow_blank=True,
        allow_null=True,
        max_length=100,
        validators=[validate_slurm_name],
    )


class NeedInput(serializers.Serializer[Any]):
    """Takes the cluster's picture, or None, as `picture` in its context."""

    vram_gb = SizeField(
        4096, allow_zero=True, label="GPU memory", help_text="GPU memory (VRAM) on each card, in GiB."
    )
    gpus = CountField(1024, label="GPUs", help_text="On each node. Default: 1.")
    cpus = CountField(16_384, label="CPUs", help_text="On each node. Default: 4 for each GPU.")
    mem_gb = SizeField(131_072, label="System RAM", help_text="System RAM on each node, in GiB.")
    nodes = CountField(10_000, label="Nodes", help_text="Default: 1.")
    time = TimeField(
        label="Time", help_text="2h, 90m or any Slurm form; a bare number is minutes. Default: 2h."
    )
    min_compute_capability = CapabilityField(label="Minimum compute capability")
    partitions = WordsField(500, label="Partitions", help_text="Those you may use. Default: the public ones.")
    account = _slurm_name("Account", "For --account.")
    qos = _slurm_name("QOS", "For --qos.")
    mode = serializers.ChoiceField(
        ["interactive", "batch"], required=False, allow_blank=True, allow_null=True,
        label="Kind of job", help_text="Which command the page leads with. The API gives both.",
    )  # fmt: skip
    x11 = serializers.BooleanField(
        required=False, allow_null=True, label="X11", help_text="Adds --x11 to `srun`."
    )

    def validate_partitions(self, names: list[str] | None) -> list[str]:
        picture: Picture | None = self.context["picture"]
        for name in names or ():
            if picture and name not in picture.partitions:
                hint = did_you_mean(name, list(picture.partitions))
                raise serializers.ValidationError(
                    f'This cluster has no partition "{excerpt(name, 60)}".{hint}'
                )
        return names or []

    def need(self) -> Need:
        given = {name: value for name, value in self.validated_data.items() if value and name != "mode"}
        given["minutes"] = given.pop("time", None)
        given["partitions"] = tuple(given.get("partitions", ()))
        return Need(**given)


def need_as_input(need: Need) -> dict[str, Any]:
    """The way back, for links and replies."""
    return {
        "vram_gb": need.vram_gb,
        "gpus": need.gpus,
        "cpus": need.cpus,
        "mem_gb": need.mem_gb,
        "nodes": need.nodes,
        "time": format_minutes(need.minutes) if need.minutes else None,
        "min_compute_capability": need.min_compute_capability or None,
        "partitions": list(need.partitions),
        "account": need.account or None,
        "qos": need.qos or None,
        "x11": need.x11,
    }


def left_to_defaults(need: Need) -> list[str]:
    values = need_as_input(need)
    return [name for name in ("cpus", "mem_gb", "time") if values[name] is None]
