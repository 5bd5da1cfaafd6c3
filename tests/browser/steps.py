from tests.support.portal import ADMIN_PASSWORD


def sign_in_to_admin(page, portal):
    page.goto(f"{portal.url}/admin/")
    page.get_by_label("User name").fill("admin")
    page.get_by_label("Password").fill(ADMIN_PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def copied_from(page, selector):
    page.locator(selector).get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").first.wait_for()
    return page.evaluate("navigator.clipboard.readText()")
