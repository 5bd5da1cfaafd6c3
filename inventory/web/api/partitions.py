from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.utils.decorators import method_decorator
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import models
from inventory.models.curated import exclusive_edit
from inventory.models.edits import set_on_all
from inventory.state.cluster import PartitionState
from inventory.state.curated import SiteRule
from inventory.web.api.base import (
    AdminsWrite,
    ClusterView,
    PageJson,
    PageQuery,
    checked,
    freshness,
    refuse_unknown_fields,
    reply_of,
)
from inventory.web.api.counts import CountsJson
from inventory.web.conditional import conditional_data

MAX_RULES = 100
_RULE_RIGHTS = ["inventory.add_partitionrule", "inventory.delete_partitionrule"]


class PartitionJson(msgspec.Struct, kw_only=True):
    name: str
    state: str
    public: bool
    access: str
    audience: str
    note: str
    max_minutes: int | None
    max_nodes: int | None
    whole_node: bool
    qos: str
    cards: list[str]
    totals: CountsJson
    rules: list[SiteRule]


PartitionReply = reply_of(PartitionJson)


class PartitionPage(PageJson, kw_only=True):
    results: list[PartitionJson]


class PartitionQuery(PageQuery):
    public = serializers.BooleanField(default=None, allow_null=True)
    card = serializers.CharField(default="", allow_blank=True, max_length=250, help_text="A card's slug.")


class RuleEdit(serializers.ModelSerializer[models.PartitionRule]):
    card = serializers.SlugRelatedField(
        slug_field="slug", queryset=models.Card.objects, required=False, allow_null=True
    )

    class Meta:
        model = models.PartitionRule
        exclude = ("id", "partition")

    def to_internal_value(self, data: Any) -> Any:
        refuse_unknown_fields(data, list(self.fields))
        return super().to_internal_value(data)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        try:
            models.PartitionRule(**attrs).validate_constraints()
        except ValidationError as error:
            raise serializers.ValidationError(error.messages) from error
        return attrs


class PartitionEdit(serializers.ModelSerializer[models.Partition]):
    rules = serializers.ListField(
        child=RuleEdit(),
        required=False,
        max_length=MAX_RULES,
        help_text="These replace all of the partition's rules.",
    )

    class Meta:
        model = models.Partition
        fields = ("access", "audience", "note", "rules")

    @exclusive_edit()
    def update(self, instance: models.Partition, validated_data: dict[str, Any]) -> models.Partition:
        rules = validated_data.pop("rules", None)
        if validated_data:
            set_on_all([instance], None, "", **validated_data)
        if rules is not None:
            _replace_rules(instance, [models.PartitionRule(partition=instance, **each) for each in rules])
        return instance


def _replace_rules(partition: models.Partition, rules: list[models.PartitionRule]) -> None:
    """A rule for the same card and QOS keeps its row, and so its history."""
    # Rules are in the order of their rows, so this is read only once: after one new rule, all are new.
    stored = iter(partition.rules.all())
    for rule in rules:
        old = next((each for each in stored if (each.card_id, each.qos) == (rule.card_id, rule.qos)), None)
        if old:
            rule.pk = old.pk
        if not old or old.facts() != rule.facts():
            rule.save()
    for dropped in partition.rules.exclude(pk__in=[rule.pk for rule in rules]):
        dropped.delete()


def _fields(partition: PartitionState) -> dict[str, Any]:
    reading, policy, access = partition.reading, partition.policy, models.Partition.Access
    return {
        "name": partition.name,
        "state": reading.state,
        "public": partition.public,
        "access": {None: access.UNCONFIRMED, True: access.PUBLIC, False: access.RESTRICTED}[
            policy.public
        ].value,
        "audience": partition.audience,
        "note": policy.note,
        "max_minutes": reading.max_minutes,
        "max_nodes": reading.max_nodes,
        "whole_node": reading.whole_node,
        "qos": reading.qos,
        "cards": [card.slug for card in partition.cards],
        "totals": CountsJson(**partition.counts._asdict()),
        "rules": policy.rules,
    }


@method_decorator(conditional_data, "get")
class PartitionList(ClusterView):
    @extend_schema(operation_id="partitions_list", parameters=[PartitionQuery], responses=PartitionPage)
    def get(self, request: Request) -> Response:
        query = checked(PartitionQuery(data=request.query_params)).validated_data
        partitions = [
            partition
            for partition in (self.cluster.listed.partitions.values() if self.cluster.listed else ())
            if query["public"] in (None, partition.public)
            and query["card"] in ("", *(card.slug for card in partition.cards))
        ]
        return Response(
            PartitionPage(**self.page(partitions, query, lambda each: PartitionJson(**_fields(each))))
        )


class PartitionDetail(ClusterView):
    permission_classes = (AdminsWrite,)
    model_name = "partition"

    @extend_schema(responses=PartitionReply)
    def get(self, request: Request, name: str) -> Response:
        partition = self.find("partition", name, lambda state: state.partitions)
        return Response(PartitionReply(**freshness(self.cluster), **_fields(partition)))

    @extend_schema(request=PartitionEdit, responses=PartitionReply)
    def patch(self, request: Request, name: str) -> Response:
        """Say who may use a partition, and how the site wants GPUs asked for there."""
        self.find("partition", name, lambda state: state.partitions)
        partition = models.Partition.objects.get(cluster=self.cluster.id, name=name)
        edit = checked(PartitionEdit(partition, data=request.data, partial=True))
        if "rules" in edit.validated_data and not request.user.has_perms(_RULE_RIGHTS):
            raise PermissionDenied(AdminsWrite.message)
        edit.save()
        self.reload()
        return self.get(request, name)
