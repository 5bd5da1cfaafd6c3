"""Markdown to HTML. Raw HTML stays text, and live blocks are never read as Markdown."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import slugify
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from docs_app.live.blocks import BLOCKS
from inventory.clusters.now import ClusterNow, per_revision
from inventory.state.listed import WITHHELD
from inventory.web.cluster_choice import cluster_of

_PLACEHOLDER = re.compile(r"<p>\{\{ *(\w+) *\}\}</p>")
_NOT_READ = '<p class="banner">This part appears once the portal has read Slurm.</p>'
_NOTHING = '<p class="banner">No partition that is open to everyone has a card for this example.</p>'


@per_revision
def _rendered_blocks(cluster: ClusterNow) -> dict[str, str]:
    return {}


def render_block(name: str, cluster: ClusterNow) -> SafeString:
    if cluster.withheld:
        return format_html('<p class="banner">{}</p>', WITHHELD)
    # One copy serves every reader, so a block lists only what a visitor may see.
    rendered = _rendered_blocks(cluster)
    if name not in rendered:
        block = BLOCKS[name](cluster, cluster.state) if cluster.state else None
        empty = _NOTHING if cluster.state else _NOT_READ
        rendered[name] = render_to_string(block[0], {**block[1], "cluster": cluster}) if block else empty
    return mark_safe(rendered[name])


def _fence(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: dict[str, str]) -> str:
    text = (
        tokens[index]
        .content.replace("{{ api }}", f"{env['address']}api/v1/")
        .replace("{{ query }}", env["query"])
    )
    return render_to_string("command.html", {"text": text.replace("{{ portal }}", env["address"])})


def _heading(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: dict[str, str]) -> str:
    """`## Title {#name}` fixes the anchor that others link to."""
    words = (tokens[index + 1].children or [Token("text", "", 0)])[-1]
    words.content, _, anchor = words.content.partition(" {#")
    if name := slugify(anchor or tokens[index + 1].content):
        tokens[index].attrSet("id", name)
    return str(renderer.renderToken(tokens, index, options, env))


def _link(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: dict[str, str]) -> str:
    """A link that starts with / means a page of the portal, under its sub-path and for this cluster."""
    if local := re.fullmatch(r"/(?!/)([^?#]*)(?:\?([^#]*))?(#.*)?", str(tokens[index].attrGet("href"))):
        query = "&".join(filter(None, [local[2], env["query"].removeprefix("?")]))
        tokens[index].attrSet(
            "href", f"{reverse('availability')}{local[1]}{'?' if query else ''}{query}{local[3] or ''}"
        )
    return str(renderer.renderToken(tokens, index, options, env))


def _label_cells(state: StateCore) -> None:
    """A phone shows a row as a list, so each cell after the first carries its column's heading."""
    headings: list[str] = []
    column = 0
    for token, content in pairwise(state.tokens):
        if token.type == "table_open":
            token.attrSet("class", "stacked")
            headings = []
        elif token.type == "tr_open":
            column = 0
        elif token.type == "th_open":
            headings.append("".join(each.content for each in content.children or ()))
        elif token.type == "td_open":
            if column and headings[column]:
                token.attrSet("data-label", headings[column])
            column += 1


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARKDOWN.core.ruler.push("label_cells", _label_cells)
for _name, _rule in (("fence", _fence), ("heading_open", _heading), ("link_open", _link)):
    _MARKDOWN.add_render_rule(_name, _rule)


def render_page(markdown: str, request: HttpRequest) -> SafeString:
    cluster = cluster_of(request)
    env = {"address": request.build_absolute_uri(reverse("availability")), "query": cluster.query}

    def fill(placeholder: re.Match[str]) -> str:
        return render_block(placeholder[1], cluster) if placeholder[1] in BLOCKS else placeholder[0]

    return mark_safe(_PLACEHOLDER.sub(fill, _MARKDOWN.render(markdown, env)))
