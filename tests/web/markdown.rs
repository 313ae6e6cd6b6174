//! Pages as their authors meant them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::browser::{Browser, all, first, team, unescaped, words};
use crate::support::{RepoApi, eventually};

/// Loads the page until it is whole, since a view waits only briefly for colours and drawings.
fn shown(repo: &RepoApi, ann: &Browser, text: &str, is_whole: impl Fn(&str) -> bool) -> String {
    repo.save("a.md", text);
    let mut html = String::new();
    eventually("the page is whole", || {
        html = first("(?s)(<section.*)</article>", &ann.read("/r/acme/pages/a.md"));
        !html.contains("not drawn yet") && is_whole(&html)
    });
    html
}

fn fenced(language: &str, code: &str) -> String {
    format!("```{language}\n{code}\n```\n")
}

fn drawings(html: &str) -> Vec<String> {
    let decoded = |data| String::from_utf8(STANDARD.decode(data).unwrap()).unwrap();
    all(r#"<img src="data:image/svg\+xml;base64,([^"]*)""#, html).iter().map(decoded).collect()
}

#[test]
fn alerts_alignment_and_footnotes_are_rendered_with_any_line_ends() {
    let (_server, repo, ann) = team();
    let text = "> [!WARNING]\n> Hot.\n\n| a | b | c |\n|:-:|--:|---|\n| 1 | 2 | 3 |\n\n\
        One[^Z] two[^a] three[^z]\n\n<details>\n<summary>More</summary>\n\n- *item*\n\n</details>\n\n\
        ## Notes\n[^a]: Second.\n[^z]: First.\n";
    for text in
        [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r")]
    {
        let html = shown(&repo, &ann, &text, |_| true);
        let alert =
            first(r#"(?s)<blockquote class="alert alert-warning">(.*?)</blockquote>"#, &html);
        assert_eq!(words(&alert), "Warning Hot.");
        assert_eq!(all("<td([^>]*)>", &html), [r#" class="center""#, r#" class="right""#, ""]);
        assert!(first("(?s)<details>(.*)</details>", &html).contains("<li><em>item</em></li>"));
        let links = all(r##"href="#(fn-[^"]*)"##, &html);
        assert_eq!(links, ["fn-1", "fn-2", "fn-1", "fn-2-use-1", "fn-1-use-1", "fn-1-use-2"]);
        assert!(links.iter().all(|id| html.matches(&format!(r#" id="{id}""#)).count() == 1));
        assert!(html.contains(r#"<li id="fn-1">"#) && words(&html).contains("First. ↩"));
    }
}

#[test]
fn code_is_coloured_and_keeps_every_character() {
    let (_server, repo, ann) = team();
    let samples = [
        ("ts", "interface A { b: Array<string> }", "keyword\">interface"),
        ("toml", "name = \"a\"", "key\">name"),
        ("YAML", "on: true # <b>", "comment\">#"),
        ("shell", "if true; then echo 'a'; fi", "keyword\">if"),
        ("dockerfile", "FROM debian", "keyword\">FROM"),
        ("go title=\"a.go\"", "func main() {}", "name\">main"),
        ("rust,no_run", "let é = 1;", "constant\">1"),
        ("python", "def a(): return None", "keyword\">def"),
        ("json", "{\"a\": \"b\"}", "key\">"),
        ("sql", "SELECT a FROM b", "keyword\">SELECT"),
        ("diff", "-a\n+b", "inserted\">+b"),
    ];
    let plain = fenced("no-such-language", "if <a>") + &fenced("json", &"[1]\n".repeat(10_000));
    let text =
        plain + &String::from_iter(samples.map(|(language, code, _)| fenced(language, code)));
    let blocks = |html: &str| all(r#"(?s)<pre tabindex="0"><code>(.*?)</code>"#, html);
    let html =
        shown(&repo, &ann, &text, |html| blocks(html)[2..].iter().all(|it| it.contains("<span")));
    let blocks = blocks(&html);
    assert!(!blocks[..2].concat().contains('<'));
    for (block, (_, code, mark)) in blocks[2..].iter().zip(samples) {
        assert!(block.contains(&format!("<span class=\"code-{mark}")), "{block}");
        assert_eq!(unescaped(&all("(?:^|>)([^<]*)", block).concat()), format!("{code}\n"));
    }
}

#[test]
fn a_diagram_is_an_image_with_its_source_and_one_that_fails_is_only_its_source() {
    let (_server, repo, ann) = team();
    let good = [
        "graph TD\n  A[Zebra<br/>crossing] --> B{Ok?}\n  click A \"javascript:alert(1)\"",
        "sequenceDiagram\n  Zebra->>Bo: Hello",
        "stateDiagram-v2\n  [*] --> Zebra",
        "classDiagram\n  Animal <|-- Zebra",
        "erDiagram\n  Zebra ||--o{ STRIPE : has",
    ];
    let tangle = String::from_iter((0..300).map(|n| format!("n{} --> n{}\n", n / 3, n * 7 % 100)));
    let bad = [
        ("graph TD\n  A[unclosed --> <script>".into(), "could not be drawn"),
        (format!("graph TD\n{tangle}"), "too large"),
        (format!("graph TD\n{}", "%% a comment\n".repeat(2000)), "too large"),
    ];
    let sources = good.iter().copied().chain(bad.iter().map(|(source, _): &(String, _)| &**source));
    let text = String::from_iter(sources.clone().map(|source| fenced("mermaid", source)));
    let html = shown(&repo, &ann, &format!("Live<br>HTML\n\n{text}"), |_| true);

    let drawings = drawings(&html);
    assert_eq!(drawings.len(), good.len());
    assert!(drawings.iter().all(|svg| svg.contains("Zebra") && !svg.contains("javascript:")));
    let shown = all(r#"(?s)<pre tabindex="0"><code>(.*?)\n</code>"#, &html);
    let escaped =
        |source: &str| source.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    assert_eq!(shown, Vec::from_iter(sources.map(escaped)));
    let notes = all(r#"<p class="aside">([^<]*)"#, &html);
    assert_eq!(notes.len(), bad.len());
    assert!(notes.iter().zip(bad).all(|(note, (_, reason))| note.contains(reason)), "{notes:?}");
}

#[test]
fn a_page_has_only_so_many_drawings_and_none_of_its_authors_own() {
    let (_server, repo, ann) = team();
    let own = "data:image/svg+xml;base64,PHN2Zy8+";
    let text = format!("![a]({own}) <img src=\"{own}\"> <img src=\"https://localhost/a.png\">\n\n")
        + &fenced("mermaid", "graph TD\nA-->B").repeat(52);
    let html = shown(&repo, &ann, &text, |_| true);
    assert_eq!((html.matches("<img").count(), html.matches("too many").count()), (50, 2));
}

#[test]
fn a_link_to_a_folder_leads_to_its_readme_which_lists_it() {
    let (_server, repo, ann) = team();
    repo.save("ops/README.md", "## Start\n");
    let links =
        [("a.md", "ops/"), ("b.md", "./ops#start"), ("ops/c.md", "."), ("ops/deep/d.md", "../")];
    for (path, url) in links {
        repo.save(path, &format!("[markdown]({url}) <a href=\"{url}\">HTML</a>"));
        let found =
            all(r##"class="link" href="([^"#]*)"##, &ann.read(&format!("/r/acme/pages/{path}")));
        assert_eq!(found, ["/r/acme/pages/ops/README.md"; 2], "{url}");
    }
    repo.save("other/e.md", "[Another folder](./)");
    let readme = ann.read("/r/acme/pages/ops/README.md");
    let linking = all(r#"<li class="spread"><a href="/r/acme/pages/([^"]*)"#, &readme);
    assert_eq!(linking, links.map(|(path, _)| path));
}

#[test]
fn a_title_loses_neither_its_links_nor_its_badges() {
    let (_server, repo, ann) = team();
    for (line, title) in [
        ("# Pebble [![Build](https://h/b.svg)](https://h/ci) <sup>Coverage</sup>", "Pebble"),
        ("# The [build](https://h/ci)", "The build"),
    ] {
        repo.save("a.md", &format!("{line}\n\nText\n"));
        let html = ann.read("/r/acme/pages/a.md");
        assert_eq!(words(&first("(?s)<h1[^>]*>(.*?)</h1>", &html)), title);
        assert_eq!(html.matches(r#"href="https://h/ci""#).count(), 1, "{line}");
    }
}
