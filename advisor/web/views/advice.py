import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from advisor.engine.advice import Option
from advisor.jobs.users import slurm_user
from advisor.models.hub_answers import hub_name
from advisor.models.site_notes import site_notes
from advisor.outputs.modes import MODES
from advisor.scheduler.accounts import accounts_of
from advisor.scheduler.limits import users_gpu_limits
from advisor.web import sentences
from advisor.web.input.batch import BatchInput
from advisor.web.input.choice import Choice, choose
from advisor.web.input.need import changes_of
from advisor.web.input.question import Question, QuestionInput
from advisor.web.input.workload import SETTINGS, changed_settings
from advisor.web.text import advice_lines, error_lines
from advisor.web.views.links import advisor_link
from advisor.workloads import software, vram
from inventory.clusters.now import ClusterNow
from inventory.state.architectures import ARCHITECTURES, cpu_name, site_architectures
from inventory.web.api.base import unknown_fields
from inventory.web.cluster_choice import cluster_of
from inventory.web.text_reply import bare_text, no_reading, page_or_text, text_reply, wants_text

MAX_ADDRESS_LENGTH = 4000
"""Servers and proxies refuse much longer ones."""
_OF_MODEL = tuple(name for name in SETTINGS if name != "precision")
_MORE = (
    "card",
    "fastest",
    "nodes",
    "min_compute_capability",
    "precision",
    "architecture",
    "partitions",
    "account",
    "qos",
    "options",
    "x11",
)
_MORE_OF_SIZE = ("cpus", "mem_gb")
_MORE_OF_SOFTWARE = ("software", "environment", "container")
_EXAMPLES = {
    "a shell with 24 GB": {"vram_gb": "24"},
    "fine-tuning Llama-3.1-8B": {
        "model": "Llama-3.1-8B",
        "task": "lora",
        "time": "8h",
        "command": "python train.py",
    },
    "a GROMACS run": {"model": "GROMACS", "time": "12h", "mode": "batch"},
    "twenty small runs": {"vram_gb": "6", "time": "1h", "array": "20", "command": "python train.py"},
}
_MORE_OF_MODEL = ("quantization", "gradient_checkpointing", "optimizer", "lora_rank")
_MORE_OF_SCRIPT = ("job_name", "launcher", "prepare", "analyse")
_OF_A_BATCH_SCRIPT = (*_MORE_OF_SCRIPT, "command", "array")


# Asking changes nothing. The form posts only because a config.json can be too long for an address.
@csrf_exempt
@page_or_text
@require_http_methods(["GET", "HEAD", "POST"])
def advisor(request: HttpRequest) -> HttpResponse:
    cluster = cluster_of(request)
    given = QuestionInput.given(request.POST if request.method == "POST" else request.GET)
    # A terminal has no hidden fields: all that was typed counts, as in the API.
    typed = {"mode": _mode(given)} | given if wants_text(request) else _shown(cluster, given)
    asker = slurm_user(cluster, request.user)
    still_typing = "HX-Request" in request.headers and not given.keys() & {"ask", "ask_hub"}
    form = QuestionInput(
        data=typed, context={"cluster": cluster, "user": asker, "still_typing": still_typing}
    )
    if wants_text(request):
        return _as_text(request, form, typed)
    workload = form.question().work.workload if form.is_valid() else None
    takes_images = workload.model.kind == "vision" if workload else "image_size" in typed
    context = {**_form_context(cluster, typed, form.choice, takes_images), "asker": asker}
    context |= {"not_asked": form.not_asked, "hub": hub_name()}
    if asker and (state := cluster.state):
        context |= {"accounts": accounts_of(state, asker), "usable": list(users_gpu_limits(state, asker))}
    if not form.is_valid():
        context["errors"] = form.labelled_errors()
    elif cluster.state:
        context |= _answer_context(cluster, typed, form.question())
    response = render(request, "advisor/advisor.html", context)
    if request.method == "POST":
        response["HX-Replace-Url"] = _link(cluster, typed)
    return response


def _as_text(request: HttpRequest, form: QuestionInput, typed: dict[str, Any]) -> HttpResponse:
    known = [*QuestionInput._declared_fields, "cluster", "format"]
    if unknown := unknown_fields(form.initial_data, known):
        return bare_text(error_lines({name: (name, *said) for name, said in unknown.items()}), 400)
    if not form.is_valid():
        return bare_text(error_lines(form.labelled_errors()), 400)
    if cluster_of(request).state is None:
        return no_reading(request)
    advice = form.question().put_to(cluster_of(request))
    lines = advice_lines(advice, _bare_time(typed))
    return text_reply(request, lines, "ok" if advice.lead else "nothing-fits")


def _mode(typed: dict[str, Any]) -> str:
    usual = "batch" if typed.keys() & BatchInput._declared_fields else "interactive"
    return str(typed.get("mode", usual)).strip().lower()


def _bare_time(typed: dict[str, Any]) -> bool:
    """Slurm reads 4 and 4:00 as minutes, which people seldom mean."""
    return bool(re.fullmatch(r"\s*\d+(:\d+)?\s*", typed.get("time", "")))


