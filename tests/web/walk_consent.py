"""Connecting a client by OAuth, and disconnecting it. Usage: walk_consent.py SIGN_IN_LINK"""

import base64
import hashlib
from urllib.parse import parse_qs, urlencode, urlsplit

from browsing import Demo, Elsewhere, at_each_width, audit, enter, press, tab_to
from playwright.sync_api import expect

VERIFIER = "a-verifier-that-has-the-forty-three-characters"
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).rstrip(b"=")
CLIENT_PAGE = '<html lang="en"><title>Chat</title><main><h1>Chat</h1></main>'
# As a client that lives in a page does it: across origins, with a header that needs a preflight.
FETCH = """async ([url, body]) => {
    const headers = {"MCP-Protocol-Version": "2026-07-28"};
    return (await fetch(url, {method: body ? "POST" : "GET", headers, body})).json();
}"""


def walk(demo: Demo) -> None:
    page, site = demo.page, Elsewhere(CLIENT_PAGE)
    resource = f"{demo.server}/v1/repos/sample/mcp"
    press(page, "Sign out")
    page.goto(site.url)
    metadata = f"{demo.server}/.well-known/oauth-authorization-server"
    issuer = page.evaluate(FETCH, [metadata, None])
    description = f'{{"client_name": "{"Chat" * 20}", "redirect_uris": ["{site.url}/back"]}}'
    client = page.evaluate(FETCH, [issuer["registration_endpoint"], description])
    fields = {"client_id": client["client_id"], "redirect_uri": f"{site.url}/back"}
    pkce = {"code_challenge": CHALLENGE.decode(), "code_challenge_method": "S256"}
    query = urlencode({**fields, **pkce, "response_type": "code", "resource": resource})
    link = f"{issuer['authorization_endpoint']}?{query}"

    page.goto(link)
    tab_to(page.get_by_label("Personal token"))
    page.keyboard.type(demo.token)
    press(page, "Sign in")
    expect(page.get_by_role("heading")).to_have_text("Connect a client to sample?")
    expect(page.locator("main")).to_contain_text("sends you to 127.0.0.1")
    press(page, "Deny")
    assert page.url.startswith(f"{site.url}/back?error=access_denied"), page.url
    page.goto(link)
    press(page, "Allow reading only")
    code = parse_qs(urlsplit(page.url).query)["code"][0]
    proof = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
    tokens = page.evaluate(FETCH, [issuer["token_endpoint"], urlencode({**fields, **proof})])

    def ping() -> int:
        headers = {"Authorization": f"Bearer {tokens['access_token']}"}
        message = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return page.request.post(resource, headers=headers, data=message).status

    assert ping() == 200
    page.goto(f"{demo.server}/tokens")
    audit(page)
    row = page.get_by_role("row", name="Only reads sample")
    enter(row.get_by_text("Revoke…"))
    press(page, "Disconnect this client")
    expect(page.get_by_role("status")).to_contain_text("Disconnected")
    assert ping() == 401


if __name__ == "__main__":
    at_each_width(walk)
