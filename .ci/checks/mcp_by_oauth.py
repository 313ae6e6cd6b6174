"""The official SDK signs in by OAuth at a repo's MCP address, and calls every tool.

CONTEXO_TOKEN is that of the member who answers the consent page.
"""

import asyncio
import html
import os
import re
import sys
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client
from mcp.shared.auth import OAuthClientInformationFull, OAuthClientMetadata, OAuthToken
from mcp_over_http import Session


class Storage:
    tokens: OAuthToken | None = None
    client_info: OAuthClientInformationFull | None = None

    async def get_tokens(self) -> OAuthToken | None:
        return self.tokens

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.tokens = tokens

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client_info

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self.client_info = client_info


class Person:
    """Signs in to the web view, and presses one button of the consent page."""

    def __init__(self, answer: str) -> None:
        self.answer = answer
        self.told: list[dict[str, str]] = []

    async def visit(self, link: str) -> None:
        server = link.split("/oauth/")[0]
        async with httpx2.AsyncClient(
            base_url=server, headers={"Origin": server}
        ) as browser:
            await browser.post("/sign-in", data={"token": os.environ["CONTEXO_TOKEN"]})
            page = (await browser.get(link)).text
            ask = re.search(r'name="ask" value="([^"]+)', page)
            assert ask and "Official SDK" in page, page
            form = {"ask": html.unescape(ask[1]), "answer": self.answer}
            reply = await browser.post("/oauth/authorize", data=form)
        self.told.append(dict(parse_qsl(urlsplit(reply.headers["location"]).query)))

    async def come_back(self) -> AuthorizationCodeResult:
        return AuthorizationCodeResult(**self.told[-1])


async def check(url: str, answer: str) -> None:
    storage, person = Storage(), Person(answer)
    metadata = OAuthClientMetadata.model_validate(
        {"client_name": "Official SDK", "redirect_uris": ["http://127.0.0.1:9/back"]}
    )
    auth = OAuthClientProvider(url, metadata, storage, person.visit, person.come_back)
    async with (
        create_mcp_http_client(auth=auth) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        session = Session(client)
        await session.read()
        first = storage.tokens
        # The SDK now takes its access token for expired.
        auth.context.token_expiry_time = 1
        if answer == "write":
            await session.write("by-oauth")
        else:
            await session.fail_to_write()
        listed = {tool.name for tool in (await client.list_tools()).tools}
    assert session.called == listed, listed
    assert first and storage.tokens and len(person.told) == 1
    assert storage.tokens.refresh_token != first.refresh_token
    print(f"by OAuth, allowed to {answer}: refreshed, and called {len(listed)} tools")


if __name__ == "__main__":
    for answer in ["read", "write"]:
        asyncio.run(check(sys.argv[1], answer))
