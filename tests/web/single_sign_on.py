"""Joins, and signs terminals in, through a real provider, in Chromium. No way is a dead end.

usage: single_sign_on.py FOLDER_OF_PROGRAMS PROVIDER_SCRIPT
"""

import sys

from browsing import WIDTHS, audit, chromium, follow, press, tab_to
from playwright.sync_api import Browser, Page, expect
from rig import Rig, rigged, says, word_after


def new_visitor(browser: Browser, width: int) -> Page:
    page = browser.new_page(viewport={"width": width, "height": 800})
    # The provider's own pages ask for a font from elsewhere.
    page.route("https://**", lambda route: route.abort())
    return page


def go_to_provider(page: Page) -> None:
    """Its pages are not ours to audit."""
    link = page.get_by_role("link", name="Continue with single sign-on")
    tab_to(link)
    link.press("Enter")


def sign_on(page: Page, name: str) -> None:
    go_to_provider(page)
    page.fill("[name=login]", name)
    page.fill("[name=password]", "any")
    page.get_by_role("button", name="Sign-in").click()
    page.get_by_role("button", name="Continue").click()
    page.locator("main").wait_for()
    audit(page)


def join_from_a_terminal(rig: Rig, page: Page, name: str) -> None:
    """Signed out and with no account. The first visit to the provider is broken off."""
    joining = rig.wait_for_approval(name, "join", rig.invite())
    page.goto(joining.link)
    says(page, "then you can approve your terminal")
    go_to_provider(page)
    page.get_by_role("link", name="Cancel").click()
    says(page, "did not sign you in")
    sign_on(page, name)
    says(page, f"{name}@example.com")
    says(page, joining.code)
    press(page, "Approve")
    joining.ends(0, f"<{name}@example.com>")
    assert (rig.scratch / name / ".contexo/a.md").read_text() == "heron\n"
    page.goto(joining.link)
    says(page, "approved already")


def deny_and_mistype(rig: Rig, page: Page, machine: str) -> None:
    denied = rig.wait_for_approval(machine, "login")
    page.goto(denied.link)
    press(page, "Deny")
    denied.ends(9, "if that was a mistake, run the same command again")

    again = rig.wait_for_approval(machine, "login")
    follow(page, "Enter a new code")
    field = page.get_by_label("The code")
    field.fill(again.code[:-1])
    press(page, "Continue")
    says(page, "compare it with the eight letters")
    expect(field).to_have_value(again.code[:-1])
    field.fill(again.code.lower().replace("-", " "))
    press(page, "Continue")
    press(page, "Approve")
    again.ends(0, "Authenticated")


def come_too_late(rig: Rig, page: Page, machine: str) -> None:
    late = rig.wait_for_approval(machine, "login")
    page.goto(late.link)
    rig.let_pass(11)
    press(page, "Approve")
    says(page, "has expired; run the command in your terminal again")
    expect(page.get_by_label("The code")).to_be_visible()
    late.ends(8, "not approved in time")


def change_accounts(rig: Rig, page: Page, name: str) -> None:
    """The provider still remembers the person before."""
    waiting = rig.wait_for_approval(name, "login", "--repo", "acme")
    page.goto(waiting.link)
    press(page, "Use another account")
    sign_on(page, name)
    says(page, f"{name}@example.com")
    press(page, "Approve")
    waiting.ends(0, "'ctx join KEY' uses an invite")


def join_by_link(rig: Rig, page: Page, name: str) -> None:
    page.goto(f"{rig.url}/join/{rig.invite()}")
    audit(page)
    expect(page.get_by_role("textbox")).to_have_count(0)
    sign_on(page, name)
    press(page, f"Join as {name}")
    says(page, "Welcome to acme")


def main(rig: Rig, browser: Browser) -> None:
    provider = rig.start("node", sys.argv[2])
    rig.start_server(
        CTXD_OIDC_ISSUER=word_after(provider.stdout, "http://"),
        CTXD_OIDC_CLIENT_ID="ctx",
        CTXD_OIDC_CLIENT_SECRET="secret",
    )
    print(rig.url, file=provider.stdin, flush=True)
    word_after(provider.stdout, "ready")
    rig.found_team()
    for width in WIDTHS:
        page = new_visitor(browser, width)
        join_from_a_terminal(rig, page, f"bo{width}")
        deny_and_mistype(rig, page, f"laptop{width}")
        change_accounts(rig, page, f"cy{width}")
        come_too_late(rig, page, f"desktop{width}")
        join_by_link(rig, new_visitor(browser, width), f"di{width}")


if __name__ == "__main__":
    with rigged() as rig, chromium() as browser:
        main(rig, browser)
