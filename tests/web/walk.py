"""Walks through the demo in headless Chromium. Usage: walk.py SIGN_IN_LINK"""

import sys

from browsing import WIDTHS, Elsewhere, chromium, follow, press, send_twice, visitor
from playwright.sync_api import Page, expect


def browse(page: Page, server: str, token: str) -> str:
    """Returns an invite link."""
    page.goto(f"{server}/r/sample/search")
    page.get_by_label("Personal token").fill(token)
    send_twice(page, "Sign in")
    page.get_by_role("searchbox").fill("did we try Kafka?")
    page.keyboard.press("Enter")
    expect(page.locator(".rows li").first).to_contain_text("removed")
    assert page.evaluate("document.cookie") == ""

    follow(page, "Kafka queue")
    follow(page, "Read the latest")
    expect(page.locator("#s-retry-schedule aside")).to_contain_text("contested")
    follow(page, "payment-gateway")
    expect(page.get_by_role("heading", level=1)).to_have_text("Payment gateway")
    page.go_back()

    follow(page, "Evolution")
    page.get_by_role("link", name="Retry schedule: reverted by review-agent").press("Enter")
    expect(page.locator(":target del mark")).to_have_text(["5", "72"])
    expect(page.locator(":target ins mark")).to_have_text(["3", "24"])

    follow(page, "Runs")
    press(page, "Compare A with B")
    follow(page, "Step ")
    expect(page.locator(":target")).to_contain_text("First divergence")

    follow(page, "Changes")
    follow(page, "Team")
    press(page, "Make an invite")
    return shown_once(page, "#invite-link")


def shown_once(page: Page, selector: str) -> str:
    """A secret, which must be gone when its form is sent a second time."""
    secret = page.locator(selector).inner_text()
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("not shown twice")
    assert secret not in page.content()
    return secret


def correct(page: Page, server: str, token: str, name: str) -> None:
    api, headers = f"{server}/v1/repos/sample", {"Authorization": f"Bearer {token}"}

    def stored() -> str:
        return page.request.get(f"{api}/pages/{name}.md", headers=headers).text()

    def teammate_changes(old: str, new: str) -> None:
        file = {"path": f"{name}.md", "content": stored().replace(old, new), "force": True}
        assert page.request.post(f"{api}/sync/push", headers=headers, data={"files": [file]}).ok

    def rewrite_plan(text: str) -> None:
        page.locator("#s-plan").get_by_role("link", name="Edit").click()
        page.get_by_label("Text").fill(f"## Plan\n{text}")

    page.goto(f"{server}/r/sample")
    follow(page, "New page")
    page.get_by_label("Path").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("textarea:invalid")).to_be_focused()
    for draft in ("## Plan\nmonthly\n\n## Tax\nnone", "Second thoughts"):
        page.get_by_label("Text").fill(draft)
        press(page, "Preview")
        expect(page.locator(".preview")).to_contain_text(draft.split()[-1])
    page.go_back()
    expect(page.locator(".preview")).to_contain_text("monthly")
    expect(page.get_by_label("Text")).to_have_value("Second thoughts")
    page.get_by_label("Text").fill("## Plan\nmonthly\n\n## Tax\nnone")
    send_twice(page, "Save")

    page.goto(f"{server}/r/sample/new")
    page.get_by_label("Text").fill("Another page")
    page.get_by_label("Path").fill(name)
    for _ in range(2):
        with page.expect_navigation():
            page.get_by_label("Path").press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("choose another")
    page.goto(f"{server}/r/sample/pages/{name}.md")

    rewrite_plan("yearly")
    follow(page, "Changes")
    teammate_changes("none", "VAT")
    page.go_back()
    press(page, "Preview")
    expect(page.locator("ins mark")).to_have_text("yearly")
    send_twice(page, "Save")
    assert stored() == "## Plan\nyearly\n\n## Tax\nVAT\n"

    teammate_changes("yearly", "yearly\n- a\n- b\n- kept\n- c\n- d")
    page.reload()
    rewrite_plan("never\n- a\n- b\n- kept\n- c\n- d")
    page.get_by_label("Reason").fill(f"Stop billing in {name}")
    teammate_changes("yearly\n- a\n- b\n- kept\n- c\n- d", "weekly\n- a\n- b\n- c\n- d\n- copied")
    theirs = stored()
    press(page, "Save")
    expect(page.locator(".sides pre")).to_contain_text(["weekly", "never"])
    mine = "## Plan\nnever\n- a\n- copied\n- b\n- kept\n- c\n- d"
    page.get_by_label("Text").fill(mine)
    send_twice(page, "Save mine over theirs")
    assert stored() == f"{mine}\n\n## Tax\nVAT\n"

    follow(page, "Changes")
    follow(page, f"Stop billing in {name}")
    page.get_by_text("Undo…").click()
    send_twice(page, "Undo this commit")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Undo")
    assert stored() == theirs
    history = page.request.get(f"{api}/history/{name}.md", headers=headers).json()
    assert len(history["commits"]) == 7, history


