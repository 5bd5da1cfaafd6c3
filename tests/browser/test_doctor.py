from playwright.sync_api import expect

from tests.browser.steps import sign_in_to_admin


def test_an_uploaded_script_with_windows_line_ends_is_mended(page, demo_portal):
    script = b"#!/bin/bash\r\n#SBATCH -p gpu --gres=gpu:l40:1\r\npython train.py\r\n"
    page.goto(f"{demo_portal.url}/doctor/")
    page.get_by_label("Or upload the script").set_input_files(
        {"name": "job.sh", "mimeType": "text/plain", "buffer": script}
    )

    page.get_by_role("button", name="Diagnose").click()

    expect(page.locator("#remedy .added").filter(has_text="gpu:l40s:1")).to_be_visible()
    page.get_by_role("link", name="More on this in the guide").click()
    expect(page.locator("h2:target")).to_be_visible()


def test_an_admin_previews_a_page_of_the_guide(page, demo_portal):
    sign_in_to_admin(page, demo_portal)
    page.goto(f"{demo_portal.url}/guide/memory/")
    page.get_by_role("link", name="Edit this page").click()
    page.get_by_label("Markdown").fill("# Memory here\n\n{{ cards }}")

    with page.context.expect_page() as opened:
        page.get_by_role("button", name="Preview").click()

    expect(opened.value.get_by_role("link", name="L40S 45 GB")).to_be_visible()
