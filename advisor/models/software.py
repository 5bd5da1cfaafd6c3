from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from simple_history.models import HistoricalRecords

from advisor.workloads import software
from inventory.models.card import validate_capability
from inventory.models.curated import CuratedModel

validate_software_name = RegexValidator(r"^[A-Za-z][A-Za-z0-9 _-]*\Z", "Use letters, digits and hyphens.")
validate_version = RegexValidator(r"^[0-9]{1,6}(\.[0-9]{1,6}){0,3}\Z", "Write a version such as 2.14.")


def validate_targets(text: str) -> None:
    try:
        software.parse_targets(text)
    except software.SoftwareError as error:
        raise ValidationError(str(error)) from error


class SoftwareBuild(CuratedModel):
    """Adds to the built-in tables, or overrides a row of them."""

    class Vendor(models.TextChoices):
        NVIDIA = "NVIDIA", "NVIDIA"
        AMD = "AMD", "AMD"
        EITHER = "", "Either"

    name = models.CharField(
        max_length=60, validators=[validate_software_name], help_text="Such as pytorch or gromacs."
    )
    version = models.CharField(max_length=30, blank=True, validators=[validate_version])
    variant = models.CharField(
        max_length=30,
        blank=True,
        validators=[RegexValidator(r"^[a-z][a-z0-9.]*\Z", "Use small letters, digits and dots.")],
        help_text="The name of the build, such as the cu126 in pytorch==2.14+cu126.",
    )
    is_default = models.BooleanField("default build of this version", default=True)
    vendor = models.CharField(max_length=10, choices=Vendor, default=Vendor.NVIDIA, blank=True)
    cuda = models.CharField("built with CUDA", max_length=30, blank=True, validators=[validate_version])
    kernels = models.CharField(
        max_length=200,
        blank=True,
        validators=[validate_targets],
        help_text="The compute capabilities that it was compiled for, such as 8.0 8.6 9.0a.",
    )
    ptx = models.CharField("PTX", max_length=200, blank=True, validators=[validate_targets])
    min_capability = models.CharField(
        "lowest compute capability", max_length=4, blank=True, validators=[validate_capability]
    )
    max_capability = models.CharField(
        "highest compute capability", max_length=4, blank=True, validators=[validate_capability]
    )
    history = HistoricalRecords()

    class Meta:
        ordering = ("name", "version", "variant")
        constraints = (
            models.UniqueConstraint(name="one_row_of_a_build", fields=("name", "version", "variant")),
        )

    def __str__(self) -> str:
        return (
            self.name
            + (f" {self.version}" if self.version else "")
            + (f"+{self.variant}" if self.variant else "")
        )

    def build(self) -> software.Build:
        return software.Build(
            name=self.name,
            version=self.version,
            variant=self.variant,
            cuda=self.cuda,
            kernels=software.parse_targets(self.kernels),
            ptx=software.parse_targets(self.ptx),
            min_capability=self.min_capability,
            max_capability=self.max_capability,
            vendor=self.vendor,
            is_default=self.is_default,
        )
