from django.core.validators import MaxLengthValidator, RegexValidator
from django.db import models
from simple_history.models import HistoricalRecords

from inventory.models.card import Card
from inventory.models.cluster import Cluster
from inventory.models.curated import MAX_TEXT_LENGTH, CuratedModel

validate_driver = RegexValidator(
    r"^[0-9]{3,4}(\.[0-9]{1,4}){0,2}\Z", "Write a driver version such as 550.54.15."
)


class Node(CuratedModel):
    """A node's lasting facts. Its load and state are in the snapshot."""

    OBSERVED = ("present", "cpus", "memory_mib", "features", "partitions")

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="nodes")
    name = models.CharField(max_length=200)
    present = models.BooleanField("in Slurm", default=True)
    cpus = models.PositiveBigIntegerField("CPUs", default=0)
    memory_mib = models.PositiveBigIntegerField("system RAM (MiB)", default=0)
    features = models.TextField(blank=True)
    partitions = models.TextField(blank=True)
    description = models.TextField(
        blank=True,
        validators=[MaxLengthValidator(MAX_TEXT_LENGTH)],
        help_text="Users see this text with the node.",
    )
    driver = models.CharField(
        "NVIDIA driver",
        max_length=20,
        blank=True,
        validators=[validate_driver],
        help_text="The advisor avoids this node for software that needs a newer driver. "
        "Leave this empty to use the version that the node agent reports.",
    )
    expected = models.BooleanField(
        default=True,
        help_text="Tick this if Slurm should list the node. If Slurm disagrees, "
        "the node appears under Needs attention.",
    )
    history = HistoricalRecords(excluded_fields=list(OBSERVED))

    class Meta:
        ordering = ("cluster_id", "name")
        constraints = (models.UniqueConstraint(name="one_node_of_a_name", fields=("cluster", "name")),)

    def __str__(self) -> str:
        return self.name


class GpuGroup(CuratedModel):
    """The GPUs of one GRES type on one node: the unit that is a card."""

    OBSERVED = ("count", "detected_card", "measured_mib")

    node = models.ForeignKey(Node, models.CASCADE, related_name="gpu_groups")
    gres_type = models.CharField("GRES type", max_length=200, blank=True)
    count = models.PositiveIntegerField("count in Slurm")
    detected_card = models.ForeignKey(Card, models.PROTECT, null=True, blank=True, related_name="+")
    measured_mib = models.PositiveIntegerField(
        "measured memory (MiB)",
        null=True,
        blank=True,
        help_text="The node agent measured this. "
        "It is empty if the card was detected from its GRES type and features.",
    )
    card = models.ForeignKey(
        Card,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="If you choose a card, the portal uses it in place of the detected one.",
    )
    expected_count = models.PositiveIntegerField(
        help_text="How many of these GPUs the node should have. If Slurm lists another number, "
        "they appear under Needs attention."
    )
    history = HistoricalRecords(excluded_fields=list(OBSERVED))

    class Meta:
        verbose_name = "GPU group"
        constraints = (models.UniqueConstraint(name="one_group_of_a_type", fields=("node", "gres_type")),)

    def __str__(self) -> str:
        return f"{self.node} {self.gres_type or '(untyped)'}"

    @property
    def effective_card(self) -> Card | None:
        return self.card or self.detected_card
