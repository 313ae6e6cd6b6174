//! Files as people save them, and paths as a server might send them.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::mock::{Mock, Response};
use crate::pages::{BILLING, assert_has, file, path, team};
use crate::support::Server;
use crate::workspace::Workspace;

#[test]
fn untidy_pages_sync_byte_for_byte_with_a_warning_where_malformed() {
    let (server, ann, bo) = team();
    let pages = [
        ("bom", "\u{feff}---\r\nslug: bom\r\n---\r\n## A\r\nb"),
        ("bare", "Just text\n"),
        ("broken", "---\ntags: [a\n---\n## A\n"),
        ("日本語 50%#?", "---\n---\n## 決定\n"),
        ("empty", ""),
        ("copy", &BILLING.replace("monthly", "never")),
    ];
    for (slug, text) in pages {
        ann.put(slug, text);
    }
    let warnings = ann.run(&["push"]).stderr;
    assert_has(&warnings, &["broken.md has malformed", "copy.md says `slug: billing`"]);
    assert!(!warnings.contains("bom") && !warnings.contains("日本語"), "{warnings}");
    bo.pull();
    for (slug, text) in pages {
        assert_eq!(bo.page(slug), text);
        assert_eq!(bo.ok(&["history", slug]).lines().count(), 1);
    }
    assert_eq!(server.repo("acme").read(&path("billing")), BILLING);
}

#[test]
fn utf16_is_read_as_text_and_a_file_that_cannot_go_holds_back_no_other() {
    let (server, ann, _) = team();
    let utf16: Vec<_> = "\u{feff}## Größe\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    ann.put("wide", utf16)
        .put("latin", b"ok\ncaf\xe9\n")
        .put("huge", vec![b'x'; 5 << 20])
        .put("BILLING", "## A\n");
    ann.write(".contexo/wiki/stray.md", "x");
    let printed = ann.fails(9, &["push", "-y"]);
    assert_has(
        &printed,
        &[
            "latin.md is not UTF-8 (line 2)",
            "huge.md: it has",
            "only by case",
            "stray.md is not synced",
            "Pushed 1 page(s)",
        ],
    );
    assert_eq!(server.repo("acme").read(&path("wide")), "## Größe\n");
}

#[test]
fn an_edit_that_keeps_a_files_size_and_time_is_still_seen() {
    let (_server, ann, _) = team();
    let page = ann.root().join(file("billing"));
    let written = page.metadata().unwrap().modified().unwrap();
    crate::support::eventually("the file is old enough to be stamped", || {
        ann.ok(&["status", "--offline"]);
        crate::contexo::sync_state(&ann).to_string().contains("stamp")
    });
    ann.edit("billing", "Three", "Seven");
    fs::File::options().write(true).open(&page).unwrap().set_modified(written).unwrap();
    assert_has(&ann.push(), &["[EDIT]"]);
}

#[test]
fn nothing_that_a_server_sends_lands_outside_the_page_folders() {
    let paths = [
        "../out.md",
        "credentials.json",
        "index.md",
        "wiki/concepts/../../../out.md",
        "wiki/concepts/.hidden.md",
        "wiki/entities/through.md",
        "wiki/concepts/link.md",
        "wiki/concepts/fine.md",
    ];
    let mock = Mock::start(move |_| {
        let files =
            paths.map(|path| json!({"path": path, "content": "sent", "sha": "abcd".repeat(10)}));
        let pull = json!({"new_head": "abcd".repeat(10), "deleted": [], "files": files});
        let reply = Response::json(200, pull);
        Some(reply.with("X-Contexo-Capabilities", "originals"))
    });
    let ann = mock.checkout("ann");
    let credentials = ann.put("mine", "x").read(".contexo/credentials.json");
    ann.write("elsewhere/target.md", "untouched");
    symlink(ann.root().join("elsewhere"), ann.root().join(".contexo/wiki/entities")).unwrap();
    for link in [&file("link"), ".contexo/index.md"] {
        symlink(ann.root().join("elsewhere/target.md"), ann.root().join(link)).unwrap();
    }
    assert_has(&ann.fails(9, &["pull"]), &["symbolic link", "skipped   ../out.md"]);
    assert_eq!(ann.page("fine"), "sent");
    assert_eq!(ann.read(".contexo/credentials.json"), credentials);
    assert_eq!(ann.read("elsewhere/target.md"), "untouched");
    assert!(!ann.has("out.md") && !ann.has("elsewhere/through.md") && !ann.has(&file(".hidden")));
    assert_eq!(ann.json(&["status", "--offline"])["last_pull"], "");
}

