"""Members, tokens and the link of `ctx open`. Usage: walk_team.py SIGN_IN_LINK"""

from typing import Any

from browsing import Demo, at_each_width, audit, enter, follow, press, tab_to
from playwright.sync_api import Locator, expect


def post(demo: Demo, path: str, token: str, data: object) -> Any:
    headers = {"Authorization": f"Bearer {token}"}
    reply = demo.page.request.post(f"{demo.server}/v1/{path}", headers=headers, data=data)
    assert reply.ok, reply.text()
    return reply.json()


def confirm(row: Locator, word: str) -> None:
    enter(row.get_by_text(f"{word}…"))
    enter(row.get_by_role("button", name=word))


def change_and_remove(demo: Demo, name: str) -> None:
    page = demo.page
    demo.open("team")
    tab_to(page.get_by_role("combobox", name=f"Role of {name}"))
    page.keyboard.press("ArrowUp")
    press(page, f"Save the role of {name}")
    expect(page.get_by_role("status")).to_have_text(f"Saved: {name} now has the role reader.")
    confirm(page.get_by_role("listitem").filter(has_text=f"{name}@"), "Remove")
    expect(page.get_by_role("listitem")).to_contain_text("Spring intake")
    press(page, "Remove from the team")
    expect(page.get_by_role("status")).to_contain_text("That ended the invite “Spring intake”")


def open_and_lock_out(demo: Demo, token: str) -> None:
    page = demo.page
    link = post(demo, "sessions/links", token, {})["url"]
    page.goto(f"{link}?next=/tokens")
    expect(page.get_by_role("heading")).to_have_text("Change accounts?")
    audit(page)
    press(page, "Change accounts")
    row = page.get_by_role("row", name="signed you in here")
    confirm(row, "Revoke")
    expect(page.locator("main")).to_contain_text("You will be locked out")
    follow(page, "Keep it")
    confirm(row, "Revoke")
    press(page, "Revoke it anyway")
    expect(page.get_by_role("status")).to_contain_text("has signed you out")
    expect(page.locator("main")).to_contain_text("ctx open")


def walk(demo: Demo) -> None:
    name = f"Guest{demo.width}"
    key = demo.call("POST", "invite-keys", {"label": "Spring intake"})["token"]
    person = {"key": key, "name": name, "email": f"{name}@example.com"}
    token = post(demo, "auth/signup", "", person)["token"]
    change_and_remove(demo, name)
    open_and_lock_out(demo, token)


if __name__ == "__main__":
    at_each_width(walk)
