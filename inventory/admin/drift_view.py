"""The "Needs attention" page, and the one-step answers to what it lists."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inventory.admin.base import editor
from inventory.admin.shown import FIELD, digest, hidden_input, refusal, sent
from inventory.clusters.viewer import EDIT_INVENTORY
from inventory.collecting.agent_reports import forget
from inventory.collecting.drift import Drift, UnidentifiedKind, find_drift
from inventory.models import Partition
from inventory.models.curated import exclusive_edit
from inventory.models.edits import card_by_slug, card_choices, save_all, set_on_all
from inventory.slurm import hostlist
from inventory.web.cluster_choice import cluster_of
from inventory.wording import plural

may_edit_inventory = permission_required(EDIT_INVENTORY, raise_exception=True)


_Rows = dict[str, tuple[Any, str]]
"""It maps each row that one form is about to a digest of what the page says of it."""


class _Stale(Exception):
    """Its arguments name the rows that are no longer as the page showed them."""


@may_edit_inventory
def drift(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            if outcome := _answer(request):
                messages.success(request, outcome)
            else:
                messages.error(
                    request,
                    "Nothing was changed, because you chose no answer or the question no longer applies.",
                )
            return redirect(request.get_full_path())
        except _Stale as stale:
            messages.error(request, refusal(stale.args))
    found = find_drift(cluster_of(request))
    context = {
        "title": "Needs attention",
        "drift": found,
        "cards": card_choices(),
        "new_hosts": hostlist.fold(node.name for node in found.new_nodes),
        "silent_hosts": hostlist.fold(node.name for node in found.silent_agents),
        "as_shown": {answer: _record(rows) for answer, rows in _questions(found).items()},
        "kinds": [_kind_form(request, kind) for kind in found.unidentified[:100]],
        "unticked": set(request.POST.getlist("shown")) - set(request.POST.getlist("public")),
    }
    return render(request, "admin/inventory/drift.html", admin.site.each_context(request) | context)


def _questions(found: Drift) -> dict[str, _Rows]:
    nodes = {"new": found.new_nodes, "vanished": found.vanished_nodes, "silent": found.silent_agents}
    return {
        **{answer: {node.name: (node, "") for node in listed} for answer, listed in nodes.items()},
        "counts": {
            str(each): (each, digest(each.expected_count, each.count)) for each in found.changed_counts
        },
        "partitions": {
            each.name: (each.name, digest(len(each.nodes), each.counts.total)) for each in found.unconfirmed
        },
    }


def _groups(*kinds: UnidentifiedKind) -> _Rows:
    return {str(each): (each, digest(kind.features, each.count)) for kind in kinds for each in kind.groups}


def _record(rows: _Rows) -> str:
    return hidden_input({name: state for name, (_, state) in rows.items()})


def _kind_form(request: HttpRequest, kind: UnidentifiedKind) -> tuple[UnidentifiedKind, str, str]:
    """Make the form with its record, and with the card that a refused answer chose."""
    rows = _groups(kind)
    answered = rows.keys() & (sent(request.POST) or {}).keys()
    return kind, _record(rows), request.POST.get("card", "") if answered else ""


def _as_shown(request: HttpRequest, rows: _Rows) -> list[Any]:
    """A row that has joined since is left alone; one that has changed or left stops the answer."""
    if (shown := sent(request.POST)) is None:
        return [row for row, _ in rows.values()]
    if changed := [name for name, state in shown.items() if name not in rows or rows[name][1] != state]:
        raise _Stale(*changed)
    return [rows[name][0] for name in shown]


@exclusive_edit()
def _answer(request: HttpRequest) -> str:
    user, form, cluster = editor(request), request.POST, cluster_of(request)
    found, answer = find_drift(cluster), form.get("answer", "")
    named = (form.get("gres_type"), form.get("hosts"))
    kinds = (each for each in found.unidentified if FIELD in form or (each.gres_type, each.hosts) == named)
    rows = _as_shown(request, _groups(*kinds) if answer == "card" else _questions(found).get(answer, {}))
    match answer:
        case "card" if rows and (card := card_by_slug(form.get("card", ""))):
            set_on_all(rows, user, "Card settled", card=card)
            hosts = hostlist.fold(group.node.name for group in rows)
            return f"You set {plural(sum(group.count for group in rows), 'GPU')} on {hosts} to {card}."
        case "partitions":
            shown = Partition.objects.filter(cluster=cluster.id, name__in={*rows} & {*form.getlist("shown")})
            public = form.getlist("public")
            opened = set_on_all(shown.filter(name__in=public), user, "Confirmed", access="public")
            closed = set_on_all(shown.exclude(name__in=public), user, "Confirmed", access="restricted")
            return f"You marked {plural(opened, 'partition')} as public and {closed} as restricted."
        case "new":
            return f"You accepted {plural(set_on_all(rows, user, 'Accepted', expected=True), 'new node')}."
        case "vanished":
            return f"You retired {plural(set_on_all(rows, user, 'Retired', expected=False), 'node')}."
        case "silent":
            forget(cluster, [node.pk for node in rows])
            return f"The portal has deleted the measurements of {plural(len(rows), 'node')}."
        case "counts":
            for group in rows:
                group.expected_count = group.count
            save_all(rows, ["expected_count"], user, "Count accepted")
            return f"You accepted Slurm's count for {plural(len(rows), 'GPU group')}."
    return ""
