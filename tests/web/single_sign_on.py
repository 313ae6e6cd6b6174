"""Joins from a terminal through a real provider, in Chromium.

usage: single_sign_on.py FOLDER_OF_PROGRAMS PROVIDER_SCRIPT
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, check_output
from typing import IO

from playwright.sync_api import expect, sync_playwright


def line_with(stream: IO[str] | None, text: str) -> str:
    assert stream
    return next(line for line in stream if text in line).split()[-1]


def approve(link: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        # The provider's own pages ask for a font from elsewhere.
        page.route("https://**", lambda route: route.abort())
        page.goto(link)
        page.get_by_text("Continue with single sign-on").click()
        page.fill("[name=login]", "bo")
        page.fill("[name=password]", "any")
        page.get_by_role("button", name="Sign-in").click()
        page.get_by_role("button", name="Continue").click()
        expect(page.locator("main")).to_contain_text("bo@example.com")
        expect(page.locator("main")).to_contain_text(link.split("=")[-1])
        page.get_by_role("button", name="Approve").click()
        expect(page.get_by_role("heading")).to_have_text("Approved")


def main(programs: Path, script: str, stack: ExitStack) -> None:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))

    def start(*command: str | Path, **variables: str) -> Popen[str]:
        env = {"PATH": os.environ["PATH"], **variables}
        process = stack.enter_context(Popen(command, env=env, stdin=PIPE, stdout=PIPE, text=True))
        stack.callback(process.kill)
        return process

    def ctx(person: str, *arguments: str) -> list[str]:
        (scratch / person).mkdir(exist_ok=True)
        home, root = f"HOME={scratch}/{person}.home", f"--root={scratch}/{person}"
        return ["env", "-i", home, str(programs / "ctx"), root, *arguments]

    provider = start("node", script)
    server = start(
        programs / "ctxd",
        CONTEXO_DATA_ROOT=str(scratch / "data"),
        CONTEXO_LISTEN_ADDR="127.0.0.1:0",
        CTXD_LOG="warn",
        CTXD_OIDC_ISSUER=line_with(provider.stdout, "http://"),
        CTXD_OIDC_CLIENT_ID="ctx",
        CTXD_OIDC_CLIENT_SECRET="secret",
    )
    url = line_with(server.stdout, "listening")
    print(url, file=provider.stdin, flush=True)
    line_with(provider.stdout, "ready")

    token = (scratch / "data/admin.token").read_bytes()
    check_output(ctx("ann", "login", "--server", url, "--repo", "acme"), input=token)
    (scratch / "ann/a.md").write_text("heron\n")
    check_output(ctx("ann", "import", "a.md"))
    key = json.loads(check_output(ctx("ann", "invite", "mint", "--json")))["token"]

    joining = Popen(ctx("bo", "join", key, "--server", url), stdin=DEVNULL, stderr=PIPE, text=True)
    stack.callback(joining.kill)
    approve(line_with(joining.stderr, "/device"))
    assert joining.wait(60) == 0
    assert (scratch / "bo/.contexo/a.md").read_text() == "heron\n"
    assert b"bo@example.com" in check_output(ctx("bo", "auth", "status"))


if __name__ == "__main__":
    with ExitStack() as cleanup:
        main(Path(sys.argv[1]), sys.argv[2], cleanup)
