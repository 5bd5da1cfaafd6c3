"""Signing in and the content security policy, in Chromium. The `page` fixture fails on any complaint."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import copied_from
from tests.support.oidc_provider import oidc_provider
from tests.support.portal import Portal


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    """The portal under a sub-path, behind a sign-in that makes everyone an admin."""
    with oidc_provider() as provider:
        provider.claims["groups"] = ["hpc"]
        folder, local = tmp_path_factory.mktemp("portal"), {"no_proxy": "127.0.0.1"}
        portal = Portal(
            folder, local, **provider.settings, REQUIRE_SIGN_IN=1, ADMIN_GROUPS="hpc", WORKERS=1
        ).migrated()
        portal.env["GPU_PORTAL_URL"] = f"{portal.url}/hpc/"
        with portal.serving("--demo"):
            yield portal


def open_signed_in(page, portal, path):
    page.goto(f"{portal.url}/hpc/{path}")
    page.get_by_role("link", name="Sign in with your campus account").click()


def test_a_token_made_on_the_page_works_until_it_is_revoked(page, campus):
    open_signed_in(page, campus, "accounts/tokens/")
    page.get_by_label("What it is for").fill("Prometheus")
    page.get_by_role("button", name="Make a token").click()
    token = {"Authorization": f"Bearer {copied_from(page, '#new-token')}"}
    assert [campus.fetch("/metrics")[0], campus.fetch("/metrics", **token)[0]] == [401, 200]

    page.get_by_role("button", name="Revoke Prometheus").click()
    expect(page.get_by_role("cell", name="revoked")).to_be_visible()
    assert campus.fetch("/metrics", **token)[0] == 401

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_admins_scripts_and_the_api_docs_work_under_the_policy(page, campus):
    open_signed_in(page, campus, "admin/portal/apitoken/add/")
    page.get_by_role("link", name="Today").first.click()  # a link that the admin's script adds
    expect(page.locator("#id_expires_at_0")).not_to_be_empty()

    page.goto(f"{campus.url}/hpc/api/docs/")
    page.get_by_text("/api/v1/availability/").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"free_public"')


def test_an_inline_script_does_not_run(browser, campus):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{campus.url}/hpc/")
        page.evaluate("addEventListener('securitypolicyviolation', () => (document.title = 'blocked'))")
        page.evaluate("document.body.innerHTML = `<button onclick='this.remove()'>planted</button>`")

        page.get_by_role("button").click()

        expect(page).to_have_title("blocked")
        expect(page.get_by_role("button")).to_be_visible()
