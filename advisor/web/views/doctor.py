from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from advisor.jobs.diagnosis import Diagnosis
from advisor.jobs.ended import review
from advisor.jobs.look_up import ended_job, no_record
from advisor.jobs.pasted import diagnose_pasted
from advisor.web import sentences
from advisor.web.input.diagnosis import DiagnosisInput
from advisor.web.text import diagnosis_lines, error_lines, review_lines
from advisor.web.views.links import link_to_job
from inventory.web.cluster_choice import cluster_of
from inventory.web.text_reply import bare_text, no_reading, page_or_text, text_reply, wants_text

_DIFF_MARKS = {"+": "added", "-": "removed"}
_NOTHING_GIVEN = {"log": ("Log", "Paste a log, a script or both.")}
_MOST_KEPT = 1024 * 1024


@csrf_exempt  # asking changes nothing
@sensitive_post_parameters()
@never_cache
@page_or_text
@require_http_methods(["GET", "HEAD", "POST"])
def doctor(request: HttpRequest) -> HttpResponse:
    cluster = cluster_of(request)
    # A browser sends every line of a text area with CRLF, whatever was pasted.
    # An upload has its text area's name, and arrives as an empty value if no file was chosen.
    fields = ("log", "script", "vram_gb")
    typed = {name: "".join(request.POST.getlist(name)).replace("\r\n", "\n") for name in fields}
    files = {name: file for name in ("log", "script") if (file := request.FILES.get(name))}
    form = DiagnosisInput(data=typed | files | {"job": request.POST.get("job", "")})
    if wants_text(request):
        return _as_text(request, form)
    context: dict[str, Any] = {"typed": typed}
    if not form.is_valid():
        context["errors"] = form.labelled_errors()
    elif (given := form.validated_data).keys() & {"log", "script"}:
        # Nothing is stored, so an upload goes back into its box for the next question.
        typed |= {name: given[name][-_MOST_KEPT:] for name in files if name in given}
        found = _diagnose(request, given)
        context |= {
            "words": sentences,
            "found": found,
            "log_is_cut": len(given.get("log", "")) > len(typed["log"]),
            "diff": [(_DIFF_MARKS.get(line[:1], ""), line) for line in (found.diff or "").splitlines()[2:]],
            "advice_link": found.remedy
            and link_to_job(
                cluster,
                found.remedy.need,
                found.remedy.request,
                found.corrected_script or given.get("script", ""),
            ),
        }
    elif request.method == "POST":
        context["errors"] = _NOTHING_GIVEN
    return render(request, "advisor/doctor.html", context)


def _diagnose(request: HttpRequest, given: dict[str, Any]) -> Diagnosis:
    log, script = given.get("log", ""), given.get("script", "")
    return diagnose_pasted(cluster_of(request), request.user, log, script, given.get("vram_gb"))


def _as_text(request: HttpRequest, form: DiagnosisInput) -> HttpResponse:
    """`gpus` sends a job's id with its files. Without the job's record, they are read like any others."""
    if not form.is_valid():
        return bare_text(error_lines(form.labelled_errors()), 400)
    cluster, given = cluster_of(request), form.validated_data
    job_id = given.get("job")
    if job_id and (record := ended_job(cluster, job_id, request.user)):
        ended = review(cluster, record, request.user, given.get("log", ""), given.get("script", ""))
        lines = review_lines(ended, settings.HELP_CONTACT, with_log="log" in given)
        return text_reply(request, lines, "fault-found" if ended.diagnosis.cause else "ok")
    if not given.keys() & {"log", "script"}:
        if job_id:
            raise Http404(no_record(job_id, request.user))
        return bare_text(error_lines(_NOTHING_GIVEN), 400)
    found = _diagnose(request, given)
    if not (cluster.state or found.cause or given.get("log")):
        return no_reading(request)
    said = [*diagnosis_lines(found, settings.HELP_CONTACT)]
    if job_id:
        said.append(f"{no_record(job_id, request.user)} The doctor has read only its files.")
    return text_reply(request, said, "fault-found" if found.cause else "ok")
