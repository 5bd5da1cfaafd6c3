import pytest
from playwright.sync_api import expect

from tests.browser.steps import copied_from
from tests.support.programs import wait_for


@pytest.fixture(scope="module")
def portal(demo_portal):
    wait_for("the jobs", lambda: demo_portal.fetch("/api/v1/jobs/4107/")[0] == 200)
    return demo_portal


def test_from_the_list_to_a_job_that_was_killed(page, portal):
    page.goto(f"{portal.url}/my-jobs/")
    for verdict in ("It is running", "was stopped at its time limit", "the Titan V would be enough"):
        expect(page.locator(".jobs").get_by_text(verdict).first).to_be_visible()

    page.get_by_role("link", name="4088").click()

    expect(page.get_by_role("heading", level=2)).to_contain_text("more system RAM than it asked for")
    expect(page.get_by_role("row", name="System RAM")).to_contain_text("32 GB")
    assert {"--mem=64G", "--gres=gpu:tesa100:1"} <= set(copied_from(page, "#smaller").split())


def test_from_an_id_to_a_smaller_card_on_a_phone(page, portal):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{portal.url}/my-jobs/")
    assert page.evaluate("document.documentElement.scrollWidth") == 340

    page.get_by_label("Job id").fill("4107")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", level=2)).to_have_text("Job 4107 completed.")
    expect(page.get_by_text("Made up.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert "--gres=gpu:titanv:1" in copied_from(page, "#smaller")

    page.get_by_role("link", name="Open this request in the advisor").click()

    expect(page.locator("[name=vram_gb]")).to_have_value("9.9")
    expect(page.locator(".lead").first).to_contain_text("Titan V")
