from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, MinLengthValidator
from django.db import models
from django.utils import timezone
from simple_history.models import HistoricalRecords

from advisor.doctor.finding import CAUSES
from advisor.engine.known_issues import KnownIssue, parse_versions
from advisor.models.software import validate_software_name
from advisor.workloads.software import canonical_name
from inventory import catalog
from inventory.models import Card, Cluster
from inventory.models.curated import MAX_TEXT_LENGTH, CuratedModel
from inventory.slurm import hostlist
from inventory.slurm.errors import SlurmError


def _card_names(text: str) -> frozenset[str]:
    return frozenset(name.strip().lower() for name in text.split(",") if name.strip())


def validate_cards(text: str) -> None:
    named = [
        *Card.objects.values_list("slug", "model"),
        *((card.slug, card.model) for card in catalog.all_cards()),
    ]
    if unknown := _card_names(text) - {name.lower() for names in named for name in names}:
        raise ValidationError(f'"{min(unknown)}" is neither the model nor the slug of a card.')


def validate_versions(text: str) -> None:
    try:
        parse_versions(text)
    except ValueError as error:
        raise ValidationError(str(error)) from error


def validate_hosts(text: str) -> None:
    try:
        hostlist.expand(text)
    except SlurmError as error:
        raise ValidationError(str(error)) from error


def _causes() -> dict[str, str]:
    return CAUSES


class Issue(CuratedModel):
    """A known problem. The advisor avoids it, the doctor recognizes it, and the pages list it."""

    title = models.CharField(max_length=200, unique=True)
    active = models.BooleanField(default=True)
    cluster = models.ForeignKey(
        Cluster, models.CASCADE, null=True, blank=True, help_text="Blank for all clusters."
    )
    software = models.CharField(
        max_length=60, blank=True, validators=[validate_software_name], help_text="Blank for every job."
    )
    versions = models.CharField(
        max_length=200,
        blank=True,
        validators=[validate_versions],
        help_text="Such as 1.8.6, 2.0-2.3. Blank for all.",
    )
    cards = models.CharField(
        max_length=500,
        blank=True,
        validators=[validate_cards],
        help_text="Models or slugs, separated by commas.",
    )
    nodes = models.CharField(
        max_length=2000, blank=True, validators=[validate_hosts], help_text="Such as gpu[01-04]."
    )
    symptom = models.TextField(validators=[MaxLengthValidator(MAX_TEXT_LENGTH)])
    workaround = models.TextField(validators=[MaxLengthValidator(MAX_TEXT_LENGTH)])
    explains = models.CharField(
        "looks like", max_length=30, blank=True, choices=_causes,
        help_text="Choose the failure that this issue is mistaken for. If a log shows that failure with this "
        "software or on these nodes, the doctor names this issue instead.",
    )  # fmt: skip
    log_phrase = models.CharField(
        max_length=200,
        blank=True,
        validators=[MinLengthValidator(8)],
        help_text="If a log contains these exact words, the doctor names this issue as the cause.",
    )
    history = HistoricalRecords()

    class Meta:
        verbose_name = "known issue"
        ordering = ("title",)
        constraints = (
            models.CheckConstraint(
                name="issue_has_a_scope",
                condition=~models.Q(software="", cards="", nodes="", log_phrase=""),
                violation_error_message="Name software, cards, nodes or a log phrase, or post a notice.",
            ),
        )

    def __str__(self) -> str:
        return self.title

    def facts(self) -> KnownIssue:
        places = " of ".join(filter(None, [self.cards, self.nodes]))
        return KnownIssue(
            title=self.title,
            symptom=self.symptom,
            workaround=self.workaround,
            software=self.software and canonical_name(self.software),
            versions=parse_versions(self.versions),
            cards=_card_names(self.cards),
            nodes=frozenset(hostlist.expand(self.nodes)),
            explains=self.explains,
            log_phrase=self.log_phrase,
            scope=" ".join(
                filter(None, [self.software or "Any job", self.versions, places and f"on {places}"])
            ),
        )


class Notice(CuratedModel):
    """Shown on every page for a time, such as before maintenance."""

    text = models.CharField(max_length=500)
    cluster = models.ForeignKey(
        Cluster, models.CASCADE, null=True, blank=True, help_text="Blank for all clusters."
    )
    show_from = models.DateTimeField(default=timezone.now)
    show_until = models.DateTimeField()
    history = HistoricalRecords()

    class Meta:
        ordering = ("-show_from",)
        constraints = (
            models.CheckConstraint(
                name="notice_ends_after_it_starts",
                condition=models.Q(show_until__gt=models.F("show_from")),
                violation_error_message="It must end after it starts.",
            ),
        )

    def __str__(self) -> str:
        return self.text
