"""What the walks through the web view share. They use the keyboard, and audit what they see.

The variable AXE names the file axe.min.js.
"""

import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, Route, sync_playwright

WIDTHS = (1280, 360)
MAX_TABS = 400
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Elsewhere(ThreadingHTTPServer):
    """Another site, on loopback, which notes each path that it is asked for and its Referer."""

    def __init__(self, html: str) -> None:
        visits: dict[str, str | None] = {}

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                visits[self.path] = self.headers["Referer"]
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(html.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.visits = visits
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


@dataclass
class Demo:
    """A visitor who is signed in to a demo server as the owner of its repo."""

    page: Page
    server: str
    token: str
    width: int

    def call(self, method: str, path: str, data: object = None) -> Any:
        """Asks the repo's API, which must agree."""
        reply = self.page.request.fetch(
            f"{self.server}/v1/repos/sample/{path}",
            method=method,
            headers={"Authorization": f"Bearer {self.token}"},
            data=data,
        )
        assert reply.ok, reply.text()
        return reply.json() if "json" in reply.headers.get("content-type", "") else reply.text()

    def push(self, path: str, content: str, message: str = "") -> Any:
        file = {"path": path, "content": content, "force": True}
        return self.call("POST", "sync/push", {"files": [file], "message": message})

    def open(self, path: str) -> None:
        self.page.goto(f"{self.server}/r/sample/{path}")
        audit(self.page)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@contextmanager
def visitor(browser: Browser, width: int = 1280) -> Iterator[Page]:
    """A fresh profile, in which any complaint on the console is a failure."""
    page = browser.new_page(viewport={"width": width, "height": 800})
    complaints: list[str] = []

    def note(message: ConsoleMessage) -> None:
        is_refusal = "409" in message.text or "413" in message.text
        is_editors = is_refusal and message.location["url"].endswith("/edit")
        if message.type in ("error", "warning") and not is_editors:
            complaints.append(message.text)

    page.on("console", note)
    page.on("pageerror", lambda error: complaints.append(error.message))
    yield page
    assert not complaints, complaints
    page.close()


def at_each_width(walk: Callable[[Demo], None]) -> None:
    """Takes the demo's sign-in link from the command line."""
    server, token = sys.argv[1].split("/demo/")
    with chromium() as browser:
        for width in WIDTHS:
            with visitor(browser, width) as page:
                page.goto(sys.argv[1])
                walk(Demo(page, server, token, width))
    print(f"{Path(sys.argv[0]).name} passed")


def audit(page: Page) -> None:
    """The page fits the window, and axe finds nothing serious."""
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    page.evaluate(Path(os.environ["AXE"]).read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [
        (fault["id"], [node["html"][:200] for node in fault["nodes"][:3]])
        for fault in found
        if fault["impact"] in ("serious", "critical")
    ]
    assert not serious, (page.url, serious)


def tab_to(target: Locator) -> None:
    target.wait_for()
    for _ in range(MAX_TABS):
        if target.evaluate("element => element === document.activeElement"):
            return
        target.page.keyboard.press("Tab")
    raise AssertionError(f"the Tab key does not reach {target}")


def enter(target: Locator) -> None:
    """Reaches a link or a button by keyboard, uses it, and audits where it leads."""
    tab_to(target)
    leaves = target.evaluate("element => element.matches('a:not([target]), form:valid button')")
    with target.page.expect_navigation() if leaves else nullcontext():
        target.press("Enter")
    audit(target.page)


def follow(page: Page, name: str) -> None:
    enter(page.get_by_role("link", name=name).first)


def press(page: Page, name: str) -> None:
    enter(page.get_by_role("button", name=name))


def send_twice(page: Page, name: str) -> None:
    """As after a double click on a slow link, the browser gets only the second answer."""

    def repeat(route: Route) -> None:
        route.fetch(max_redirects=0)
        route.continue_()

    page.route("**/*", repeat, times=1)
    press(page, name)
