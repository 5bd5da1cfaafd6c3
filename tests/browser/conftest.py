import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.portal import Portal
from tests.support.programs import require

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
expect.set_options(timeout=30_000)


# Playwright keeps an event loop running, beside which Django refuses to touch the database.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def demo_portal(tmp_path_factory):
    portal = Portal(tmp_path_factory.mktemp("portal"))
    portal.create_admin()
    with portal.serving("--demo"):
        yield portal


@pytest.fixture
def page(browser):
    """Fails the test if the console complains, or if anything is asked of another host."""
    problems = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on(
            "console", lambda message: message.type in ("error", "warning") and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "request",
            lambda request: (
                request.url.startswith(("http://127.0.0.1:", "data:", "blob:"))
                or problems.append(request.url)
            ),
        )
        yield page
    assert problems == []
