"""The programs that users and admins download: the terminal client and the node agent."""

import os
from importlib.resources import files

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from inventory.web.cluster_choice import cluster_of


@require_safe
def gpus(request: HttpRequest) -> HttpResponse:
    """The terminal client, with this portal's address, the cluster and what MUNGE needs filled in."""
    cluster, source = cluster_of(request), files("portal").joinpath("gpus.py").read_text()
    filled = {
        "PORTAL": request.build_absolute_uri(reverse("availability")),
        "CLUSTER": "" if cluster.is_default else cluster.name,
        "MUNGE_USER": str(os.geteuid()) if settings.MUNGE_SOCKET else "",
        "MUNGE_SOCKET": str(settings.MUNGE_SOCKET or ""),
    }
    for name, value in filled.items():
        source = source.replace(f'\n{name} = ""\n', f"\n{name} = {value!a}\n", 1)
    return HttpResponse(source, "text/plain; charset=utf-8")


AGENT_FILE = "gpu_portal_agent.py"


@require_safe
def agent_file(request: HttpRequest) -> HttpResponse:
    return HttpResponse(
        files("inventory.agent").joinpath(AGENT_FILE).read_bytes(),
        content_type="text/x-python; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{AGENT_FILE}"'},
    )
