import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.core.validators import MaxLengthValidator, RegexValidator
from django.db import models
from msgspec import structs
from simple_history.models import HistoricalRecords

from advisor.workloads.apps.app import App, AppError, Growth, Run, by_name, find_run, shipped_apps
from inventory.models.curated import MAX_TEXT_LENGTH, CuratedModel

NEED_FIELDS = (
    "vram_gb",
    "gpus",
    "cpus",
    "mem_gb",
    "time",
    "min_compute_capability",
    "vendor",
    "precision",
    "software",
    "command",
)
_STEP = r" *([1-9][0-9]{0,11}) *: *([1-9][0-9]{0,3}(?:\.[0-9])?) *"


class Preset(CuratedModel):
    """A need for the site's common work, written as in the advisor's form. What a user types wins.

    One with the name of a shipped application replaces its figures, and still runs its program.
    """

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
    vendor = models.CharField(max_length=40, blank=True, help_text="NVIDIA or AMD. Blank for either.")
    precision = models.CharField(max_length=40, blank=True)
    software = models.CharField(
        max_length=400, blank=True, help_text="Separated by commas, such as cuda==12.4."
    )
    command = models.CharField(max_length=1000, blank=True)
    size_unit = models.CharField(
        max_length=40, blank=True, help_text="The unit in which users give their input's size, such as atoms."
    )
    size_steps = models.CharField(
        max_length=400,
        blank=True,
        validators=[RegexValidator(rf"^{_STEP}(?:,{_STEP})*\Z", "Write it as 100000: 8, 1000000: 24.")],
        help_text='Pairs of an input size and the GB that it needs. "100000: 8, 1000000: 24" means 8 GB for '
        "sizes up to 100,000, and 24 GB for sizes up to 1,000,000.",
    )
    history = HistoricalRecords()

    class Meta:
        ordering = ("name",)
        constraints = (models.CheckConstraint(name="preset_has_a_source", condition=~models.Q(source="")),)

    def __str__(self) -> str:
        return self.name

    def as_input(self) -> dict[str, Any]:
        return {name: value for name in NEED_FIELDS if (value := getattr(self, name))}

    def as_run(self) -> Run:
        """Give what `as_input` cannot hold. A preset that is named after an application keeps its program."""
        steps = sorted((int(most), float(gb)) for most, gb in re.findall(_STEP, self.size_steps))
        size = Growth(self.size_unit or "units", tuple(steps)) if steps else None
        own = {"name": self.name, "description": self.description, "sources": {"all": self.source}}
        for name in (self.slug, self.name):
            with suppress(AppError):
                if run := find_run(name, by_name(shipped_apps().values())):
                    figures = {"size": size, "vram_gb": None} if size or self.vram_gb else {}
                    return replace(run, app=structs.replace(run.app, **own, **figures), preset=self.slug)
        return Run(App(slug=self.slug, **own, size=size), preset=self.slug)  # type: ignore[arg-type]
