"""What the API's views share."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from django.utils.functional import cached_property
from rest_framework import permissions, serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from inventory.clusters.now import ClusterNow, all_clusters, choose
from inventory.slurm.errors import excerpt
from inventory.spelling import did_you_mean, guesses
from inventory.state.cluster import ClusterState
from inventory.web.cluster_choice import clusters_of

Item = TypeVar("Item")
Checked = TypeVar("Checked", bound=serializers.Serializer[Any])
_ALWAYS_ALLOWED = ("cluster", "format")
_MAX_UNKNOWN_NAMED = 5


class Reply(msgspec.Struct, kw_only=True):
    cluster: str
    demo: bool
    collected_at: datetime | None
    age_seconds: int | None
    stale: bool


class PageJson(Reply, kw_only=True):
    count: int
    next: str | None
    previous: str | None


class PageQuery(serializers.Serializer[Any]):
    page = serializers.IntegerField(min_value=1, default=1)
    page_size = serializers.IntegerField(min_value=1, max_value=5000, default=100)


def reply_of(item: type[msgspec.Struct]) -> type[msgspec.Struct]:
    """One item of a list as a reply of its own. A struct cannot inherit fields from two bases."""
    fields = [(field.name, field.type) for field in msgspec.structs.fields(Reply)]
    return msgspec.defstruct(
        f"{item.__name__.removesuffix('Json')}Reply", fields, bases=(item,), kw_only=True
    )


def freshness(cluster: ClusterNow) -> dict[str, Any]:
    """The fields of a Reply."""
    return {
        "cluster": cluster.name,
        "demo": cluster.is_demo,
        "collected_at": cluster.collected_at,
        "age_seconds": None if cluster.age_seconds is None else round(cluster.age_seconds),
        "stale": cluster.stale,
    }


def checked(serializer: Checked) -> Checked:
    refuse_unknown_fields(
        serializer.initial_data, [*serializer._declared_fields, *serializer.fields, *_ALWAYS_ALLOWED]
    )
    serializer.is_valid(raise_exception=True)
    return serializer


def refuse_unknown_fields(data: object, known: Sequence[str]) -> None:
    """A misspelt need would otherwise get wrong advice, and a misspelt edit would seem to succeed."""
    if problems := unknown_fields(data, known):
        raise serializers.ValidationError(problems)


def unknown_fields(data: object, known: Sequence[str]) -> dict[str, list[str]]:
    names = data if isinstance(data, Mapping) else ()
    unknown = [name for name in names if name.removesuffix("[]") not in known][:_MAX_UNKNOWN_NAMED]
    return {
        excerpt(name, 60): [f"There is no such field.{did_you_mean(guesses(name, known))}"]
        for name in unknown
    }


class AdminsWrite(permissions.BasePermission):
    """Anyone reads. Writing takes the rights that the same edit takes in the admin."""

    message = "To make this change, send the token of an admin who has permission for it."

    def has_permission(self, request: Request, view: APIView) -> bool:
        action = {"POST": "add", "PATCH": "change", "PUT": "change", "DELETE": "delete"}.get(
            request.method or ""
        )
        model = getattr(view, "model_name", "")
        return action is None or (
            request.user.is_staff and request.user.has_perm(f"inventory.{action}_{model}")
        )


class ClusterView(APIView):
    @cached_property
    def cluster(self) -> ClusterNow:
        name = self.request.query_params.get("cluster")
        if not name and self.request.method == "POST" and isinstance(self.request.data, Mapping):
            name = str(self.request.data.get("cluster") or "")
        return choose(clusters_of(self.request._request), name)

    def reload(self) -> None:
        """Call this after a write, so that the reply shows it."""
        self.cluster = choose(all_clusters(), self.cluster.name)

    def find(self, what: str, name: str, among: Callable[[ClusterState], Mapping[str, Item]]) -> Item:
        found = among(self.cluster.listed).get(name) if self.cluster.listed else None
        if found is None:
            raise NotFound(f'There is no {what} "{excerpt(name)}".')
        return found

    def page(
        self, items: Sequence[Item], query: dict[str, Any], describe: Callable[[Item], object]
    ) -> dict[str, Any]:
        """The fields of a Page, with `results`."""
        number, size = query["page"], query["page_size"]
        if number > 1 and (number - 1) * size >= len(items):
            raise NotFound(f"There is no page {number}.")
        address = self.request.build_absolute_uri()
        return {
            **freshness(self.cluster),
            "count": len(items),
            "next": replace_query_param(address, "page", number + 1) if number * size < len(items) else None,
            "previous": replace_query_param(address, "page", number - 1) if number > 1 else None,
            "results": [describe(item) for item in items[(number - 1) * size : number * size]],
        }
