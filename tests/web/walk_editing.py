"""Previews, settles a conflict, adds a picture, and moves, protects, deletes and restores a page.

Takes the link that `ctxd serve --demo` prints.
"""

import base64

from browsing import Demo, at_each_width, follow, press, send_twice, tab_to
from playwright.sync_api import FilePayload, Page, expect

TEXT = """---
title: Billing
tags: [money]
---
## Plan
We bill monthly.

## Tax
none

[^why]: Finance asked.
"""
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def type_in(page: Page, label: str, text: str) -> None:
    tab_to(page.get_by_label(label))
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(text)


def choose(page: Page, name: str, content: bytes) -> None:
    tab_to(page.get_by_label("Picture"))
    file = FilePayload(name=name, mimeType="image/png", buffer=content)
    page.get_by_label("Picture").set_input_files(file)


def edit(demo: Demo, path: str) -> None:
    page = demo.page
    demo.open(f"edit/{path}?part=1")
    type_in(page, "Text", "## Plan\nWe bill yearly.[^why]")
    press(page, "Preview")
    expect(page.locator(".preview h1")).to_have_text("Billing")
    expect(page.locator(".preview")).to_contain_text("Finance asked.")

    demo.push(path, TEXT.replace("monthly", "weekly"), "Cash is short")
    press(page, "Save")
    expect(page.locator(".dispute")).to_contain_text("Cash is short")
    expect(page.locator(".dispute del mark")).to_contain_text("weekly")
    press(page, "Save mine over theirs")
    expect(page.locator("#s-plan")).to_contain_text("yearly")


def add_picture(demo: Demo, path: str) -> None:
    page = demo.page
    demo.open(f"edit/{path}?part=2")
    type_in(page, "Text", "## Tax\nSee the chart.")
    choose(page, "huge.png", PIXEL + bytes(30 << 20))
    press(page, "Add the picture")
    expect(page.get_by_role("alert")).to_contain_text("huge.png")
    expect(page.get_by_label("Text")).to_have_value("## Tax\nSee the chart.")

    choose(page, "chart.png", PIXEL)
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("chart.png")
    press(page, "Save")
    expect(page.locator("#s-tax img")).to_have_js_property("naturalWidth", 1)


def arrange(demo: Demo, path: str) -> None:
    page = demo.page
    follow(page, "Rename or move")
    type_in(page, "New path", f"law/{path}")
    type_in(page, "Reason", "It is a rule")
    send_twice(page, "Move the page")
    expect(page.get_by_role("status")).to_contain_text("Moved")
    demo.open(f"pages/{path}")
    expect(page.locator(".head .path")).to_have_text(f"law/{path}")
    expect(page.locator("#s-tax img")).to_have_js_property("naturalWidth", 1)

    for verb, news in (("Protect", "now protected"), ("Unprotect", "no longer")):
        follow(page, verb)
        send_twice(page, verb)
        expect(page.get_by_role("status")).to_contain_text(news)

    follow(page, "Delete")
    send_twice(page, "Delete the page")
    demo.open("")
    follow(page, "Deleted pages")
    follow(page, f"Restore law/{path}")
    send_twice(page, "Restore the page")
    expect(page.locator("#s-plan")).to_contain_text("yearly")

    first = demo.call("GET", f"history/law/{path}?follow=true")["commits"][-1]["sha"]
    demo.open(f"pages/law/{path}?at={first}")
    follow(page, "Restore this version")
    send_twice(page, "Restore this version")
    expect(page.locator("#s-plan")).to_contain_text("monthly")


def walk(demo: Demo) -> None:
    path = f"billing-{demo.width}.md"
    demo.push(path, TEXT)
    edit(demo, path)
    add_picture(demo, path)
    arrange(demo, path)


if __name__ == "__main__":
    at_each_width(walk)
