"""A page's pictures show, and an SVG that is opened by itself runs nothing and loads nothing."""

import base64

from browsing import Demo, Elsewhere, at_each_width, tab_to
from playwright.sync_api import expect

DOT = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
PAGE = """# Flow

![The flow](/assets/flow.svg) <img src="dot.gif" alt="A dot"> ![A lost one](lost.png)

See it [at full size](/assets/flow.svg).
"""


def drawing(elsewhere: str) -> bytes:
    return f"""<svg xmlns="http://www.w3.org/2000/svg" width="2000" height="200">
        <style>@import url({elsewhere}/style); rect {{ fill: rgb(0, 128, 0) }}</style>
        <rect width="2000" height="200"/>
        <image href="{elsewhere}/image" width="9" height="9"/>
        <script>document.querySelector("rect").remove()</script>
    </svg>""".encode()


def walk(demo: Demo) -> None:
    page, elsewhere = demo.page, Elsewhere("")
    demo.call("PUT", "pictures/docs/dot.gif", DOT)
    demo.call("PUT", "pictures/public/assets/flow.svg", drawing(elsewhere.url))
    demo.push("docs/flow.md", PAGE)
    demo.open("pages/docs/flow.md")
    for name in ("The flow", "A dot"):
        picture = page.get_by_role("img", name=name)
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth > 0)")
    expect(page.get_by_text("A lost one")).to_be_visible()
    link = page.get_by_role("link", name="at full size")
    tab_to(link)

    # In a window of its own, since the browser complains of what it blocks.
    assert page.context.browser
    with page.context.browser.new_context(storage_state=page.context.storage_state()) as context:
        alone = context.new_page()
        alone.goto(demo.server + str(link.get_attribute("href")))
        expect(alone.locator("rect")).to_have_css("fill", "rgb(0, 128, 0)")
    assert not elsewhere.visits, elsewhere.visits


if __name__ == "__main__":
    at_each_width(walk)
