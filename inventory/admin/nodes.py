from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.db.models import QuerySet
from django.http import HttpRequest

from inventory.admin.base import DiscoveredAdmin, editor
from inventory.models import Card, GpuGroup, Node
from inventory.models.edits import card_by_slug, card_choices, set_on_all
from inventory.wording import gb, plural


class CardField(forms.TypedChoiceField):
    """A card of the inventory or the catalog, by its slug."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            choices=lambda: [("", "---------"), *card_choices().items()], required=False, **options
        )

    def prepare_value(self, value: Any) -> Any:
        return value.slug if isinstance(value, Card) else value


class GpuGroupForm(forms.ModelForm[GpuGroup]):
    card = CardField(
        coerce=card_by_slug, empty_value=None, help_text="Leave this empty to use the detected card."
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["card"] = self.instance.card and self.instance.card.slug


class GpuGroupInline(admin.TabularInline[GpuGroup, Node]):
    model = GpuGroup
    form = GpuGroupForm
    fields = ("gres_type", "count", "detected_card", "measured_mib", "card", "expected_count")
    readonly_fields = ("gres_type", "count", "detected_card", "measured_mib")
    can_delete = False
    max_num = 0


@admin.register(Node)
class NodeAdmin(DiscoveredAdmin):
    list_display = ("name", "cluster", "gpus", "cpus", "system_ram", "partitions", "present", "description")
    list_filter = ("cluster", "present", "gpu_groups__gres_type")
    search_fields = ("name", "description", "features", "partitions")
    _OBSERVED = ("name", "cluster", "present", "cpus", "system_ram", "features", "partitions")
    fields = (*_OBSERVED, "description", "driver", "measured_driver", "expected")
    readonly_fields = (*_OBSERVED, "measured_driver")
    history_list_display = ("description",)
    inlines = (GpuGroupInline,)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Node]:
        nodes: QuerySet[Node] = super().get_queryset(request)
        return nodes.select_related("cluster").prefetch_related(
            "gpu_groups__card", "gpu_groups__detected_card"
        )

    @admin.display(description="GPUs")
    def gpus(self, node: Node) -> str:
        groups = (group for group in node.gpu_groups.all() if group.count)
        return ", ".join(f"{group.count} x {group.effective_card or 'unidentified'}" for group in groups)

    @admin.display(description="driver, as the agent reports it")
    def measured_driver(self, node: Node) -> str:
        return node.measurement.driver if hasattr(node, "measurement") else "no agent has reported"

    @admin.display(description="system RAM", ordering="memory_mib")
    def system_ram(self, node: Node) -> str:
        return gb(node.memory_mib)


class IdentifiedFilter(admin.SimpleListFilter):
    title = "identification"
    parameter_name = "identified"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("no", "Unidentified"),
            ("catalog", "By the catalog"),
            ("agent", "By the agent"),
            ("admin", "By an admin"),
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[GpuGroup]) -> QuerySet[GpuGroup]:
        if self.value() == "agent":
            return queryset.filter(card=None, measured_mib__isnull=False)
        if self.value() in ("no", "catalog"):
            return queryset.filter(card=None, measured_mib=None, detected_card__isnull=self.value() == "no")
        return queryset.exclude(card=None) if self.value() == "admin" else queryset


class CardActionForm(ActionForm):
    card = CardField()


@admin.register(GpuGroup)
class GpuGroupAdmin(DiscoveredAdmin):
    list_display = ("node", "gres_type", "count", "detected_card", "measured_mib", "card", "features")
    list_filter = (IdentifiedFilter, "node__cluster", "gres_type", "card")
    list_select_related = ("node", "card", "detected_card")
    ordering = ("node__name", "gres_type")
    search_fields = ("node__name", "gres_type", "node__features")
    readonly_fields = ("node", "gres_type", "count", "detected_card", "measured_mib")
    fields = (*readonly_fields, "card", "expected_count")
    history_list_display = ("card", "expected_count")
    form = GpuGroupForm
    action_form = CardActionForm
    actions = ("set_card",)

    def is_in_slurm(self, obj: GpuGroup) -> bool:
        return obj.node.present and obj.count > 0

    def features(self, group: GpuGroup) -> str:
        return group.node.features

    @admin.action(description="Set the card of the selected GPU groups", permissions=["change"])
    def set_card(self, request: HttpRequest, queryset: QuerySet[GpuGroup]) -> None:
        if card := card_by_slug(request.POST.get("card", "")):
            changed = set_on_all(queryset, editor(request), "Card set", card=card)
            self.message_user(request, f"You set {plural(changed, 'GPU group')} to {card}.")
        else:
            self.message_user(
                request, "Choose a card in the menu beside the action, then press Go again.", messages.ERROR
            )