def manage_tokens(page: Page, server: str) -> None:
    page.goto(f"{server}/tokens")
    page.get_by_label("Label").fill("laptop")
    send_twice(page, "Make a token")
    expect(page.get_by_role("status")).to_contain_text("not shown twice")
    page.get_by_role("row", name="laptop").get_by_text("Revoke…").click()
    send_twice(page, "Revoke this token")
    expect(page.locator("tbody tr")).to_have_count(1)
    send_twice(page, "Sign out")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def fill_in_invite(page: Page, invite: str, name: str) -> None:
    page.goto(invite)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Email").fill(f"{name}@example.com")


def join(page: Page, invite: str, name: str) -> None:
    fill_in_invite(page, invite, name)
    send_twice(page, "Make my account")
    expect(page.get_by_role("status")).to_contain_text("not shown twice")
    follow(page, "Browse the pages")
    follow(page, "Retrying failed invoices")


def go_back_and_reload(page: Page) -> None:
    """Sends a form again, as a person does when the browser has not kept its answer."""
    page.evaluate("history.back()")
    page.wait_for_timeout(500)
    page.reload()


def return_after_signing_out(page: Page, link: str, server: str) -> None:
    page.goto(link)
    page.goto(f"{server}/r/sample/team")
    press(page, "Make an invite")
    invite = page.locator("#invite-link").inner_text()

    page.goto(f"{server}/r/sample/new")
    page.get_by_label("Text").fill("a private draft")
    page.get_by_label("Path").fill("draft")
    press(page, "Preview")
    press(page, "Sign out")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    page.evaluate("history.back()")
    page.wait_for_timeout(500)
    assert "a private draft" not in page.content()

    fill_in_invite(page, invite, "returning")
    press(page, "Make my account")
    token = page.locator("#token").inner_text()
    expect(page.locator("pre").first).to_contain_text(f"--repo sample --token {token}")
    press(page, "Sign out")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    with page.expect_request(lambda request: request.method == "POST"):
        go_back_and_reload(page)
    assert token not in page.content()
    assert not page.context.cookies()


def read_hostile_page(page: Page, link: str, server: str, token: str) -> None:
    form = f'<form method="post" action="{server}/tokens"><button>Win</button></form>'
    other = Elsewhere(form)
    text = (
        f"<script src='{other.url}/script'></script>\n\n<img src='{other.url}/raw'>\n\n"
        f"![picture]({other.url}/image) [away]({other.url}/link) [run](javascript:alert(1))\n"
    )
    pushed = page.request.post(
        f"{server}/v1/repos/sample/sync/push",
        headers={"Authorization": f"Bearer {token}"},
        data={"files": [{"path": "hostile.md", "content": text}]},
    )
    assert pushed.ok, pushed.text()
    page.goto(link)
    page.goto(f"{server}/r/sample/pages/hostile.md")
    expect(page.locator("article")).to_contain_text("<script src=")
    expect(page.locator(".prose a")).to_have_text(["", "picture", "away"])
    assert not other.visits, other.visits
    page.get_by_role("link", name="away").click()
    page.wait_for_load_state()
    assert other.visits["/link"] is None
    press(page, "Win")
    expect(page.locator("main")).to_contain_text("nothing was done")


def review(page: Page, server: str, token: str, name: str) -> None:
    """A stale section is listed, leads to its marked text, and is dismissed by keyboard."""
    api, headers = f"{server}/v1/repos/sample", {"Authorization": f"Bearer {token}"}
    path, heading, gone = f"{name}.md", f"## Cards of {name}", f"src/{'deep/' * 20}{name}.rs"
    file = {"path": path, "content": f"{heading}\nSee `{gone}`.\n"}
    assert page.request.post(f"{api}/sync/push", headers=headers, data={"files": [file]}).ok
    finding = {"kind": "file_gone", "path": path, "heading": heading, "target": gone}
    section = {"path": path, "heading": heading, "digest": "", "findings": [finding]}
    report = {"time": 1, "sections": [section]}
    assert page.request.put(f"{api}/review/stale", headers=headers, data=report).ok

    follow(page, "Review")
    expect(page.locator(".review")).to_contain_text("contested")
    follow(page, "stale")
    follow(page, f"Cards of {name}")
    expect(page.locator(":target .stale")).to_contain_text(f"{gone} is gone")
    page.go_back()
    page.get_by_role("button", name="Dismiss").press("Enter")
    expect(page.locator(".empty")).to_have_text("Nothing is stale.")


def main(link: str) -> None:
    server, token = link.split("/demo/")
    with chromium() as browser:
        for width in WIDTHS:
            with visitor(browser, width) as page:
                invite = browse(page, server, token)
                correct(page, server, token, f"plan-{width}")
                review(page, server, token, f"cards-{width}")
            with visitor(browser, width) as page:
                join(page, invite, f"guest-{width}")
                manage_tokens(page, server)
        # Not visitors: a refused form is rightly an error on the console.
        return_after_signing_out(browser.new_page(), link, server)
        read_hostile_page(browser.new_page(), link, server, token)
    print("the walk through the web view passed")


if __name__ == "__main__":
    main(sys.argv[1])
