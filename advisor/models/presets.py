from typing import Any

from django.core.validators import MaxLengthValidator
from django.db import models
from simple_history.models import HistoricalRecords

from inventory.models.curated import MAX_TEXT_LENGTH, CuratedModel

NEED_FIELDS = (
    "vram_gb",
    "gpus",
    "cpus",
    "mem_gb",
    "time",
    "min_compute_capability",
    "precision",
    "software",
    "command",
)


class Preset(CuratedModel):
    """A need for the site's common work, written as in the advisor's form. What a user types wins."""

    name = models.CharField(max_length=100, unique=True)
    slug = models.SlugField(max_length=100, unique=True)
    description = models.TextField(blank=True, validators=[MaxLengthValidator(MAX_TEXT_LENGTH)])
    source = models.CharField(
        max_length=300, help_text="Where the figures come from: a web address, or a run of yours."
    )
    vram_gb = models.CharField("GPU memory", max_length=40, blank=True)
    gpus = models.CharField("GPUs", max_length=40, blank=True)
    cpus = models.CharField("CPUs", max_length=40, blank=True)
    mem_gb = models.CharField("system RAM", max_length=40, blank=True)
    time = models.CharField(max_length=40, blank=True)
    min_compute_capability = models.CharField("minimum compute capability", max_length=40, blank=True)
    precision = models.CharField(max_length=40, blank=True)
    software = models.CharField(
        max_length=400, blank=True, help_text="Separated by commas, such as cuda==12.4."
    )
    command = models.CharField(max_length=1000, blank=True)
    history = HistoricalRecords()

    class Meta:
        ordering = ("name",)
        constraints = (models.CheckConstraint(name="preset_has_a_source", condition=~models.Q(source="")),)

    def __str__(self) -> str:
        return self.name

    def as_input(self) -> dict[str, Any]:
        return {name: value for name in NEED_FIELDS if (value := getattr(self, name))}
