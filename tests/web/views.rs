use serde_json::json;

use crate::browser::{all, first, team, words};
use crate::support::page;

#[test]
fn a_page_names_who_began_and_last_changed_each_section_and_keeps_every_version() {
    let (_server, repo, ann) = team();
    let old = repo
        .by("bo")
        .save("a.md", "\u{feff}# Billing\r\n\r\n## Plan\r\nmonthly\r\n## Tax\r\nnone\r\n");
    repo.by("cy").save("a.md", "# Billing\n\n## Plan\nyearly\n## Tax\nnone\n");
    let html = ann.read("/r/acme/pages/a.md");
    assert_eq!(all("<h[12][^>]*>([^<]*)", &html), ["Billing", "Plan", "Tax"]);
    let origins: Vec<_> =
        all("(?s)(<aside.*?</aside>)", &html).iter().map(|one| words(one)).collect();
    assert!(origins[0].starts_with("Begun by bo") && origins[0].contains("Last changed by cy"));
    assert!(origins[1].starts_with("Begun by bo") && !origins[1].contains("cy"));

    let earlier = ann.read(&format!("/r/acme/pages/a.md?at={old}"));
    assert_eq!(all("<h[12][^>]*>([^<]*)", &earlier), ["Billing", "Plan", "Tax"]);
    assert!(earlier.contains("monthly") && earlier.contains("earlier version"));
    assert!(!earlier.contains("<aside"));
    repo.remove("a.md");
    let deleted = ann.read("/r/acme/pages/a.md");
    assert!(deleted.contains("was deleted") && deleted.contains("yearly"));
    assert!(ann.read("/r/acme/diff/a.md").contains("<del>yearly</del>"));
    assert_eq!(ann.get("/r/acme/pages/never.md").status, 404);
}

