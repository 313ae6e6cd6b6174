//! Links that people write, and those in the margin.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use crate::browser::{all, first, team, unescaped, words};

fn live_links(html: &str) -> Vec<String> {
    all(r#"<a class="link" href="([^"]*)"#, html)
}

fn has_anchor(html: &str, link: &str) -> bool {
    let id = |anchor| percent_encoding::percent_decode_str(anchor).decode_utf8_lossy();
    link.split_once('#')
        .is_none_or(|(_, anchor)| html.contains(&format!(r#" id="{}""#, id(anchor))))
}

#[test]
fn every_usual_way_to_write_a_link_finds_its_page_and_its_place() {
    let (_server, repo, ann) = team();
    let target = "---\ntitle: The plan\naliases: [Road map]\n---\n## What's next?\n## Notes\n## Notes\n\
        <a name=\"old-spot\"></a>\nText <!-- unseen -->\n\n<!--\nunseen\n-->\n### Own {#stated}\n```\nnever closed\n## After a fence\n";
    repo.save("docs/team/old.md", target);
    repo.rename("docs/team/old.md", "docs/team/plan.md");
    let written = [
        "| a |\n|---|\n| [[plan\\|shown]] |",
        "## See [[team/plan]]",
        "[[road map]]",
        "[[old]]",
        "[a](docs/team/old.md)",
        "[a](docs/team/plan.md#whats-next)",
        "[a](docs/team/plan.md#notes-1)",
        "[a](docs/team/plan.md#old-spot)",
        "[a](docs/team/plan.md#stated)",
        "[a](docs/team/plan.md#after-a-fence)",
        "[a](docs/team/plan.md?plain=1)",
    ];
    for (number, link) in written.iter().enumerate() {
        repo.save(&format!("from{number:02}.md"), link);
        let link = &live_links(&ann.read(&format!("/r/acme/pages/from{number:02}.md")))[0];
        assert!(link.starts_with("/r/acme/pages/docs/team/plan.md"), "{link}");
        assert!(has_anchor(&ann.read(link), link), "{link}");
    }
    repo.save("other/plan.md", "A namesake.");
    repo.save("other/a.md", "[[plan]] `[[road map]]`");
    let html = ann.read("/r/acme/pages/docs/team/plan.md");
    assert!(!html.contains("unseen"));
    assert_eq!(
        all(r#"<li class="spread"><a href="/r/acme/pages/([^"]*)"#, &html),
        Vec::from_iter((0..written.len()).map(|number| format!("from{number:02}.md")))
    );
    assert!(ann.read("/r/acme").contains("<bdi>The plan</bdi>"));
    assert_eq!(ann.get("/r/acme/").header("location"), "/r/acme");
}

#[test]
fn a_link_holds_after_both_of_its_pages_have_moved() {
    let (_server, repo, ann) = team();
    for path in ["old/plan.md", "gone/plan.md"] {
        repo.save(path, path);
    }
    repo.save("old/from.md", "[a](./plan.md)");
    repo.save("gone/from.md", "[a](./plan.md)");
    repo.remove("gone/plan.md");
    repo.rename("old/plan.md", "new/aims.md");
    repo.rename("old/from.md", "far/from.md");
    let links = |page: &str| live_links(&ann.read(&format!("/r/acme/pages/{page}")));
    assert_eq!(links("far/from.md"), ["/r/acme/pages/new/aims.md"]);
    assert_eq!(links("gone/from.md"), [""; 0]);
    let html = ann.read("/r/acme/pages/new/aims.md");
    assert_eq!(all(r#"<li class="spread"><a href="/r/acme/pages/([^"]*)"#, &html), ["far/from.md"]);
}

#[test]
fn bare_addresses_and_runs_are_live() {
    let (_server, repo, ann) = team();
    let log = json!({"model": "m", "steps": [{"tool": "read", "parameters": {"a": "x".repeat(2000) + "end"}}]});
    assert!(repo.api.post(&repo.target("packs"), &log).status < 300);
    let hash = first(r#"href="/r/acme/runs/(\w+)"#, &ann.read("/r/acme/runs"));
    repo.save(
        "a.md",
        &format!("See https://localhost/a_(b). Run ctx://{hash}.\n\n    https://localhost/code\n"),
    );
    let links = live_links(&ann.read("/r/acme/pages/a.md"));
    assert_eq!(links, ["https://localhost/a_(b)", &format!("/r/acme/runs/{hash}")]);
    assert!(
        ann.read(&first(r#"href="([^"]+)">All parameters"#, &ann.read(&links[1]))).contains("xend")
    );
}

#[test]
fn the_margin_leads_to_its_section_through_renames_and_repeated_headings() {
    let (_server, repo, ann) = team();
    repo.save("a.md", "Intro\n## Log\none\n");
    repo.save("a.md", "Intro\n## Log\none\n## Log\ntwo\n## Idea\nWe bill monthly.\n");
    repo.save("a.md", "Intro!\n## Log\none\n## Log\ntwo!\n## Idea\nWe bill monthly.\n");
    repo.save("a.md", "Intro!\n## Log\none\n## Log\ntwo!\n## *Plan*\nWe bill monthly.\n");
    let html = ann.read("/r/acme/pages/a.md");
    let opened = |link: &String| {
        let anchor = link.rsplit('#').next().unwrap();
        words(&first(
            &format!(r#"(?s)class="change" id="{anchor}">(.*?)</section>"#),
            &ann.read(link),
        ))
    };
    let changes =
        Vec::from_iter(all(r#"href="([^"]*/diff/[^"]*#[^"]*)"#, &html).iter().map(opened));
    let expected = ["added Intro", "Intro!", "added one", "added two", "two!", "Idea + added"];
    assert_eq!(changes.len(), expected.len(), "{changes:?}");
    for (change, expected) in changes.iter().zip(expected) {
        assert!(change.replace(" !", "!").contains(expected), "{change} lacks {expected}");
    }
    assert!(html.find("<aside").unwrap() < html.find("<p>Intro!").unwrap());
}

#[test]
fn a_removed_hit_opens_at_its_marked_text() {
    let (_server, repo, ann) = team();
    repo.save("a.md", "## Log\nkept\n\n## Log\nkept too\n\nWe tried brokers.\n");
    repo.save("a.md", "## Log\nkept\n\n## Log\nkept too\n");
    let link = first(r#"class="name" href="([^"]+)"#, &ann.read("/r/acme/search?q=brokers"));
    assert!(link.ends_with("#removed"), "{link}");
    assert_eq!(
        all(r#"<del class="gone" id="removed">([^<]*)"#, &ann.read(&link)),
        ["We tried brokers."]
    );
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn every_link_on_a_real_page_opens_at_its_anchor_unless_its_author_got_that_wrong() {
    let (server, _, ann) = team();
    let corpus = crate::support::corpus();
    server.import(corpus.path(), "docs");
    server.add_member("docs", "ann", "reader");
    let (mut pages, mut followed, mut missed) = (HashMap::new(), 0, BTreeSet::new());
    for path in server.repo("docs").paths() {
        let own = format!("/r/docs/pages/{}", crate::support::encode(&path));
        for link in all(r##"href="((?:/r/docs/(?:pages|diff|commits)/|#)[^"]*)"##, &ann.read(&own))
        {
            let link =
                if link.starts_with('#') { format!("{own}{link}") } else { unescaped(&link) };
            let url = link.split('#').next().unwrap();
            let html = pages.entry(url.to_owned()).or_insert_with(|| ann.read(url));
            followed += 1;
            if !has_anchor(html, &link) {
                missed.insert(link.rsplit('/').next().unwrap().to_owned());
            }
        }
    }
    println!("{followed} links followed");
    assert!(followed > 1000);
    // These pages have no heading with those words.
    assert_eq!(
        Vec::from_iter(missed),
        [
            "community.md#s-slack-channel-1",
            "exposition_formats.md#s-text-format-details",
            "exposition_formats.md#s-text-format-example",
            "native_histograms.md#s-limit-bucket-count-and-resolution",
            "native_histograms.md#s-limit-the-bucket-count",
            "native_histograms.md#s-open-metrics",
            "node-exporter.md#s-tarball-installation"
        ]
    );
}
