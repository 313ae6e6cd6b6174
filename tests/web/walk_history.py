"""Walks through a page's history in a browser. Give it the link that `ctxd serve --demo` prints."""

from browsing import Demo, at_each_width, enter, follow, press, tab_to
from playwright.sync_api import expect

NOTES = "# Notes\n\n### Setup\nRun the installer.\n\n### Limits\nTen jobs.\n\n"
PLAN = "## Plan\nThe invoice is sent after 10 days.\n\n"
TAX = "## Tax\nNone.\n\n### Setup\nAsk the zebra office.\n\n"
CHAT = [
    {"role": "user", "content": "Raise the limit"},
    {
        "role": "assistant",
        "content": "I will look first.",
        "tool_calls": [{"id": "1", "function": {"name": "read_page"}}],
    },
    {"role": "assistant", "content": "It is twenty now."},
]


def search(demo: Demo, words: str) -> None:
    demo.open("search")
    tab_to(demo.page.get_by_role("searchbox", name="Search"))
    demo.page.keyboard.type(words)
    press(demo.page, "Search")


def walk(demo: Demo) -> None:
    page, path, run = demo.page, f"history-{demo.width}.md", f"run-{demo.width}"
    demo.push(path, NOTES + PLAN + TAX + "## Queue\nQuokka brokers carry the jobs.\n")
    plan = PLAN.replace("The", "The trial is free.\n\nThe").replace("10", "30")
    text = NOTES.replace("Ten", "Twenty") + TAX + plan
    request = {
        "files": [{"path": path, "content": text, "force": True}],
        "message": "Simplify the jobs\n\nNobody could operate the wombats.",
        "agent": "codex",
        "run": run,
    }
    demo.call("POST", "sync/push", request)
    demo.call("POST", f"packs?label={run}", CHAT)

    demo.open(f"diff/{path}")
    expect(page.get_by_text("moved above “Plan”")).to_be_visible()
    expect(page.locator("del mark")).to_have_text(["Ten", "10"])

    follow(page, "Read this version")
    expect(page.get_by_label("History of Limits")).to_contain_text("with codex")
    expect(page.get_by_label("History of Setup")).not_to_contain_text("codex")
    follow(page, "See the run")
    expect(page.locator("ol.rows > li")).to_contain_text(["Raise", "look", "read_page", "twenty"])

    demo.open("changes")
    expect(page.locator(".rows > li").first).to_contain_text("Nobody could operate")
    enter(page.locator(".rows .name").first)
    expect(page.locator("ins").first).to_be_visible()

    search(demo, "wombats")
    follow(page, "Simplify the jobs")
    expect(page.get_by_role("heading", level=1)).to_have_text("Simplify the jobs")
    search(demo, "quokka jobs")
    enter(page.locator(".rows .name").first)
    expect(page.locator("#removed")).to_contain_text("Quokka")
    search(demo, "zebra")
    enter(page.locator(".rows .name").first)
    expect(page.locator(":target ~ p").first).to_contain_text("zebra")


if __name__ == "__main__":
    at_each_width(walk)
