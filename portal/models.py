import hashlib
import secrets
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

TOKEN_PREFIX = "gpup_"
TOKEN_DAYS = 365


def digest(secret: str) -> str:
    # A token is long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def default_expiry() -> datetime:
    return timezone.now() + timedelta(TOKEN_DAYS)


class ApiToken(models.Model):
    """A token lets a script act as a user. Only its hash is kept."""

    class Scope(models.TextChoices):
        READ = "read", "Read data and ask for advice"
        WRITE = "write", "Also edit the inventory, if its user has permission"
        AGENT = "agent", "Node agent: send measurements, and nothing else"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(
        max_length=100, help_text="Say what the token is for, so that you recognise it later."
    )
    scope = models.CharField(max_length=5, choices=Scope, default=Scope.READ)
    expires_at = models.DateTimeField(
        null=True,
        blank=True,
        default=default_expiry,
        help_text="Clear both boxes if the token should never expire.",
    )
    hint = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self._state.adding and self.expired:
            raise ValidationError(
                {"expires_at": "This time is in the past. Choose a later one, or clear both boxes."}
            )

    @classmethod
    def scopes_for(cls, user: User) -> list[Scope]:
        """The scopes that would be of use to the user."""
        may_report = user.has_perm("inventory.change_gpugroup")
        return [
            cls.Scope.READ,
            *([cls.Scope.WRITE] if user.is_staff else []),
            *([cls.Scope.AGENT] if may_report else []),
        ]

    @property
    def live(self) -> bool:
        return self.revoked_at is None and not self.expired

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    def issue(self) -> str:
        """Save this as a new token, and return its secret for the only time."""
        secret = f"{TOKEN_PREFIX}{secrets.token_urlsafe(32)}"
        self.hint, self.digest = secret[:9], digest(secret)
        self.save()
        return secret


class OidcSubject(models.Model):
    """Ties an account to one person at the provider, where a user name can be changed or given out again."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    issuer = models.TextField()
    subject = models.TextField()

    class Meta:
        default_permissions = ()
        constraints = (
            models.UniqueConstraint(fields=("user", "issuer"), name="one_subject_for_each_issuer"),
        )

    def __str__(self) -> str:
        return self.subject

    @classmethod
    def claim(cls, user: User, issuer: str, subject: str) -> bool:
        """Whether the account is this person's. The first to sign in to it keeps it."""
        known, _ = cls.objects.get_or_create(user=user, issuer=issuer, defaults={"subject": subject})
        return known.subject == subject
