"""The main jobs on a narrow, dark screen, with no pointer."""

from types import SimpleNamespace

import pytest
from django.template.loader import render_to_string
from playwright.sync_api import expect

from advisor.waits.track_record import Score

# The table of nodes compares nine columns, so it alone may scroll within its frame.
CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll(".scroll:not(#nodes *)")]
    .filter(each => each.scrollWidth > each.clientWidth).map(each => each.ariaLabel || "the page")"""
MOST_TABS = 80


def tab_to(page, target):
    wanted = target.element_handle()
    for _ in range(MOST_TABS):
        page.keyboard.press("Tab")
        if wanted.evaluate("each => each === document.activeElement"):
            assert wanted.evaluate("each => getComputedStyle(each).outlineStyle") != "none"
            return
    pytest.fail(f"Tab does not reach {target}")


def enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.evaluate(CUT_OFF) == [], page.url


def follow(page, name):
    tab_to(page, page.get_by_role("link", name=name, exact=True).first)
    enter(page)


def type_into(page, label, text):
    tab_to(page, page.get_by_label(label).first)
    page.keyboard.type(text)


def label_of(cell):
    return cell.evaluate("each => getComputedStyle(each, '::before').content")


def test_every_main_job_by_keyboard_on_a_dark_phone(page, demo_portal):
    demo_portal.wait_for_availability("the demo", bool)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto(demo_portal.url)
    expect(page.locator("h1")).to_contain_text("7 of 29 GPUs")
    follow(page, "L40S 45 GB")
    assert "Time limit" in label_of(page.get_by_role("cell", name="90 days").first)

    follow(page, "Advisor")
    follow(page, "fine-tuning Llama-3.1-8B")
    tab_to(page, page.locator("#answer").get_by_role("button", name="Copy").first)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copied").wait_for()
    assert "--gres=gpu:" in page.evaluate("navigator.clipboard.readText()")

    follow(page, "Job doctor")
    type_into(page, "Log of a failed job", "CUDA out of memory.")
    tab_to(page, page.get_by_role("button", name="Diagnose"))
    enter(page)
    expect(page.locator("#diagnosis h2").first).to_contain_text("GPU memory")

    follow(page, "Job doctor")
    type_into(page, "Job id", "9")
    enter(page)
    expect(page.locator("#report")).to_contain_text("Resources")

    follow(page, "Guide")
    request = page.get_by_role("cell", name="--gres=gpu:l40s:1").first
    assert "Ask for it with" in label_of(request)
    follow(page, "In the terminal")
    assert "You see" in label_of(page.get_by_role("cell", name="The cards, and what is free"))
    for name in ("choosing", "nodes", "cuda"):
        page.goto(f"{demo_portal.url}/guide/{name}/")
        assert page.evaluate(CUT_OFF) == [], name

    # The demo has no track record and withholds nothing, so these two parts are put into one of its pages.
    follow(page, "History")
    context = {
        "track_record": [("Slurm (squeue --start), where it gave a time", Score(1200, 2.5, 0.4, None))],
        "track_record_days": 30,
        "cluster": SimpleNamespace(withheld=True, is_default=True),
    }
    for template, words in {"history/track_record.html": "40%", "no_reading.html": "Only admins"}.items():
        main = page.locator("main")
        main.evaluate("(main, html) => main.innerHTML = html", render_to_string(template, context))
        expect(main).to_contain_text(words)
        assert page.evaluate(CUT_OFF) == [], template
