from importlib.resources import files

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from docs_app.rendering import render_page
from inventory.current import cluster_of


@require_safe
def guide(request: HttpRequest) -> HttpResponse:
    markdown = files("docs_app").joinpath("pages/using-gpus.md").read_text()
    return render(request, "docs_app/page.html", {"body": render_page(markdown, cluster_of(request))})
