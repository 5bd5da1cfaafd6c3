from typing import Any

import msgspec
from django.db import transaction
from django.utils.decorators import method_decorator
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import models
from inventory.models.curated import MAX_TEXT_LENGTH
from inventory.models.edits import card_by_slug, set_on_all
from inventory.models.node import validate_driver
from inventory.slurm.errors import excerpt
from inventory.state.buckets import BUCKETS
from inventory.state.cluster import NodeState
from inventory.state.node_filter import NodeFilter
from inventory.web.api.base import AdminsWrite, ClusterView, PageJson, PageQuery, checked, freshness, reply_of
from inventory.web.api.counts import CountsJson
from inventory.web.conditional import conditional_data


class GpuGroupJson(CountsJson, kw_only=True):
    gres: str
    card: str
    why_not_free: str | None


class NodeJson(msgspec.Struct, kw_only=True):
    name: str
    state: str
    reason: str
    description: str
    driver: str | None
    cpus: int
    cpus_allocated: int
    cpu_load: float | None
    memory_mib: int
    free_memory_mib: int | None
    os_free_memory_mib: int | None
    features: list[str]
    partitions: list[str]
    totals: CountsJson
    gpus: list[GpuGroupJson]


NodeReply = reply_of(NodeJson)


class NodePage(PageJson, kw_only=True):
    results: list[NodeJson]


class NodeQuery(PageQuery):
    search = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=200,
        help_text="Words to look for in a node's name, features, state or cards.",
    )
    card = serializers.CharField(default="", allow_blank=True, max_length=250, help_text="A card's slug.")
    partition = serializers.CharField(default="", allow_blank=True, max_length=200)
    bucket = serializers.ChoiceField(
        BUCKETS, default="", allow_blank=True, help_text="List only the nodes that have a GPU in this bucket."
    )
    state = serializers.CharField(
        default="", allow_blank=True, max_length=40, help_text="A Slurm state or flag, such as drain."
    )
    all = serializers.BooleanField(default=False, help_text="Also list the nodes without GPUs.")

    def node_filter(self) -> NodeFilter:
        return NodeFilter(
            **{name: value for name, value in self.validated_data.items() if not name.startswith("page")}
        )


class NodeEdit(serializers.Serializer[Any]):
    description = serializers.CharField(required=False, allow_blank=True, max_length=MAX_TEXT_LENGTH)
    driver = serializers.CharField(required=False, allow_blank=True, validators=[validate_driver])
    cards = serializers.DictField(
        child=serializers.SlugField(allow_null=True, max_length=100),
        required=False,
        help_text='Maps each GRES type ("" if untyped) to the slug of a card. '
        "Send null to use the detected card again.",
    )


def _fields(node: NodeState) -> dict[str, Any]:
    reading = node.reading
    return {
        "name": node.name,
        "state": node.state,
        "reason": reading.reason,
        "description": node.description,
        "driver": node.driver or None,
        "cpus": reading.cpus,
        "cpus_allocated": reading.cpus_allocated,
        "cpu_load": reading.cpu_load,
        "memory_mib": reading.memory_mib,
        "free_memory_mib": node.free_mib,
        "os_free_memory_mib": reading.os_free_mib,
        "features": reading.features,
        "partitions": reading.partitions,
        "totals": CountsJson(**node.counts._asdict()),
        "gpus": [
            GpuGroupJson(
                **each.counts._asdict(),
                gres=each.gres_type,
                card=each.card.slug,
                why_not_free=each.why_not_free or None,
            )
            for each in node.groups
        ],
    }


@method_decorator(conditional_data, "get")
class NodeList(ClusterView):
    @extend_schema(operation_id="nodes_list", parameters=[NodeQuery], responses=NodePage)
    def get(self, request: Request) -> Response:
        """The nodes with GPUs."""
        query = checked(NodeQuery(data=request.query_params))
        nodes = query.node_filter().apply(self.cluster.listed) if self.cluster.listed else []
        return Response(
            NodePage(**self.page(nodes, query.validated_data, lambda node: NodeJson(**_fields(node))))
        )


class NodeDetail(ClusterView):
    permission_classes = (AdminsWrite,)
    model_name = "node"

    @extend_schema(responses=NodeReply)
    def get(self, request: Request, name: str) -> Response:
        node = self.find("node", name, lambda state: state.nodes)
        return Response(NodeReply(**freshness(self.cluster), **_fields(node)))

    @extend_schema(request=NodeEdit, responses=NodeReply)
    def patch(self, request: Request, name: str) -> Response:
        """Describe a node, or say which cards it has."""
        self.find("node", name, lambda state: state.nodes)
        edit = checked(NodeEdit(data=request.data)).validated_data
        if edit.get("cards") and not request.user.has_perm("inventory.change_gpugroup"):
            raise PermissionDenied(AdminsWrite.message)
        node = models.Node.objects.get(cluster=self.cluster.id, name=name)
        with transaction.atomic():
            if texts := {name: text for name, text in edit.items() if name != "cards"}:
                set_on_all([node], None, "", **texts)
            for gres_type, slug in edit.get("cards", {}).items():
                _set_card(node, gres_type, slug)
        self.reload()
        return self.get(request, name)


def _set_card(node: models.Node, gres_type: str, slug: str | None) -> None:
    group = next((each for each in node.gpu_groups.all() if each.gres_type == gres_type), None)
    if group is None:
        raise serializers.ValidationError({"cards": [f'{node} has no GRES type "{excerpt(gres_type)}".']})
    group.card = card_by_slug(slug) if slug else None
    if slug and group.card is None:
        raise serializers.ValidationError({"cards": [f'There is no card "{slug}".']})
    group.save(update_fields=["card"])
