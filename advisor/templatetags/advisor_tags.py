import re
from urllib.parse import quote

from django import template
from django.utils.html import escape
from django.utils.safestring import mark_safe

from advisor.engine.advice import Option
from advisor.engine.known_issues import KnownIssue
from advisor.engine.need import Need
from advisor.models import Notice
from advisor.models.site_notes import site_notes
from advisor.outputs.modes import mode_of, snippet
from advisor.outputs.shell import srun_line
from advisor.web import sentences
from advisor.workloads.vram import Estimate
from advisor.workloads.work import Work
from inventory.clusters.now import ClusterNow
from inventory.state.cluster import CardState

register = template.Library()
_PARTS = {"kv_cache": "KV cache", "overhead": "CUDA and other overhead"}


@register.filter
def srun(option: Option, need: Need) -> str:
    return srun_line(option.args, need.x11)


register.filter(snippet)
register.filter(mode_of)
register.filter(sentences.name_of)
register.filter(sentences.verdict_on)
register.filter(sentences.why_it_fits)
register.filter(sentences.why_it_waits)
register.filter(sentences.bare_time)
register.filter(sentences.memory_needed)
register.filter(sentences.place_in_queue)
register.filter(sentences.sooner_title)
register.filter(sentences.sooner_offer)
register.simple_tag(sentences.new_size)
register.simple_tag(sentences.new_notes)


@register.filter
def with_code(text: str) -> str:
    """Escape the text, and show what is between backticks as code."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def as_download(text: str) -> str:
    return f"data:text/x-shellscript;charset=utf-8,{quote(text)}"


@register.filter
def parts(estimate: Estimate) -> list[tuple[str, float]]:
    return [(_PARTS.get(name, name), size) for name, size in estimate.breakdown.items() if size >= 0.05]


@register.filter
def notices(cluster: ClusterNow) -> list[Notice]:
    return site_notes(cluster).current_notices()


@register.filter
def issues_on(cluster: ClusterNow, view: CardState) -> list[KnownIssue]:
    """The issues that single out this card or some of its nodes."""
    return [
        issue
        for issue in site_notes(cluster).issues
        if issue.on_card(view.card)
        and (any(node.name in issue.nodes for node in view.nodes) if issue.nodes else issue.cards)
    ]


@register.simple_tag
def plain_work(mode: str = "batch") -> Work:
    return Work(mode=mode)
