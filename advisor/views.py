import re
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from advisor.engine.advise import advise, caveats
from advisor.engine.need import Need
from advisor.job_lookup import look_up
from advisor.need_input import NeedInput, need_as_input
from inventory.current import ClusterNow, cluster_of

_FOLDED_FIELDS = ("nodes", "min_compute_capability", "partitions", "account", "qos")


def advisor_link(cluster: ClusterNow, need: Need, mode: str = "") -> str:
    query = {**need_as_input(need), "mode": mode, "cluster": "" if cluster.is_default else cluster.name}
    given = {
        name: f"{value:g}" if isinstance(value, float) else value for name, value in query.items() if value
    }
    return f"{reverse('advisor')}?{urlencode(given, doseq=True)}"


@require_safe
def advisor(request: HttpRequest) -> HttpResponse:
    cluster = cluster_of(request)
    picture = cluster.picture
    form = NeedInput(data=request.GET, context={"picture": picture})
    context: dict[str, Any] = {
        "typed": request.GET,
        "batch": request.GET.get("mode") == "batch",
        "unfolded": any(request.GET.get(name) for name in _FOLDED_FIELDS),
        "chosen_partitions": request.GET.getlist("partitions"),
        "gpu_partitions": [each for each in picture.partitions.values() if each.cards] if picture else [],
    }
    if not form.is_valid():
        context["errors"] = {
            name: (form.fields[name].label, _first(errors)) for name, errors in form.errors.items()
        }
    elif picture:
        advice = advise(picture, form.need(), cluster.now_if_fresh)
        lead, *others = advice.options or [None]
        sooner = (
            next((each for each in others if each and each.start.now), None)
            if lead and not lead.start.now
            else None
        )
        context |= {
            "advice": advice,
            "need": advice.need,
            "lead": lead,
            "sooner": sooner,
            "others": [each for each in others if each is not sooner],
            "nearest_link": advice.nearest
            and advisor_link(cluster, advice.nearest.need, request.GET.get("mode", "")),
            "caveats": caveats(picture),
            "time_in_minutes": re.fullmatch(r"\s*\d+(:\d+)?\s*", request.GET.get("time", "")),
        }
    return render(request, "advisor/advisor.html", context)


def _first(errors: Any) -> str:
    return str(errors[0]) if isinstance(errors, list) else _first(next(iter(errors.values())))


@require_safe
@never_cache
def job(request: HttpRequest) -> HttpResponse:
    cluster, job_id = cluster_of(request), request.GET.get("id", "").strip()
    context: dict[str, Any] = {"job_id": job_id}
    if job_id:
        try:
            report = look_up(cluster, job_id, request.user)
        except Http404 as error:
            context["problem"] = str(error)
        else:
            need = report.explanation.need
            context |= {"report": report, "need": need, "advice_link": need and advisor_link(cluster, need)}
    return render(request, "advisor/job.html", context)