#[test]
fn a_push_is_split_to_fit_the_servers_limit() {
    let server = Server::start_with(&[("CONTEXO_MAX_BODY_BYTES", "100000")]);
    let ann = Workspace::of(&server, "ann");
    for n in 0..12 {
        ann.put(&format!("p{n}"), format!("---\n---\n{}", "word ".repeat(6000)));
    }
    assert_has(&ann.push(), &["this push creates it", "Pushed 12 page(s)"]);
    assert_eq!(server.repo("acme").paths().len(), 12);
}

#[test]
fn the_index_and_the_tags_follow_the_pages() {
    let (_server, ann, _) = team();
    let head = "---\nauthor: ann\nupdated: 2026-07-20T10:04:00Z\ntags: [money, ops]\n---\n";
    ann.put("retry-policy", format!("{head}## Policy\nFive tries.\n")).push();
    let row = "- [Retry Policy](wiki/concepts/retry-policy.md) — Five tries. | tags: money,ops | ann 2026-07-20\n\n## Entities\n(none yet)\n";
    assert_has(&ann.read(".contexo/index.md"), &[row]);
    let link = "- [retry-policy](wiki/concepts/retry-policy.md)\n";
    let tags = format!(
        "# Tags\n\n## money\n- [billing](wiki/concepts/billing.md)\n{link}\n## ops\n{link}\n"
    );
    assert_eq!(ann.read(".contexo/tags.md"), tags);
}

#[test]
fn a_checkout_with_no_pages_has_its_lists() {
    let ann = Workspace::empty();
    ann.ok(&["init"]);
    assert_has(&ann.read(".contexo/index.md"), &["## Concepts\n(none yet)\n"]);
    assert_eq!(ann.read(".contexo/tags.md"), "# Tags\n\n");
}

#[test]
fn the_generated_lists_are_always_what_a_fresh_start_would_make() {
    let (_server, ann, _) = team();
    let (folder, mut random) = (ann.root().join(".contexo"), fastrand::Rng::with_seed(3));
    let generated = ["index.md", "tags.md", ".sync/audiences-1.json"];
    let read = || generated.map(|name| fs::read_to_string(folder.join(name)).unwrap());
    for round in 0..25 {
        let file = folder.join(format!("wiki/concepts/p{}.md", random.u8(..4)));
        let cached =
            [".sync/catalog-5.tsv", ".sync/catalogued-2.json", ".sync/catalog-stamps-1.json"];
        let own = folder.join(random.choice([&generated[..], &cached].concat()).unwrap());
        match random.u8(..6) {
            0 => drop(fs::remove_file(file)),
            1 => drop(fs::remove_file(own)),
            2 => {
                let bytes = fs::read(&own).unwrap_or_default();
                fs::write(own, &bytes[..bytes.len() / 2]).unwrap();
            }
            _ => {
                let (tag, is_pinned) = (random.u8(..2), random.u8(..4) == 0);
                let fields = format!("---\ntags: [t{tag}, \"a\\tb\"]\npinned: {is_pinned}\n---\n");
                fs::write(file, format!("{fields}Summary.\n\n## Later\n{round}\n")).unwrap();
            }
        }
        ann.pull();
        let renewed = read();
        cached.iter().for_each(|name| fs::remove_file(folder.join(name)).unwrap());
        ann.pull();
        assert_eq!(renewed, read(), "in round {round}");
    }
    assert_has(&read()[1], &["## a b\n- [p"]);
}
