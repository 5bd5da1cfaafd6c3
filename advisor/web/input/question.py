"""The one reading of all that can be asked of the advisor."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from rest_framework import serializers
from rest_framework.fields import empty

from advisor.engine.advice import Advice
from advisor.engine.need import Need
from advisor.engine.work import advise_on_work
from advisor.models.site_notes import site_notes
from advisor.outputs.modes import MODES
from advisor.web.input import fields
from advisor.web.input.batch import BatchInput
from advisor.web.input.choice import Choice, choose
from advisor.web.input.need import NeedInput, read_need
from advisor.web.input.work import describe_work, with_command
from advisor.web.input.workload import WorkloadInput
from advisor.workloads.work import Work
from inventory.clusters.now import ClusterNow
from inventory.state.listed import WITHHELD


@dataclass(frozen=True, slots=True)
class Question:
    need: Need
    work: Work
    fastest: bool

    def put_to(self, cluster: ClusterNow) -> Advice:
        advice = advise_on_work(cluster.state, self.need, self.work, cluster.now_if_fresh, self.fastest)
        return replace(advice, caveats=(WITHHELD,)) if cluster.withheld else advice


class QuestionInput(NeedInput, WorkloadInput, BatchInput):
    """What your job needs or what it will run, and what goes into its script. Every field is optional."""

    preset = fields.LineField(
        100, label="Preset", help_text="A preset's slug. It fills the fields left blank."
    )
    app = fields.LineField(
        300,
        label="Application",
        help_text="An application, such as GROMACS or Whisper small. It fills the fields left blank.",
    )
    size = fields.CountField(
        10**12,
        label="Size",
        help_text="The size of your input, in the application's `size_unit`, such as tokens.",
    )
    fastest = serializers.BooleanField(
        label="Fastest",
        help_text="Recommend the card that would finish first, not the smallest.",
        **fields.OPTIONAL,
    )
    mode = fields.OneOfField(
        ("interactive", *MODES),
        label="Run it as",
        help_text="How you will submit the job. For Jupyter or a workflow tool, use each option's `snippet`.",
    )

    def __init__(self, data: Any = empty, **options: Any) -> None:
        super().__init__(data, **options)
        self.choice = Choice({})
        if isinstance(data, Mapping):
            self.choice = choose(self.initial_data, site_notes(self.context["cluster"]))
            self.initial_data = self.choice.values

    def validate(self, attrs: dict[str, Any]) -> Question:
        if self.choice.refusal:
            raise serializers.ValidationError(self.choice.refusal)
        cluster = self.context["cluster"]
        known, work = site_notes(cluster), describe_work(self.choice.run, attrs, site_notes(cluster))
        need = replace(read_need(with_command(attrs)), user=self.context.get("user"))
        need = replace(need, software=known.software_for(work, need.software, cluster.state))
        work = replace(
            work,
            environment=attrs["environment"] if "environment" in attrs else known.environment(need.software),
            setup_lines=known.setup_lines(need.software),
            cpu_job_options=known.cpu_job_options,
        )
        if "precision" in attrs and work.workload and work.workload.precision != attrs["precision"]:
            need = replace(need, precision="")  # It does not apply to this work.
        return Question(known.steered(need).for_work(work), work, bool(attrs.get("fastest")))

    def question(self) -> Question:
        question: Question = self.validated_data
        return question
