"""Markdown to HTML. Live blocks go in afterwards, so text from the cluster is never read as Markdown."""

import re

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from docs_app.live_blocks import BLOCKS
from inventory.current import ClusterNow

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_PLACEHOLDER = re.compile(r"<p>\{\{ (\w+) \}\}</p>")
_NOTHING_TO_SHOW = '<p class="banner">This appears once the portal knows the cluster\'s cards.</p>'


def render_page(markdown: str, cluster: ClusterNow) -> SafeString:
    def fill(placeholder: re.Match[str]) -> str:
        block = BLOCKS[placeholder[1]](cluster.picture) if cluster.picture else None
        return render_to_string(block[0], {**block[1], "cluster": cluster}) if block else _NOTHING_TO_SHOW

    return mark_safe(_PLACEHOLDER.sub(fill, _MARKDOWN.render(markdown)))
