from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from inventory.current import cluster_of
from inventory.picture.counts import BUCKETS
from inventory.picture.node_filter import NodeFilter
from inventory.picture.parts import Picture
from inventory.slurm.errors import excerpt

NODES_PER_PAGE = 100
_MAX_SEARCH_LENGTH = 200


def _node_table(request: HttpRequest, picture: Picture, card: str = "") -> dict[str, Any]:
    query = request.GET
    chosen = NodeFilter(
        search=query.get("search", "")[:_MAX_SEARCH_LENGTH],
        card=card or query.get("card", ""),
        partition=query.get("partition", ""),
        bucket=query.get("bucket", "") if query.get("bucket") in BUCKETS else "",
        all=bool(query.get("all")),
    )
    page = Paginator(chosen.apply(picture), NODES_PER_PAGE).get_page(query.get("page"))
    return {"filter": chosen, "page": page, "buckets": BUCKETS}


@require_safe
def availability(request: HttpRequest) -> HttpResponse:
    picture = cluster_of(request).picture
    context = (
        {"picture": picture, "partitions": list(picture.partitions.values()), **_node_table(request, picture)}
        if picture
        else {}
    )
    return render(request, "inventory/availability.html", context)


@require_safe
def card(request: HttpRequest, slug: str) -> HttpResponse:
    picture = cluster_of(request).picture
    if not picture or slug not in picture.cards:
        raise Http404(f'This cluster has no card "{excerpt(slug)}".')
    view = picture.cards[slug]
    partitions = [picture.partitions[name] for name in view.partitions]
    context = {
        "view": view,
        "card": view.card,
        "partitions": partitions,
        **_node_table(request, picture, slug),
    }
    return render(request, "inventory/card.html", context)


@require_safe
def node(request: HttpRequest, name: str) -> HttpResponse:
    picture = cluster_of(request).picture
    if not picture or name not in picture.nodes:
        raise Http404(f'Slurm lists no node "{excerpt(name)}" in this cluster.')
    view = picture.nodes[name]
    context = {
        "node": view,
        "partitions": [picture.partitions[each] for each in view.reading.partitions],
        "running": picture.queue.running.get(name, ()),
        "queue": picture.queue,
    }
    return render(request, "inventory/node.html", context)