def _shown(cluster: ClusterNow, typed: dict[str, Any]) -> dict[str, Any]:
    """Keep what the form shows: one field names what will run, and hidden fields must not count."""
    known = site_notes(cluster)
    values, run, _ = choose(typed, known)
    if run and typed.keys() & {"app", "preset"}:
        rest = {name: value for name, value in typed.items() if name not in ("app", "preset")}
        typed = rest | {"model": f"{typed.get('app', run.app.name)} {typed.get('model', '')}".strip()}
        again = choose(typed, known)
        if again.values != values or not again.run or again.run.app != run.app:
            typed = values  # the form can show it only as plain fields
    typed = {**typed, "mode": (mode := _mode(typed))}
    hidden = {"ask"} if mode == "interactive" else {"ask", "x11"}
    if mode != "batch":
        hidden.update(_OF_A_BATCH_SCRIPT)
    if "model" not in values:
        hidden.update(_OF_MODEL)
    if not (run and run.app.size):
        hidden.add("size")
    return {name: value for name, value in typed.items() if name not in hidden}


def _link(cluster: ClusterNow, typed: dict[str, Any]) -> str:
    # Permission to ask the hub is for one name and one request, so no link carries it.
    typed = {name: value for name, value in typed.items() if name != "ask_hub"}
    rest = {name: value for name, value in typed.items() if name != "mode"}
    mode = "" if _mode(typed) == _mode(rest) == "interactive" else typed.get("mode")
    link = advisor_link(cluster, {**typed, "mode": mode, "model": " ".join(typed.get("model", "").split())})
    return link if len(link) <= MAX_ADDRESS_LENGTH else advisor_link(cluster, {})


def _form_context(
    cluster: ClusterNow, typed: dict[str, Any], choice: Choice, takes_images: bool
) -> dict[str, Any]:
    known, state = site_notes(cluster), cluster.listed
    cpus = [name for name in site_architectures(state) if name in ARCHITECTURES] if state else []
    cards = [view.card for view in state.cards.values()] if state else []
    apps = dict.fromkeys(app.name for app in known.apps.values())
    return {
        "typed": typed,
        "software": named if isinstance(named := typed.get("software", ""), str) else ", ".join(named),
        "has_model": "model" in choice.values,
        "growth": choice.run and choice.run.app.size,
        "takes_images": takes_images,
        "more": typed.keys() & _MORE,
        "more_of_size": typed.keys() & _MORE_OF_SIZE,
        "more_of_software": typed.keys() & _MORE_OF_SOFTWARE,
        "examples": [(label, advisor_link(cluster, fields)) for label, fields in _EXAMPLES.items()],
        "more_of_model": typed.keys() & _MORE_OF_MODEL,
        "more_of_script": typed.keys() & _MORE_OF_SCRIPT,
        "gpu_partitions": [each for each in state.partitions.values() if each.cards] if state else [],
        "things_to_run": [*apps, *vram.model_names()],
        "software_names": software.suggestions(known.builds),
        "choices": {
            "mode": [
                ("interactive", "An interactive shell"),
                *((name, each.label) for name, each in MODES.items()),
            ],
            "card": [
                ("", "the smallest that fits"),
                *((each.slug, each.name) for each in cards if each.identified),
            ],
            "task": [
                ("", "Inference"),
                ("lora", "LoRA fine-tuning"),
                ("qlora", "QLoRA fine-tuning"),
                ("full", "Full training"),
            ],
            "precision": [("", "any"), *((name, name) for name in software.PRECISIONS)],
            "architecture": [("", "the usual"), *((name, cpu_name(name)) for name in cpus)] * (len(cpus) > 1),
            "quantization": [("", "none"), *((name, name) for name in vram.QUANTIZATIONS)],
            "optimizer": [("", vram.OPTIMIZERS[0]), *((name, name) for name in vram.OPTIMIZERS[1:])],
            "launcher": [
                ("", "One process"),
                ("torchrun", "torchrun"),
                ("tasks", "One task for each GPU (MPI)"),
            ],
        },
    }


def _choosing(option: Option) -> dict[str, Any]:
    return {"card": option.card.slug, "fastest": ""}


def _answer_context(cluster: ClusterNow, typed: dict[str, Any], question: Question) -> dict[str, Any]:
    advice = question.put_to(cluster)
    nearest, workload, faster = advice.nearest, advice.work.workload, advice.faster
    headings, rows = sentences.compare(advice)
    return {
        "words": sentences,
        "headings": headings,
        "others": [(option, cells, _link(cluster, typed | _choosing(option))) for option, cells in rows],
        "advice": advice,
        "need": advice.need,
        "work": advice.work,
        "savings": [
            (each, _link(cluster, typed | changed_settings(workload, each.workload)))
            for each in advice.savings
            if workload
        ],
        "nearest_link": nearest and _link(cluster, typed | changes_of(nearest)),
        "faster_link": faster and _link(cluster, typed | {"card": faster.option.card.slug}),
        "time_in_minutes": _bare_time(typed),
    }
