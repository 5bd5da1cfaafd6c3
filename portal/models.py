import hashlib
import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone


def digest(secret: str) -> str:
    # A token is long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


class ApiToken(models.Model):
    """Lets a script act as a user. Only a hash of the token is kept."""

    class Scope(models.TextChoices):
        READ = "read", "Read and ask"
        WRITE = "write", "Edit the inventory too, as far as its user may"
        AGENT = "agent", "Node agent: send measurements, and nothing else"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100, help_text="What it is for.")
    scope = models.CharField(max_length=5, choices=Scope, default=Scope.WRITE)
    expires_at = models.DateTimeField(null=True, blank=True, help_text="Blank for never.")
    hint = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    def issue(self) -> str:
        """Save this as a new token, and return its secret for the only time."""
        secret = f"gpup_{secrets.token_urlsafe(32)}"
        self.hint, self.digest = secret[:9], digest(secret)
        self.save()
        return secret
