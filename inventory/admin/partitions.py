from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from simple_history.template_utils import HistoricalRecordContextHelper

from inventory.admin.base import DiscoveredAdmin, editor
from inventory.clusters.now import all_clusters
from inventory.models import Partition, PartitionRule
from inventory.models.edits import set_on_all
from inventory.state.access import slurm_restriction
from inventory.wording import duration, plural

_RULE_CHANGES_SHOWN = 200


def _rule_changes(partition: Partition) -> list[tuple[Any, Any]]:
    """Each record with what it changed, or with all that an added or deleted rule says."""
    records = PartitionRule.history.filter(partition=partition.pk).select_related("card", "history_user")
    found = []
    for record in records[:_RULE_CHANGES_SHOWN]:
        blank = records.model(id=record.id, partition_id=partition.pk)
        before = (record.history_type == "~" and record.prev_record) or blank
        delta = record.diff_against(before, foreign_keys_are_objs=True)
        helper = HistoricalRecordContextHelper(PartitionRule, record, max_displayed_delta_change_chars=500)
        found.append((record, helper.context_for_delta_changes(delta)))
    return found


class RuleInline(admin.StackedInline[PartitionRule, Partition]):
    model = PartitionRule
    extra = 0
    fields = (
        "card",
        ("account", "needs_account"),
        "qos",
        ("gpu_option", "select_by"),
        "extra_gres",
        "extra_options",
        "multi_gpu_options",
        ("cpus_per_gpu", "max_cpus_per_gpu"),
        ("mem_gb_per_gpu", "max_mem_gb_per_gpu"),
        ("min_gpus", "max_gpus"),
        ("min_minutes", "max_minutes"),
        "max_nodes",
        ("whole_node", "fixed_memory"),
    )


@admin.register(Partition)
class PartitionAdmin(DiscoveredAdmin):
    list_display = ("name", "cluster", "slurm_says", "access", "audience", "present")
    list_filter = ("cluster", "access", "present")
    search_fields = ("name", "audience", "note")
    readonly_fields = ("name", "cluster", "slurm_says")
    fields = (*readonly_fields, "access", "audience", "note")
    history_list_display = ("access", "audience")
    inlines = (RuleInline,)
    actions = ("mark_public", "mark_restricted")
    object_history_template = "admin/inventory/partition/history.html"

    def render_history_view(self, request: HttpRequest, template: str, context: Any, **options: Any) -> Any:
        context["rule_changes"] = _rule_changes(context["object"])
        return super().render_history_view(request, template, context, **options)

    @admin.display(description="settings in Slurm")
    def slurm_says(self, partition: Partition) -> str:
        state = next((each.state for each in all_clusters() if each.id == partition.cluster_id), None)
        view = state.partitions.get(partition.name) if state else None
        if view is None:
            return "not in Slurm"
        reading = view.reading
        time_limit = f"up to {duration(reading.max_minutes)}" if reading.max_minutes else "no time limit"
        gpus = plural(view.counts.total, "GPU")
        return f"{reading.state.lower()}, {gpus}, {time_limit}, for {slurm_restriction(reading) or 'anyone'}"

    @admin.action(description="Mark as public", permissions=["change"])
    def mark_public(self, request: HttpRequest, queryset: QuerySet[Partition]) -> None:
        self._mark(request, queryset, Partition.Access.PUBLIC)

    @admin.action(description="Mark as restricted", permissions=["change"])
    def mark_restricted(self, request: HttpRequest, queryset: QuerySet[Partition]) -> None:
        self._mark(request, queryset, Partition.Access.RESTRICTED)

    def _mark(self, request: HttpRequest, queryset: QuerySet[Partition], access: str) -> None:
        changed = set_on_all(queryset, editor(request), "Access set", access=access)
        self.message_user(request, f"You marked {plural(changed, 'partition')} as {access}.")
