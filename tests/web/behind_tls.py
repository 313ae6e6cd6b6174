"""The site behind Caddy with TLS, on loopback and with no single sign-on, in Chromium.

usage: behind_tls.py FOLDER_OF_PROGRAMS
"""

import socket
import time
from subprocess import run

from browsing import WIDTHS, audit, chromium, follow, press
from playwright.sync_api import Browser, Page, expect
from rig import Rig, rigged, says

CADDYFILE = """{{
    admin off
    auto_https off
    log {{
        level ERROR
    }}
}}
https://localhost:{port} {{
    bind 127.0.0.1
    tls {scratch}/site.pem {scratch}/site.key
    reverse_proxy {server}
}}
"""


def make_certificate(rig: Rig) -> None:
    """From an authority of its own, which `ctx` is told to trust."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    authority = "-subj /CN=authority -keyout authority.key -out authority.pem"
    site = (
        "-subj /CN=localhost -keyout site.key -out site.pem -CA authority.pem -CAkey authority.key"
        " -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    )
    for arguments in (authority, site):
        run(f"{new} {arguments}".split(), cwd=rig.scratch, check=True, capture_output=True)
    rig.variables["SSL_CERT_FILE"] = str(rig.scratch / "authority.pem")


def start_behind_proxy(rig: Rig, knows_its_address: bool) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = f"https://localhost:{port}"
    settings = {"CTXD_PUBLIC_URL": site, "CONTEXO_TRUSTED_PROXIES": "127.0.0.1"}
    rig.start_server(**(settings if knows_its_address else {}))
    make_certificate(rig)
    caddyfile = rig.scratch / "Caddyfile"
    caddyfile.write_text(CADDYFILE.format(port=port, scratch=rig.scratch, server=rig.url))
    rig.start("caddy", "run", "--config", caddyfile, HOME=str(rig.scratch))
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                rig.url = site
                return
        time.sleep(0.1)
    raise AssertionError("Caddy did not start")


def assert_secure_cookie(page: Page) -> None:
    [cookie] = page.context.cookies()
    assert cookie["name"] == "__Host-ctx_session" and cookie["secure"] and cookie["httpOnly"]


def sign_in_and_invite(rig: Rig, page: Page, token: str) -> str:
    page.goto(f"{rig.url}/r/acme/team")
    page.get_by_label("Personal token").fill(token)
    press(page, "Sign in")
    assert_secure_cookie(page)
    press(page, "Make an invite")
    invite = page.locator("#invite-link").inner_text()
    assert invite.startswith(f"{rig.url}/join/"), invite
    return invite


def join_and_open(rig: Rig, page: Page, invite: str) -> None:
    """Bo has an invite and no account, and tries `ctx login` first."""
    page.goto(rig.wait_for_approval("bo", "login").link)
    audit(page)
    says(page, f"ctx join KEY --server {rig.url}")
    rig.ctx("bo", "join", invite.split("/")[-1], "--server", rig.url, "--email", "bo@example.com")

    late = rig.ctx("bo", "open")
    rig.let_pass(3)
    page.goto(late)
    says(page, "over 2 minutes old; run 'ctx open' for a new one")
    assert not page.context.cookies()
    link = rig.ctx("bo", "open", "a")
    assert link.startswith(f"{rig.url}/open/"), link
    page.goto(link)
    assert_secure_cookie(page)
    expect(page.locator("article")).to_contain_text("heron")
    page.goto(link)
    follow(page, "Continue")
    expect(page.locator("article")).to_contain_text("heron")


def approve_as_someone_else(rig: Rig, page: Page, token: str) -> None:
    """Ann signs a terminal in, at a browser where Bo is signed in."""
    waiting = rig.wait_for_approval("laptop", "login")
    assert waiting.link.startswith(f"{rig.url}/device"), waiting.link
    page.goto(waiting.link)
    says(page, "bo@example.com")
    press(page, "Use another account")
    assert not page.context.cookies()
    page.get_by_label("Personal token").fill(token)
    press(page, "Sign in")
    says(page, waiting.code)
    press(page, "Approve")
    waiting.ends(0, "admin@localhost")


def main(rig: Rig, browser: Browser, width: int, knows_its_address: bool) -> None:
    start_behind_proxy(rig, knows_its_address)
    token = rig.found_team()
    ann, bo = (
        browser.new_page(viewport={"width": width, "height": 800}, ignore_https_errors=True)
        for _ in range(2)
    )
    join_and_open(rig, bo, sign_in_and_invite(rig, ann, token))
    approve_as_someone_else(rig, bo, token)


if __name__ == "__main__":
    with chromium() as browser:
        # With no settings, the server has only the proxy's headers to go by.
        for width, knows_its_address in zip(WIDTHS, (True, False), strict=True):
            with rigged() as rig:
                main(rig, browser, width, knows_its_address)
