"""axe-core on every kind of page, wide and light, then narrow and dark."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.steps import sign_in_to_admin
from tests.support.clusters import node_line
from tests.support.portal import Portal
from tests.support.programs import wait_for

LOOKS = {"wide and light": (1280, "light"), "a phone in the dark": (375, "dark")}
PAGES = [
    *(
        "/",
        "/cards/l40s/",
        "/nodes/compute-171/",
        "/history/",
        "/history/l40s/",
        "/jobs/?id=9",
        "/jobs/4107/",
        "/doctor/",
    ),
    *("/advisor/?vram_gb=24", "/advisor/?model=Llama-2-70B&mode=batch", "/advisor/?time=soon"),
    *("/guide/", "/guide/nodes/", "/guide/terminal/", "/guide/search/?q=memory", "/accounts/login/"),
    *(
        "/advisor/?model=GROMACS&mode=jupyter",
        "/guide/tools/",
        "/guide/embed/cards/",
        "/api/docs/",
        "/?card=nope",
    ),
]
SIGNED_IN = [
    "/my-jobs/",
    "/accounts/tokens/",
    "/accounts/password/",
    "/accounts/password/changed/",
    "/admin/",
    "/admin/inventory/cluster/drift/",
    "/admin/report/",
    "/admin/purchases/",
]


@pytest.fixture(params=LOOKS)
def faults_of(request, page):
    width, scheme = LOOKS[request.param]
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)

    def look(address=None):
        if address:
            page.goto(address)
        page.locator(".opblock" if "/api/docs/" in page.url else "h1").first.wait_for(state="attached")
        faults = [
            f"{page.url}: {violation['id']} at {violation['nodes'][0]['target']}"
            for violation in Axe().run(page).response["violations"]
        ]
        too_wide = page.evaluate("document.documentElement.scrollWidth") > width
        return faults + [f"{page.url} scrolls sideways"] * too_wide

    return look


def test_the_pages_of_the_demo(page, demo_portal, faults_of):
    faults = [fault for path in PAGES for fault in faults_of(demo_portal.url + path)]
    page.goto(f"{demo_portal.url}/doctor/")
    page.get_by_label("Log of a failed job").fill("RuntimeError: CUDA out of memory.")
    page.get_by_label("Batch script").fill("#!/bin/bash\n#SBATCH -p gpu --gres=gpu:titanv:1\n./run")
    with page.expect_navigation():
        page.get_by_role("button", name="Diagnose").click()
    faults += faults_of()
    sign_in_to_admin(page, demo_portal)
    faults += [fault for path in SIGNED_IN for fault in faults_of(demo_portal.url + path)]

    assert not faults, "\n".join(faults)


@pytest.fixture(scope="module")
def troubled_portal(tmp_path_factory):
    """Its first cluster has never been read, and its second long ago."""
    folder = tmp_path_factory.mktemp("portal")
    (folder / "logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"/>')
    drained = node_line("a1", state="IDLE+DRAIN", extra=f"Reason=NHC:{'check_gpu_' * 30} {'it failed ' * 30}")
    (folder / "nodes.txt").write_text("".join([drained, *(node_line(f"g{number}") for number in range(150))]))
    site = {"SITE_NAME": "Fjord HPC", "SITE_LOGO": folder / "logo.svg", "HELP_CONTACT": "help@example.org"}
    portal = Portal(folder, STALE_SECONDS=1, **site).migrated()
    with portal.serving():
        portal.run("collect", "--cluster=old", "--nodes-file", folder / "nodes.txt")
        wait_for("the reading to age", lambda: portal.api("availability/?cluster=old")["stale"])
        yield portal


def test_an_empty_and_a_stale_portal_under_a_sites_own_name(page, troubled_portal, faults_of):
    empty = faults_of(troubled_portal.url)
    assert "check_deployment" in page.locator("main").inner_text()

    stale = faults_of(f"{troubled_portal.url}/?cluster=old")

    assert empty + stale == []
    hidden = page.get_by_role("region", name="Nodes").evaluate(
        "table => table.scrollWidth - table.clientWidth"
    )
    assert hidden == 0 or page.viewport_size["width"] < 1280
    assert page.get_by_text("Stale data.").is_visible()
    assert page.title() == "GPUs · Fjord HPC"
    assert page.locator(".brand img").evaluate("image => image.complete && image.naturalWidth > 0")
    assert page.get_by_role("link", name="help@example.org").is_visible()
