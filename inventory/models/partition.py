import dataclasses
import re

from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from simple_history.models import HistoricalRecords

from inventory.models.card import Card
from inventory.models.cluster import Cluster
from inventory.models.curated import MAX_TEXT_LENGTH, CuratedModel
from inventory.state.curated import PartitionPolicy, SiteRule

SLURM_NAME = r"^[A-Za-z0-9_][A-Za-z0-9_.@+-]*\Z"
validate_slurm_name = RegexValidator(SLURM_NAME, "Use letters, digits and . _ - + @ only.")
_SIZE = [MinValueValidator(0.1), MaxValueValidator(1_000_000)]
# An extra option must not undo what the advisor has worked out.
_ADVISORS_OPTIONS = (
    *("partition", "account", "qos", "constraint", "prefer", "exclude", "nodelist", "nodes", "time", "wrap"),
    *("gres", "gpus-per-node", "gpus-per-task", "gpus-per-socket", "cpus-per-task", "cpus-per-gpu"),
    *("mem-per-cpu", "mem-per-gpu", "ntasks-per-node"),
)


def validate_options(text: str) -> None:
    for option in text.split():
        match = re.fullmatch(r"--([a-z][a-z0-9-]*)(?:=(?:[A-Za-z0-9_.,:/=@+-]|\{gpus\})+)?", option)
        if not match:
            raise ValidationError(f'"{option}" is not a long option such as --gres-flags=enforce-binding.')
        if any(name.startswith(match[1]) for name in _ADVISORS_OPTIONS):
            raise ValidationError(
                f"The advisor sets --{match[1]} itself. Remove it here, and use this rule's other fields."
            )


class Partition(CuratedModel):
    """What admins say of a partition. Its limits and nodes are in the snapshot."""

    class Access(models.TextChoices):
        UNCONFIRMED = "unconfirmed", "Unconfirmed: follow Slurm's settings"
        PUBLIC = "public", "Public"
        RESTRICTED = "restricted", "Restricted"

    OBSERVED = ("present",)

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="partitions")
    name = models.TextField()
    present = models.BooleanField("in Slurm", default=True)
    access = models.CharField(
        max_length=12,
        choices=Access,
        default=Access.UNCONFIRMED,
        help_text="A restricted partition is offered only to users who name it or whom Slurm admits.",
    )
    audience = models.CharField(
        "for whom",
        max_length=200,
        blank=True,
        help_text='Tell users who may use a restricted partition, such as "the imaging lab".',
    )
    note = models.TextField(
        blank=True,
        validators=[MaxLengthValidator(MAX_TEXT_LENGTH)],
        help_text="Users see this note when the advisor suggests the partition.",
    )
    history = HistoricalRecords(excluded_fields=list(OBSERVED))

    class Meta:
        ordering = ("cluster_id", "name")
        constraints = (models.UniqueConstraint(name="one_partition_of_a_name", fields=("cluster", "name")),)

    def __str__(self) -> str:
        return self.name

    def policy(self) -> PartitionPolicy:
        public = None if self.access == self.Access.UNCONFIRMED else self.access == self.Access.PUBLIC
        return PartitionPolicy(
            public, self.audience, self.note, tuple(rule.facts() for rule in self.rules.all())
        )


def _amount(label: str) -> "models.PositiveIntegerField[int | None, int | None]":
    bounds = [MinValueValidator(1), MaxValueValidator(1_000_000)]
    return models.PositiveIntegerField(label, null=True, blank=True, validators=bounds)


class PartitionRule(CuratedModel):
    """How the site wants GPUs asked for in a partition. Several rules are alternatives, as with two QOS."""

    class GpuOption(models.TextChoices):
        GRES = "gres", "--gres=gpu:TYPE:N"
        GPUS = "gpus", "--gpus=TYPE:N"
        GPUS_PER_NODE = "gpus-per-node", "--gpus-per-node=TYPE:N"

    class SelectBy(models.TextChoices):
        SIMPLEST = "simplest", "whatever is simplest"
        TYPE = "type", "GRES type, always"
        FEATURE = "feature", "feature, where that is safe"

    partition = models.ForeignKey(Partition, models.CASCADE, related_name="rules")
    card = models.ForeignKey(
        Card, models.PROTECT, null=True, blank=True, related_name="+",
        help_text="Leave this empty to apply the rule to all cards. "
        "If a card has rules of its own, only those apply to it.",
    )  # fmt: skip
    account = models.CharField(max_length=100, blank=True, validators=[validate_slurm_name])
    needs_account = models.BooleanField("users must name their own account", default=False)
    qos = models.CharField("QOS", max_length=100, blank=True, validators=[validate_slurm_name])
    gpu_option = models.CharField(
        "option that requests GPUs", max_length=15, choices=GpuOption, default=GpuOption.GRES
    )
    select_by = models.CharField(
        "choose the card by", max_length=10, choices=SelectBy, default=SelectBy.SIMPLEST
    )
    extra_gres = models.CharField(
        "extra GRES",
        max_length=200,
        blank=True,
        validators=[
            RegexValidator(
                r"^(?:(?!gpu\b)[A-Za-z][\w.:-]*+(?:,(?!\Z)|\Z))+\Z",
                "Write each GRES as NAME:COUNT, such as nvme:950, with commas between them. "
                "Leave out the GPUs.",
            )
        ],
    )
    extra_options = models.CharField(
        max_length=500,
        blank=True,
        validators=[validate_options],
        help_text="Long sbatch options to add to every request, separated by spaces. "
        "{gpus} stands for the number of GPUs per node.",
    )
    multi_gpu_options = models.CharField(
        "extra options for multi-GPU jobs", max_length=500, blank=True, validators=[validate_options]
    )
    whole_node = models.BooleanField("jobs get whole nodes", default=False)
    fixed_memory = models.BooleanField("the site sets the RAM: leave out --mem", default=False)
    cpus_per_gpu = _amount("default CPUs per GPU")
    mem_gb_per_gpu = models.FloatField("default RAM per GPU (GB)", null=True, blank=True, validators=_SIZE)
    max_cpus_per_gpu = _amount("max CPUs per GPU")
    max_mem_gb_per_gpu = models.FloatField("max RAM per GPU (GB)", null=True, blank=True, validators=_SIZE)
    min_gpus = _amount("min GPUs per job")
    max_gpus = _amount("max GPUs per job")
    max_nodes = _amount("max nodes per job")
    min_minutes = _amount("min time limit (minutes)")
    max_minutes = _amount("max time limit (minutes)")
    history = HistoricalRecords()

    class Meta:
        verbose_name = "request rule"
        ordering = ("pk",)
        constraints = tuple(
            models.CheckConstraint(
                name=f"rule_{name}_in_order",
                condition=models.Q(**{f"min_{name}__lte": models.F(f"max_{name}")}),
                violation_error_message=f"The minimum number of {word} is above the maximum. "
                "Change one of them.",
            )
            for name, word in (("gpus", "GPUs"), ("minutes", "minutes"))
        )

    def __str__(self) -> str:
        return f"{self.partition}: {self.card or 'all cards'}" + (f", QOS {self.qos}" if self.qos else "")

    def facts(self) -> SiteRule:
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(SiteRule)}
        return SiteRule(**{**values, "card": self.card.slug if self.card else ""})
