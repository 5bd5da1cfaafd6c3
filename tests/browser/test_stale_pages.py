import pytest
from playwright.sync_api import expect

from tests.browser.steps import sign_in_to_admin


def test_two_tabs_on_one_partition_lose_nothing(page, demo_portal):
    sign_in_to_admin(page, demo_portal)
    page.get_by_role("link", name="Partitions", exact=True).click()
    listing, other = page.context.new_page(), page.context.new_page()
    listing.goto(page.url)
    page.get_by_role("link", name="gpu", exact=True).click()
    other.goto(page.url)
    other.get_by_label("For whom").fill("the imaging lab")
    other.get_by_label("Note").fill("Theirs")
    other.get_by_role("button", name="Add another Request rule").click()
    other.locator("#id_rules-0-qos").fill("short")
    other.get_by_role("button", name="Save", exact=True).click()
    expect(other.get_by_text("changed successfully")).to_be_visible()

    page.get_by_label("Note").fill("Mine")
    page.get_by_role("button", name="Save and continue editing").click()
    expect(page.get_by_text("someone changed this to “Theirs”")).to_be_visible()
    page.get_by_role("button", name="Save and continue editing").click()
    expect(page.get_by_label("For whom")).to_have_value("the imaging lab")
    expect(page.get_by_label("Note")).to_have_value("Mine")
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("cell", name="all cards, QOS short")).to_be_visible()

    box = listing.get_by_label("Select this object for an action - gpu", exact=True)
    box.check()
    listing.locator("[name=action]").select_option("mark_public")
    listing.get_by_role("button", name="Go").click()
    expect(listing.get_by_text("Nothing was done")).to_be_visible()
    listing.get_by_role("button", name="Go").click()
    expect(listing.get_by_text("You marked 1 partition as public")).to_be_visible()


def test_reloading_makes_no_second_token(page, demo_portal):
    sign_in_to_admin(page, demo_portal)
    page.wait_for_url("**/admin/")
    tab = page.context.new_page()  # `page` would take the refusal's status for a fault
    tab.goto(f"{demo_portal.url}/accounts/tokens/")
    tab.get_by_label("What it is for").fill("cron")
    tab.get_by_role("button", name="Make a token").click()
    expect(tab.locator("#new-token")).to_be_visible()

    tab.reload()

    expect(tab.get_by_role("alert")).to_contain_text("already made")
    expect(tab.get_by_role("button", name="Revoke cron")).to_have_count(1)


@pytest.mark.parametrize(
    ("listing", "row", "field", "theirs", "mine"),
    [
        ("inventory/node", 0, "description", "Theirs", "Mine"),
        ("inventory/node", 1, "gpu_groups-0-card", "h200", "t4"),
        # Django gives this field an autocomplete attribute of its own.
        ("auth/user", 0, "username", "theirs", "mine"),
    ],
)
def test_back_and_save_after_a_refusal_keeps_the_other_edit(
    page, demo_portal, listing, row, field, theirs, mine
):
    def enter(tab, value):
        control = tab.locator(f"#id_{field}")
        if field.endswith("card"):
            control.focus()  # Chromium restores only what was really typed
            tab.keyboard.type(control.locator(f"[value={value}]").inner_text())
        else:
            control.fill(value)

    def save(tab):
        with tab.expect_navigation():
            tab.get_by_role("button", name="Save", exact=True).click()

    sign_in_to_admin(page, demo_portal)
    page.wait_for_url("**/admin/")
    page.goto(f"{demo_portal.url}/admin/{listing}/")
    address = demo_portal.url + page.locator("#result_list tbody th a").nth(row).get_attribute("href")
    other = page.context.new_page()
    page.goto(address)
    other.goto(address)
    original = other.locator(f"#id_{field}").input_value()
    enter(other, theirs)
    save(other)
    enter(page, mine)
    save(page)
    expect(page.get_by_text("someone changed this")).to_be_visible()

    page.go_back()
    save(page)

    other.goto(address)
    stored = other.locator(f"#id_{field}").input_value()
    if field == "username":  # the other tests sign in with it
        enter(other, original)
        save(other)
    assert stored == theirs
