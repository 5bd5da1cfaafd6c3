import dataclasses

from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from simple_history.models import HistoricalRecords

from inventory.catalog import CatalogCard
from inventory.models.curated import MAX_TEXT_LENGTH, CuratedModel
from inventory.state.curated import UNIDENTIFIED, CardFacts

MIN_VRAM_MIB = 512
MAX_VRAM_MIB = 4 * 1024 * 1024
validate_capability = RegexValidator(r"^[1-9][0-9]?\.[0-9]\Z", "Write it as in 8.6.")
_TFLOPS = [MinValueValidator(0), MaxValueValidator(1_000_000)]


class Card(CuratedModel):
    """A kind of GPU. Collection adds those it identifies, and never changes one."""

    slug = models.SlugField(
        max_length=100,
        unique=True,
        validators=[
            RegexValidator(
                f"^{UNIDENTIFIED}", f'A slug cannot start with "{UNIDENTIFIED}".', inverse_match=True
            )
        ],
        help_text="The card's short name in web addresses and in the API. You cannot change it later.",
    )
    model = models.CharField(
        max_length=80, help_text="The model's name without its memory size, such as A100."
    )
    vendor = models.CharField(max_length=40, default="NVIDIA")
    architecture = models.CharField(max_length=40, blank=True)
    vram_mib = models.PositiveIntegerField(
        "GPU memory (MiB)",
        validators=[
            MinValueValidator(MIN_VRAM_MIB, "Give the size in MiB: an 80 GB card has about 81920."),
            MaxValueValidator(MAX_VRAM_MIB),
        ],
        help_text="Enter the total that nvidia-smi shows, which is often less than the advertised size.",
    )
    compute_capability = models.CharField(
        max_length=4,
        blank=True,
        validators=[validate_capability],
        help_text="NVIDIA's version number for the card's features, such as 8.6. "
        "Leave it empty if the card does not run CUDA.",
    )
    is_mig = models.BooleanField(
        "MIG slice",
        default=False,
        help_text="Tick this for a fixed part of a larger card. "
        "The advisor never offers one for a job with several GPUs.",
    )
    fp32_tflops = models.FloatField(
        "FP32 TFLOPS",
        null=True,
        blank=True,
        validators=_TFLOPS,
        help_text="The card's single-precision speed. "
        "If two cards have the same size and compute capability, "
        "the advisor offers the slower one first.",
    )
    fp64_tflops = models.FloatField("FP64 TFLOPS", null=True, blank=True, validators=_TFLOPS)
    description = models.TextField(blank=True, validators=[MaxLengthValidator(MAX_TEXT_LENGTH)])
    history = HistoricalRecords()

    class Meta:
        ordering = ("vram_mib", "slug")
        constraints = (
            models.CheckConstraint(name="card_has_memory", condition=models.Q(vram_mib__gte=MIN_VRAM_MIB)),
        )

    def __str__(self) -> str:
        return self.facts().name

    def facts(self) -> CardFacts:
        return CardFacts(**{field.name: getattr(self, field.name) for field in dataclasses.fields(CardFacts)})

    @classmethod
    def unsaved(cls, entry: CatalogCard) -> "Card":
        return cls(**dataclasses.asdict(CardFacts.of(entry)))

    @classmethod
    def from_catalog(cls, entry: CatalogCard) -> "Card":
        """The stored card, with any edits. A bulk insert writes no history, as befits a discovery."""
        Card.objects.bulk_create([cls.unsaved(entry)], ignore_conflicts=True)
        return cls.objects.get(slug=entry.slug)
