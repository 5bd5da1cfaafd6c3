from django.core.validators import MaxLengthValidator, RegexValidator
from django.db import models
from simple_history.models import HistoricalRecords

from inventory.models.curated import MAX_TEXT_LENGTH, CuratedModel, new_revision

validate_cluster_name = RegexValidator(
    r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\Z",
    "A cluster's name may have up to 100 letters, digits, dots, hyphens or underscores.",
)


class Cluster(CuratedModel):
    """A Slurm cluster. The first one that was added is the default."""

    name = models.CharField(max_length=100, unique=True, validators=[validate_cluster_name])
    title = models.CharField(
        max_length=100, blank=True, help_text="Users see this title in place of the cluster's name."
    )
    description = models.TextField(blank=True, validators=[MaxLengthValidator(MAX_TEXT_LENGTH)])
    export_key = models.CharField(max_length=16, default=new_revision, editable=False)
    """It tells this cluster's exports from those of another portal, whose cluster may have the same name."""
    history = HistoricalRecords(excluded_fields=["export_key"])

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name


class Collection(models.Model):
    """The status of one cluster's collection. Every request reads this, so it is kept small."""

    class Source(models.TextChoices):
        SLURM = "slurm"
        FILE = "file"
        DEMO = "demo"

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="collection")
    source = models.CharField(max_length=10, choices=Source)
    revision = models.CharField(max_length=16, default=new_revision)
    """It changes with each edit and each reading. The next two change with only one of those."""
    edition = models.CharField(max_length=16, default=new_revision)
    reading = models.CharField(max_length=16, default=new_revision)
    collected_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True, help_text="Why the latest attempt failed, if it did.")
    failures = models.PositiveBigIntegerField(default=0)
    lease_holder = models.CharField(max_length=16, blank=True)
    lease_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"collection of {self.cluster}"


class StoredSnapshot(models.Model):
    """The last good reading, whole, so that replacing it is one write."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="snapshot")
    json = models.TextField()

    def __str__(self) -> str:
        return f"snapshot of {self.cluster}"
