from typing import Any

from rest_framework import serializers

from advisor.doctor.scripts import read_script
from advisor.doctor.scripts.request import request_of
from advisor.engine.advice import Nearest
from advisor.engine.need import Need, further_options
from advisor.models.site_notes import site_notes
from advisor.outputs.shell import quote_option
from advisor.web.input import fields
from advisor.workloads.software import Software, SoftwareError
from advisor.workloads.software.reading import with_named_toolkit
from inventory.models.partition import validate_slurm_name
from inventory.slurm.errors import no_such
from inventory.slurm.request import Request
from inventory.slurm.units import format_minutes
from inventory.state.architectures import ARCHITECTURES


class NeedInput(fields.Input):
    """Takes a ClusterNow as `cluster` in its context, and perhaps a SlurmUser as `user`."""

    vram_gb = fields.SizeField(
        4096,
        allow_zero=True,
        label="GPU memory",
        help_text="The GPU memory that you need on each card, in GiB. It replaces an estimate.",
    )
    gpus = fields.CountField(1024, label="GPUs", help_text="The GPUs on each node. Default: 1.")
    cpus = fields.CountField(16_384, label="CPUs", help_text="The CPUs on each node. Default: 4 per GPU.")
    mem_gb = fields.SizeField(131_072, label="System RAM", help_text="The system RAM on each node, in GiB.")
    nodes = fields.CountField(10_000, label="Nodes", help_text="The number of nodes. Default: 1.")
    time = fields.TimeField(
        label="Time",
        help_text="The time limit, such as 2h, 90m or 1-12:00:00. A number alone is minutes. Default: 2h.",
    )
    min_compute_capability = fields.CapabilityField(label="Minimum compute capability")
    card = fields.LineField(
        100, label="Card", help_text="Give a card's slug, such as a100-80gb, to get only that card."
    )
    vendor = fields.OneOfField(("nvidia", "amd"), label="Vendor")
    architecture = fields.OneOfField(
        list(ARCHITECTURES),
        also={name.lower(): key for key, name in ARCHITECTURES.items()}
        | {"arm64": "aarch64", "amd64": "x86_64"},
        label="CPU architecture",
        help_text="The CPUs that your software is built for. Default: those of most nodes.",
    )
    precision = fields.PrecisionField(label="Precision")
    software = fields.WordsField(
        20,
        label="Software",
        help_text="What the card must be able to run, such as pytorch==2.14+cu126 or cuda==7.5.",
    )
    partitions = fields.WordsField(
        500,
        label="Partitions",
        help_text="The partitions that you may use. Default: the public ones and, if you sign in, your own.",
    )
    account = fields.LineField(100, label="Account", validators=[validate_slurm_name])
    qos = fields.LineField(100, label="QOS", validators=[validate_slurm_name])
    options = fields.LineField(
        1000,
        label="Other Slurm options",
        help_text="Slurm options that have no field here, such as `--ntasks-per-node=4 --constraint=intel`.",
    )
    x11 = serializers.BooleanField(
        label="X11",
        help_text="Adds --x11 to `srun`, so that your program can open windows.",
        **fields.OPTIONAL,
    )

    def validate_vendor(self, vendor: str) -> str:
        return vendor.upper()

    def validate_card(self, slug: str) -> str:
        state = self.context["cluster"].state
        if state and slug.lower() not in state.cards:
            raise serializers.ValidationError(no_such("card", slug, self.context["cluster"].listed.cards))
        return slug.lower()

    def validate_partitions(self, names: list[str]) -> tuple[str, ...]:
        state = self.context["cluster"].state
        for name in names:
            if state and name not in state.partitions:
                raise serializers.ValidationError(
                    no_such("partition", name, self.context["cluster"].listed.partitions)
                )
        return tuple(names)

    def validate_options(self, text: str) -> Request | None:
        script = read_script(f"#!/bin/bash\n#SBATCH {text}\ntrue\n")
        if faults := [each.message for each in script.faults if each.cause]:
            raise serializers.ValidationError(faults[0])
        if len(script.jobs) != 1 or not script.jobs[0].options:
            raise serializers.ValidationError("Write options as for sbatch, such as --ntasks-per-node=4.")
        further = further_options(request_of(script.jobs[0]))
        kept = (further or Request()).options()
        for option in script.jobs[0].options:
            has_gpus = option.name == "gres" and "gpu" in (option.value or "").replace(":", ",").split(",")
            if has_gpus or not (option.name in kept or option.name.startswith("ntasks")):
                raise serializers.ValidationError(
                    f"Leave out --{option.name}: it has a field of its own, or suits only a batch script."
                )
        return further

    def validate_software(self, specs: list[str]) -> tuple[Software, ...]:
        try:
            read = site_notes(self.context["cluster"]).read_software
            return with_named_toolkit(tuple(map(read, specs)), read)
        except SoftwareError as error:
            raise serializers.ValidationError(str(error)) from error


def read_need(values: dict[str, Any]) -> Need:
    given = {name: values[name] for name in NeedInput._declared_fields if values.get(name)}
    return Need(minutes=given.pop("time", None), also=given.pop("options", None), **given)


def need_as_input(need: Need) -> dict[str, Any]:
    """Turn a need back into the form's fields, for links and replies."""
    return {
        "vram_gb": need.vram_gb,
        "gpus": need.gpus,
        "cpus": need.cpus,
        "mem_gb": need.mem_gb,
        "nodes": need.nodes,
        "time": format_minutes(need.minutes) if need.minutes else None,
        "min_compute_capability": need.min_compute_capability or None,
        "card": need.card or None,
        "vendor": need.vendor.lower() or None,
        "architecture": need.architecture or None,
        "precision": need.precision or None,
        "software": [each.spec for each in need.software],
        "partitions": list(need.partitions),
        "account": need.account or None,
        "qos": need.qos or None,
        "options": " ".join(map(quote_option, need.also.args)) if need.also else None,
        "x11": need.x11,
    }


def left_to_defaults(need: Need) -> list[str]:
    blanks = {"cpus": need.cpus, "mem_gb": need.mem_gb, "time": need.minutes}
    return [name for name, value in blanks.items() if value is None]


def changes_of(nearest: Nearest) -> dict[str, Any]:
    values = need_as_input(nearest.need)
    return {
        name: values[name] for name in ("time" if each == "minutes" else each for each in nearest.changed)
    }
