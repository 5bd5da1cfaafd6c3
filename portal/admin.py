from typing import Any

from axes.admin import AccessAttemptAdmin, AccessFailureLogAdmin, AccessLogAdmin
from django.apps import apps
from django.contrib import admin, messages
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html

from inventory.admin.guard import GuardedAdmin
from inventory.wording import plural
from portal.models import ApiToken

admin.site.site_header = admin.site.site_title = "gpu-portal admin"
admin.site.index_title = "Inventory and access"
admin.site.enable_nav_sidebar = False  # the lists need the width
admin.site.index_template = "admin/portal_index.html"
apps.get_app_config("axes").verbose_name = "Failed sign-ins"

for model, theirs in list(admin.site._registry.items()):
    if isinstance(
        theirs, UserAdmin | GroupAdmin | AccessAttemptAdmin | AccessFailureLogAdmin | AccessLogAdmin
    ):
        admin.site.unregister(model)
        admin.site.register(model, type(type(theirs).__name__, (GuardedAdmin, type(theirs)), {}))


@admin.register(ApiToken)
class ApiTokenAdmin(GuardedAdmin):
    list_display = ("name", "user", "scope", "hint", "expires_at", "last_used_at", "revoked_at")
    ticking_columns = ("last_used_at",)
    search_fields = ("name", "user__username", "hint")
    actions = ("revoke",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiToken]:
        tokens = super().get_queryset(request)
        return tokens if request.user.is_superuser else tokens.filter(user_id=request.user.pk or 0)

    def get_fields(self, request: HttpRequest, obj: ApiToken | None = None) -> tuple[str, ...]:
        # A token for someone else would hand over that person's rights.
        return (
            ("name",)
            if obj
            else ("name", "scope", "expires_at", *(["user"] if request.user.is_superuser else []))
        )

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"user": request.user.pk}

    def save_model(self, request: HttpRequest, obj: ApiToken, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=["name"])
            return
        obj.user_id = obj.user_id or request.user.pk or 0
        messages.warning(
            request, format_html("Copy the token now; it is not shown again: <code>{}</code>", obj.issue())
        )

    @admin.action(description="Revoke the selected tokens", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiToken]) -> None:
        revoked = queryset.filter(revoked_at=None).update(revoked_at=timezone.now())
        self.message_user(request, f"You revoked {plural(revoked, 'token')}.")
