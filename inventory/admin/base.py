from typing import Any, cast

from django.contrib.auth.models import User
from django.db import models
from django.forms import Textarea
from django.http import HttpRequest
from simple_history.admin import SimpleHistoryAdmin

from inventory.admin.guard import GuardedAdmin
from inventory.models import publish_edits


def editor(request: HttpRequest) -> User:
    """The admin only lets signed-in users this far."""
    return cast(User, request.user)


class CuratedAdmin(GuardedAdmin, SimpleHistoryAdmin):  # type: ignore[misc]
    formfield_overrides = {models.TextField: {"widget": Textarea(attrs={"rows": 3, "cols": 70})}}

    def delete_queryset(self, request: HttpRequest, queryset: models.QuerySet[Any]) -> None:
        super().delete_queryset(request, queryset)
        publish_edits()


class DiscoveredAdmin(CuratedAdmin):
    """Admins cannot add these rows, and can delete one only after Slurm has stopped listing it."""

    actions: tuple[str, ...] = ()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Deleting a cluster asks the same of each row in it.
        direct = request.resolver_match and (request.resolver_match.url_name or "").startswith(
            f"inventory_{self.opts.model_name}_"
        )
        return bool(super().has_delete_permission(request, obj)) and not (
            direct and obj and self.is_in_slurm(obj)
        )

    def is_in_slurm(self, obj: Any) -> bool:
        return bool(obj.present)