#[test]
fn a_retired_page_is_marked_on_itself_in_the_list_and_among_the_hits() {
    let (_server, repo, ann) = team();
    repo.save("old.md", "Status: Superseded by [[new]]\n\nWe use Kafka.\n");
    repo.save("new.md", "We use a table.\n");
    repo.save("odd.md", "---\nsuperseded_by: '[[<q>x]]'\n---\n");
    for url in ["/r/acme/pages/old.md", "/r/acme/search?q=kafka"] {
        let html = ann.read(url);
        assert!(words(&html).contains("superseded new.md replaces this page"), "{html}");
        assert!(html.contains(r#"href="/r/acme/pages/new.md""#));
    }
    assert_eq!(all(r#"badge removed">(\w+)"#, &ann.read("/r/acme")), ["superseded"; 2]);
    let odd = ann.read("/r/acme/pages/odd.md");
    assert!(odd.contains("no such page") && !odd.contains("<q>"), "{odd}");
}

#[test]
fn a_version_is_placed_among_its_neighbours_across_a_move() {
    let (_server, repo, ann) = team();
    let mut shas = vec![repo.save("a.md", "one"), repo.save("a.md", "two")];
    shas.extend([repo.rename("a.md", "b.md"), repo.save("b.md", "three")]);
    for (at, sha) in shas.iter().enumerate() {
        let html = ann.read(&format!("/r/acme/pages/b.md?at={sha}"));
        assert!(html.contains(&format!("Version {} of 4", at + 1)), "{html}");
        let neighbours = [at.wrapping_sub(1), at + 1].map(|at| Some(&shas.get(at)?[..12]));
        assert_eq!(
            all(r#"\?at=(\w+)" rel"#, &html),
            Vec::from_iter(neighbours.into_iter().flatten())
        );
    }
}

#[test]
fn links_lead_to_the_same_pages_however_many_a_page_has() {
    let (_server, repo, ann) = team();
    for path in
        ["z/Café Plan.md", "y/deep-dive.md", "x/deep-dive.md", "docs/api/index.md", "top.md"]
    {
        repo.save(path, "text");
    }
    let links = "[[cafe\u{301} plan]] [[Deep Dive.MD]] [a](api/) [b](../top.md#x) [c](/TOP) [[gone]] [d](../../top.md)\n";
    let many: String = (0..4000).map(|number| format!("[[none {number}]]\n")).collect();
    for text in [links.to_owned(), format!("{links}{many}")] {
        repo.save("docs/a.md", &text);
        assert_eq!(
            all(
                r#"<a class="link" href="/r/acme/pages/([^"]*)"#,
                &ann.read("/r/acme/pages/docs/a.md")
            ),
            [
                "z/Caf%C3%A9%20Plan.md",
                "x/deep-dive.md",
                "docs/api/index.md",
                "top.md#s-x",
                "top.md"
            ]
        );
    }
}

#[test]
fn a_diff_marks_changed_words_and_folds_what_stayed() {
    let (_server, repo, ann) = team();
    let lines = "same\n".repeat(10);
    let version = |plan| page(&format!("## Plan\n{lines}We bill {plan} in euros.\n## Tax\nnone\n"));
    let shas = ["monthly", "weekly", "upfront"].map(|plan| repo.save("a.md", &version(plan)));
    let html = ann.read(&format!("/r/acme/diff/a.md?from={}&to={}", shas[0], shas[2]));
    assert_eq!(all("<mark>(.*?)</mark>", &html), ["monthly", "upfront"]);
    assert!(html.contains("<summary>7 unchanged lines</summary>") && html.contains("2 commits"));
    assert_eq!(
        words(&first(r#"(?s)(<details class="unchanged".*?</details>)"#, &html)),
        "Tax unchanged none"
    );
}

#[test]
fn pages_are_listed_by_type_and_tag_and_search_leads_to_removed_text() {
    let (_server, repo, ann) = team();
    assert!(
        ann.read("/r/acme").contains("ctx push") && ann.read("/r/acme/runs").contains("ctx pack")
    );
    repo.save("wiki/concepts/queue.md", "---\ntags: [Infra]\n---\n## Kafka\nWe tried brokers.\n");
    repo.save("wiki/concepts/queue.md", "---\ntags: [Infra]\n---\n## Postgres\nA table.\n");
    repo.save("wiki/entities/bank.md", &page("## Fees\n"));
    let listed = |query: &str| {
        all(r#"href="/r/acme/pages/[^"]*/(\w+)\.md"#, &ann.read(&format!("/r/acme?{query}")))
    };
    assert_eq!(listed(""), ["queue", "bank"]);
    assert_eq!(listed("type=entity"), ["bank"]);
    assert_eq!(listed("tag=INFRA"), ["queue"]);
    assert!(listed("type=entity&tag=infra").is_empty());

    let found = ann.read("/r/acme/search?q=broker");
    assert!(found.contains("<mark>brokers</mark>") && found.contains("badge removed"));
    assert!(
        ann.read(&first(r#"class="name" href="([^"]+)"#, &found)).contains("We tried brokers.")
    );
    assert!(ann.read("/r/acme/search?q=broker&scope=current").contains("Nothing here"));
    let since = &repo.shas("timeline")[2];
    let changes = words(&ann.read(&format!("/r/acme/changes?since={since}")));
    assert!(changes.contains("+ Postgres +1 −0 × Kafka +0 −1"), "{changes}");
}

#[test]
fn two_runs_are_aligned_and_their_first_divergence_is_marked() {
    let (_server, repo, ann) = team();
    for (label, tools) in [("one", "a b c d e f"), ("two", "a b c d x e f")] {
        let step = |tool| json!({"tool": tool, "output": if tool == "f" { label } else { "ok" }});
        let log = json!({"model": "m", "steps": tools.split(' ').map(step).collect::<Vec<_>>()});
        assert!(repo.api.post(&repo.target(&format!("packs?label={label}")), &log).status < 300);
    }
    let html = ann.read("/r/acme/drift?a=one&b=two");
    assert_eq!(
        words(&first(r#"(?s)(<p class="fold">.*)</main>"#, &html)),
        "2 identical steps 2 c ok 2 c ok 3 d ok 3 d ok + only in B First divergence 4 x ok \
         4 e ok 5 e ok ~ other result 5 f one 6 f two one two"
    );
    assert!(ann.read("/r/acme/drift?a=one&b=one").contains("do not differ"));
}

#[test]
fn a_page_that_is_too_costly_to_format_is_shown_as_text() {
    let (_server, repo, ann) = team();
    let table = format!("{}|\n{}|\n{}", "|a".repeat(300), "|-".repeat(300), "a\n".repeat(900));
    repo.save("a.md", &format!("<b>bold</b>\n\n{table}"));
    let html = ann.read("/r/acme/pages/a.md");
    assert!(html.contains("shown as plain text") && html.contains("|-|-|"));
    assert!(!html.contains("<td") && !html.contains("<b>"));
}

#[test]
fn no_name_path_or_message_reorders_the_text_around_it() {
    let (_server, repo, ann) = team();
    let files = json!([{"path": "a\u{202e}dm.exe.md", "content": "## A\nword"}]);
    repo.by("b\u{202e}o").push_with(files, json!({"message": "m\u{2066}"})).ok();
    let page = "a%E2%80%AEdm.exe.md";
    for view in
        ["", "/changes", "/search?q=word", &format!("/pages/{page}"), &format!("/evolution/{page}")]
    {
        let html = ann.read(&format!("/r/acme{view}"));
        assert!(
            html.contains("a\u{fffd}dm.exe") && !html.contains(['\u{202e}', '\u{2066}']),
            "{view}"
        );
    }
}

#[test]
fn a_page_with_a_damaged_old_version_is_shown_without_its_sections_origins() {
    let (server, repo, ann) = team();
    repo.save("a.md", "## A\none");
    repo.save("b.md", "other");
    server.overwrite_object("acme", "main:a.md", "main:b.md");
    repo.save("a.md", "## A\ntwo");
    let html = ann.read("/r/acme/pages/a.md");
    assert!(html.contains("two") && html.contains("is damaged") && !html.contains("<aside"));
}

#[test]
fn a_removed_secret_is_shown_only_to_whoever_asks_for_its_version() {
    let (_server, repo, ann) = team();
    let secret = "k7Qz".repeat(9);
    let key = format!("ghp_{secret}");
    let held = repo.save("a.md", &format!("# Deploy with {key}\n\nUse {key} daily.\n"));
    let before =
        repo.save("b.md", &format!("## Token {key}\nOld.\n## Kept\nThe password is {secret}\n"));
    repo.remove("a.md");
    let file =
        serde_json::json!({"path": "b.md", "content": "## Kept\nAsk Ann.\n", "parent_sha": before});
    let message = serde_json::json!({"message": format!("Remove password {secret}")});
    repo.push_with(serde_json::json!([file]), message).ok();

    for view in ["pages/a.md", "pages/b.md", &format!("changes?since={before}")] {
        let html = ann.read(&format!("/r/acme/{view}")).to_lowercase();
        assert!(html.contains("[redacted]") && !html.contains(&secret.to_lowercase()), "{html}");
    }
    assert!(ann.read(&format!("/r/acme/pages/a.md?at={held}")).contains(&key));
}
