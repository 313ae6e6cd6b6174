"""A page with each kind of markdown, by keyboard, in light and in dark."""

from browsing import Demo, at_each_width, audit, enter, follow, tab_to
from playwright.sync_api import expect

KINDS = ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
ALERTS = "\n".join(f"> [!{kind}]\n> Mind the gap.\n" for kind in KINDS)
PAGE = f"""# Deploying

<p align="center">Press <kbd>Ctrl</kbd>,<br>and keep a Vec<String>.</p>

{ALERTS}
- [x] Build[^why]
- [ ] Ship, as [the folder](./) says

| Step | {"Unbroken" * 20} |
|:-:|--:|
| one | 12 |

```ts
// {"A long line. " * 20}
export function ship(name: string) {{ return {{ name, tries: 3, to: "prod" }}; }}
```

```diff
-old
+new
```

```mermaid
graph LR
  Build --> Test --> Review --> Stage --> Ship
```

<details><summary>Rolling back</summary>

## Steps

Run it **again**.

</details>

## Notes

[^why]: It is quick.
"""


def walk(demo: Demo) -> None:
    page = demo.page
    demo.push("ops/README.md", "# Operations\n")
    demo.push("ops/deploying.md", PAGE)
    demo.open("pages/ops/deploying.md")
    diagram = page.get_by_role("img", name="A diagram")
    for _ in range(50):
        if diagram.count():
            break
        page.reload()
    assert diagram.evaluate("image => image.decode().then(() => image.naturalWidth > 0)")
    expect(page.locator(".code-keyword").first).to_have_text("export function ")
    expect(page.get_by_text("keep a Vec<String>")).to_have_css("text-align", "center")
    expect(page.get_by_role("cell", name="12")).to_have_css("text-align", "right")

    for wide in (page.locator("article table"), page.locator("article pre").first):
        tab_to(wide)
        wide.press("ArrowRight")
        expect(wide).not_to_have_js_property("scrollLeft", 0)
    enter(page.get_by_text("The diagram's source"))
    expect(page.get_by_text("Build --> Test")).to_be_visible()
    expect(page.get_by_role("heading", name="Steps")).to_be_hidden()
    enter(page.get_by_text("Rolling back"))
    expect(page.get_by_role("heading", name="Steps")).to_be_visible()
    page.emulate_media(color_scheme="dark")
    audit(page)

    follow(page, "Footnote 1")
    expect(page.locator(":target")).to_contain_text("It is quick.")
    follow(page, "Back to use 1")
    expect(page.locator(":target")).to_have_text("1")
    follow(page, "the folder")
    expect(page.get_by_role("heading", level=1)).to_have_text("Operations")


if __name__ == "__main__":
    at_each_width(walk)
