use serde_json::json;

use crate::browser::{all, first, team};
use crate::support::{encode, page};

/// Would end an attribute, and then be an element.
fn markup(place: &str) -> String {
    format!("\"'><x-{place} onclick=1>")
}

#[test]
fn markup_from_any_source_shows_as_text_in_every_view() {
    let (_server, repo, ann) = team();
    let [old_path, path] = ["folder", "path"].map(|place| format!("{}/{0}.md", markup(place)));
    let version = |word: &str| {
        let [field, title, heading, body] = ["field", "title", "heading", "body"].map(markup);
        let front = json!({&field: format!("{field} {word}"), "title": title, "type": field, "tags": [field]});
        format!(
            "---\n{front}\n---\n## {heading}\nzebra {word} {body}\n\n<x-block>\n\n## {word} {heading}\n{word}\n"
        )
    };
    // Git has no room for angle brackets in an author's name.
    let author = "a\" onclick=\"x-author' &amp; z";
    for word in ["one", "two"] {
        let file = json!([{"path": old_path, "content": version(word), "force": true}]);
        repo.push_with(file, json!({"message": markup("message"), "author_name": author})).ok();
        let text = format!("{} {word}", markup("pack"));
        let log = json!({
            "model": text, "system_prompt": text, "prompts": [{"role": text, "content": text}],
            "steps": [{"tool": markup("tool"), "parameters": {"a": text}, "output": text.repeat(20)}],
            "outputs": [{"name": text, "content": text}],
        });
        assert!(repo.api.post(&repo.target(&format!("packs?label={word}")), &log).status < 300);
    }
    let edit = repo.sha_of(&old_path);
    repo.rename(&old_path, &path);
    repo.save("bad.md", &format!("---\n: [{}\n---\n", markup("yaml")));
    ann.post("/r/acme/team", &[("label", &markup("label"))]);

    let path = encode(&path);
    let views: [(String, &[&str]); 13] = [
        (String::new(), &["path", "field"]),
        (
            format!("/pages/{path}"),
            &["path", "title", "field", "heading", "body", "block", "message"],
        ),
        ("/pages/bad.md".into(), &["yaml"]),
        (format!("/evolution/{path}"), &["path", "folder", "heading", "message"]),
        (format!("/diff/{path}?to={edit}"), &["field", "heading", "body", "message"]),
        ("/changes".into(), &["path", "message"]),
        (format!("/commits/{edit}"), &["folder", "field", "heading", "body", "message"]),
        (
            format!("/edit/{path}?at={}", repo.sha_of(&format!("{}/{0}.md", markup("path")))),
            &["path", "field", "heading", "body"],
        ),
        (format!("/search?q=zebra+{}", encode(&markup("query"))), &["query", "heading", "path"]),
        ("/runs".into(), &["pack"]),
        ("/runs/one".into(), &["pack", "tool"]),
        ("/drift?a=one&b=two".into(), &["pack", "tool"]),
        ("/team".into(), &["label"]),
    ];
    for (view, places) in views {
        let html = ann.read(&format!("/r/acme{view}"));
        assert!(!html.contains("<x-") && !html.contains("\" onclick"), "{view}: {html}");
        let shown = html.replace("&#60;", "&lt;");
        for place in places {
            assert!(shown.contains(&format!("&lt;x-{place}")), "{view} lacks {place}: {html}");
        }
    }
    let evolution = ann.read(&format!("/r/acme/evolution/{path}"));
    assert!(evolution.contains("a&#34; onclick=&#34;x-author&#39; &#38;amp;"), "{evolution}");
    let error = ann.get(&format!("/r/acme/diff/{path}?to={}", encode(&markup("sha"))));
    assert!(error.text().contains("&#60;x-sha") && !error.text().contains("<x-"));
    let whole = ann.get(&first(r#"href="([^"]+)">Whole text"#, &ann.read("/r/acme/runs/one")));
    assert!(whole.text().contains("&#60;x-pack") && !whole.text().contains("<x-"));
}

#[test]
fn only_web_links_and_links_to_pages_are_live_and_no_image_loads() {
    let (_server, repo, ann) = team();
    repo.save("wiki/entities/Big Bank.md", &page("## Fees\n"));
    let body = "[a](javascript:alert(1)) [b](JaVa&#115;cript:x) <data:text/html,x> [c](//localhost/x)\n\
        [d](/sign-in/oidc) [[javascript:x]] [[missing]] ![e](http://localhost/e.png)\n\
        [[big bank#Fees|f]] [g](../entities/Big%20Bank.md) [h](#Later) [i][late]\n\n\
        ## Later\n| a |\n|--:|\n| 1 |\n\n[late]: https://localhost/i\n";
    repo.save("wiki/concepts/a.md", &page(body));
    let article =
        first("(?s)(<section.*)</article>", &ann.read("/r/acme/pages/wiki/concepts/a.md"));
    assert_eq!(
        all(r#"<a class="(?:link|image)" href="([^"]*)""#, &article),
        [
            "http://localhost/e.png",
            "/r/acme/pages/wiki/entities/Big%20Bank.md#s-fees",
            "/r/acme/pages/wiki/entities/Big%20Bank.md",
            "#s-later",
            "https://localhost/i"
        ]
    );
    assert!(!article.contains("<img") && !article.contains("style="), "{article}");
    assert!(article.contains(r#"id="s-later""#));
}
