"""The pages of a user's jobs, and of one job."""

from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from advisor.jobs.listing import LAST_PAGE, list_jobs
from advisor.jobs.look_up import Queued, look_up
from advisor.jobs.stored import must_sign_in
from advisor.web import sentences
from advisor.web.text import job_lines, list_lines, review_lines
from advisor.web.views.links import link_to_job
from inventory.slurm.text.records import optional_number
from inventory.web.cluster_choice import cluster_of
from inventory.web.text_reply import bare_text, no_reading, page_or_text, text_reply, wants_text


@require_safe
@never_cache
@page_or_text
def my_jobs(request: HttpRequest) -> HttpResponse:
    cluster = cluster_of(request)
    if request.GET.get("id", "").strip():
        return redirect(f"{reverse('job')}?{request.GET.urlencode()}")
    if must_sign_in(cluster, request.user):
        if not wants_text(request):
            return redirect_to_login(request.get_full_path())
        tokens = request.build_absolute_uri(reverse("tokens"))
        return bare_text(
            f"The portal has to know who you are. Make a token at {tokens}, and save it in the file "
            "~/.config/gpu-portal/token for `gpus` to send.",
            401,
        )
    owner = request.GET.get("user", "").strip()[:100] if request.user.is_staff else ""
    page = min(optional_number(request.GET.get("page", "")) or 1, LAST_PAGE)
    jobs = list_jobs(cluster, request.user, owner, page)
    if wants_text(request):
        return text_reply(request, list_lines(jobs))
    context = {
        "owner": owner,
        "page": page,
        "jobs": jobs,
        "lines": [*jobs.queued, *jobs.ended],
        "portal_url": request.build_absolute_uri(reverse("availability")),
    }
    return render(request, "advisor/my_jobs.html", context)


@require_safe
@never_cache
@page_or_text
def job(request: HttpRequest, job_id: str = "") -> HttpResponse:
    cluster, status = cluster_of(request), 200
    in_path, job_id = bool(job_id), job_id or request.GET.get("id", "").strip()
    if wants_text(request):
        if cluster.state is None:
            return no_reading(request)
        found = look_up(cluster, job_id, request.user)
        return text_reply(request, job_lines(found) if isinstance(found, Queued) else review_lines(found))
    context: dict[str, Any] = {"job_id": job_id, "words": sentences}
    if job_id:
        try:
            found = look_up(cluster, job_id, request.user)
        except Http404 as error:
            if in_path and must_sign_in(cluster, request.user):
                return redirect_to_login(request.get_full_path())
            context["problem"], status = str(error), 404 if in_path else 200
        else:
            need = found.explanation.need if isinstance(found, Queued) else found.need
            own = found.explanation.job.request if isinstance(found, Queued) else None
            context |= {
                "report" if isinstance(found, Queued) else "review": found,
                "need": need,
                "advice_link": need and link_to_job(cluster, need, own),
            }
    return render(request, "advisor/job.html", context, status=status)
