import re

from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, RegexValidator
from django.db import models
from simple_history.models import HistoricalRecords

from advisor.models.software import validate_software_name
from advisor.workloads.environment import MAX_LENGTH, read_environment
from inventory.models import Cluster
from inventory.models.curated import MAX_TEXT_LENGTH, CuratedModel


def validate_no_directives(text: str) -> None:
    if re.search(r"^#(SBATCH|PBS|BSUB)", text, re.MULTILINE):
        raise ValidationError(
            "Slurm would ignore a directive here. Put options in the partition's request rules instead."
        )


def validate_environment(text: str) -> None:
    try:
        read_environment(text)
    except ValueError as error:
        raise ValidationError(str(error)) from error


class SetupLines(CuratedModel):
    """Shell lines for the top of generated scripts, and the environment that they activate by default."""

    cluster = models.ForeignKey(
        Cluster, models.CASCADE, null=True, blank=True, help_text="Blank for all clusters."
    )
    software = models.CharField(
        max_length=60, blank=True, validators=[validate_software_name],
        help_text="Only for jobs that name this software or application. Blank for every job.",
    )  # fmt: skip
    environment = models.CharField(
        "default environment",
        max_length=MAX_LENGTH,
        blank=True,
        validators=[validate_environment],
        help_text="Such as conda myenv, venv /opt/myenv or module gromacs/2025. A user's own replaces it.",
    )
    lines = models.TextField(
        blank=True,
        validators=[MaxLengthValidator(MAX_TEXT_LENGTH), validate_no_directives],
        help_text="Jobs run these shell lines first. In a line like module load cuda/{version}, the portal "
        "fills in the version that the user named, or drops /{version} if they named none.",
    )
    history = HistoricalRecords()

    class Meta:
        verbose_name = verbose_name_plural = "script set-up lines"
        ordering = ("software", "pk")

    def __str__(self) -> str:
        return f"Set-up for {self.software or 'every job'}"


class CpuJobOptions(CuratedModel):
    """How to submit the jobs without a GPU that come before and after a GPU job."""

    cluster = models.OneToOneField(Cluster, models.CASCADE)
    options = models.CharField(
        max_length=500,
        validators=[
            RegexValidator(
                r"^(?:--[a-z][a-z-]*+(?:=[\w.,:/@+-]++)?(?: ++|\Z))+\Z", "Use long options.", flags=re.ASCII
            )
        ],
        help_text="Such as --partition=cpu --time=04:00:00. Otherwise Slurm's defaults apply.",
    )
    history = HistoricalRecords()

    class Meta:
        verbose_name = verbose_name_plural = "CPU job options"

    def __str__(self) -> str:
        return f"CPU jobs on {self.cluster}"
