//! Any markdown is a page: with no frontmatter, and outside the four folders.

use serde_json::json;

use crate::pages::assert_has;
use crate::support::Server;
use crate::workspace::Workspace;

const ADR: &str = "# Queue\r\n\r\n## Status\r\nAccepted\r\n\r\n## Context\r\nSlow jobs.\r\n";

fn imported(paths: &[&str]) -> (Server, Workspace) {
    let server = Server::start();
    let files = paths.iter().map(|path| json!({"path": path, "content": ADR}));
    server.repo("acme").push(files.collect()).ok();
    let ann = Workspace::of(&server, "ann");
    ann.pull();
    (server, ann)
}

#[test]
fn a_page_anywhere_is_pulled_edited_moved_and_removed() {
    let (server, ann) = imported(&["adr/1.md", "README.md"]);
    let (repo, edited) = (server.repo("acme"), ADR.replace("Accepted", "Superseded"));
    ann.write(".contexo/adr/1.md", &edited);
    assert_has(&ann.ok(&["push", "-y"]), &["[EDIT] adr/1.md  ~ Status"]);
    ann.ok(&["mv", "adr/1", "queue"]);
    ann.ok(&["rm", "README"]);
    ann.push();
    assert_eq!(
        (repo.paths(), repo.read("adr/queue.md")),
        (vec!["adr/queue.md".to_owned()], edited)
    );
    assert_has(
        &ann.read(".contexo/index.md"),
        &["## adr/\n- [Queue](adr/queue.md) [superseded] — Superseded"],
    );
    assert_eq!(ann.json(&["status"])["warnings"], json!([]));
}

#[test]
fn text_compares_plain_markdown_by_section_and_json_only_if_asked() {
    let (server, ann) = imported(&["adr/1.md"]);
    server.repo("acme").save("adr/1.md", &ADR.replace("Accepted", "Superseded"));
    for command in
        ["diff adr/1 --blame", "diff adr/1 --local", "evolution adr/1 --show-diff", "changes"]
    {
        assert_has(&ann.ok(&Vec::from_iter(command.split(' '))), &["~ ## Status"]);
    }
    assert_has(&ann.ok(&["diff", "adr/1", "--blame"]), &["= ## Context — introduced by"]);
    assert_eq!(ann.json(&["diff", "adr/1"])["parse_fallback"], true);
    assert_eq!(
        ann.json(&["diff", "adr/1", "--section", "Status"])["sections"][0]["to"],
        "Superseded"
    );
}

#[test]
fn a_stray_file_is_pushed_only_by_name() {
    let (server, ann) = imported(&["adr/1.md", "adr/gone.md"]);
    let repo = server.repo("acme");
    repo.remove("adr/gone.md");
    ann.pull();
    for stray in ["adr/draft.md", "adr/gone.md", "notes.md", "wiki/x.md"] {
        ann.write(&format!(".contexo/{stray}"), "mine");
    }
    assert_has(&ann.run(&["push", "-y"]).stderr, &["adr/draft.md is not synced"]);
    ann.ok(&["push", "adr/draft.md", "--dry-run"]);
    ann.push();
    assert_eq!(repo.paths(), ["adr/1.md"]);
    ann.ok(&["push", ".contexo/adr/draft.md"]);
    ann.write(".contexo/adr/draft.md", "edited");
    ann.push();
    assert_eq!((repo.paths().len(), repo.read("adr/draft.md").as_str()), (2, "edited"));
}

#[test]
fn a_stray_file_is_not_replaced_by_a_page_that_takes_its_name() {
    let (server, ann) = imported(&["adr/1.md"]);
    ann.write(".contexo/notes.md", "mine");
    server.repo("acme").save("notes.md", "theirs");
    ann.fails(6, &["pull"]);
    ann.fails(6, &["push", "-y"]);
    assert_eq!(
        [ann.read(".contexo/notes.md"), server.repo("acme").read("notes.md")],
        ["mine", "theirs"]
    );
}

#[test]
fn a_servers_page_never_meets_a_file_of_ours() {
    let own = ["TAGS.md", "config.json/a.md", "index.md"];
    let (server, ann) = imported(&own);
    assert_has(&ann.read(".contexo/index.md"), &["# Knowledge Index", "(.server/index.md)"]);
    for path in own {
        assert_eq!(ann.ok(&["show", path]), ADR);
    }
    assert_has(&ann.ok(&["push", "index.md"]), &["Nothing to push"]);
    ann.write(".contexo/.server/index.md", "edited");
    ann.ok(&["push", "-y", ".contexo/.server/index.md"]);
    let repo = server.repo("acme");
    assert_eq!(own.map(|path| repo.read(path)), [ADR, ADR, "edited"]);

    let (_server, bo) = imported(&["a.md"]);
    bo.fails(8, &["push", "-y", "index.md"]);
    bo.ok(&["detach", "-y"]);
    assert!(!bo.has(".contexo"));
}

#[test]
fn a_checkout_of_contexos_gets_such_pages_with_its_first_pull() {
    let (server, ann) = imported(&["wiki/concepts/a.md"]);
    let head = server.repo("acme").save("adr/1.md", ADR);
    let state = json!({"last_pull_sha": head, "page_shas": {"wiki/concepts/a.md": head}});
    ann.write(".contexo/.sync/state.json", state.to_string());
    assert_has(&ann.ok(&["status"]), &[&format!("Last pull: {head:.8}")]);
    assert_has(&ann.ok(&["pull"]), &["added     adr/1.md"]);
}

#[test]
fn a_stray_file_stays_one_after_a_conflict_over_its_name() {
    for mover in ["teammate", "owner"] {
        let (server, ann) = imported(&["adr/1.md"]);
        ann.write(".contexo/notes.md", "private");
        server.repo("acme").save("notes.md", "theirs");
        ann.fails(6, &["pull"]);
        match mover {
            "teammate" => server.repo("acme").rename("notes.md", "shared.md"),
            _ => ann.ok(&["mv", "notes.md", "private"]),
        };
        ann.pull();
        assert_has(&ann.push(), &["Nothing to push"]);
    }
}

#[test]
fn sections_that_only_changed_places_still_differ() {
    let (_server, ann) = imported(&["a.md"]);
    ann.write(".contexo/a.md", "# Queue\n\n## Context\nSlow jobs.\n\n## Status\nAccepted\n");
    assert_has(&ann.push(), &["<> Context"]);
    let told = ann.fails(2, &["diff", "a", "--exit-code"]);
    assert_has(&told, &["<> ## Context (moved above \"## Status\")"]);
}

#[test]
fn a_search_shows_pages_as_they_are_here() {
    let (_server, ann) = imported(&["edited.md", "moved.md", "removed.md"]);
    ann.write(".contexo/edited.md", ADR.replace("Slow", "Fast"));
    ann.ok(&["mv", "moved", "new"]);
    ann.ok(&["rm", "removed"]);
    let found = ann.json(&["search", "slow"]);
    assert_eq!(
        (found["hits"].as_array().unwrap().len(), &found["hits"][0]["path"]),
        (1, &json!("new.md"))
    );
}

#[test]
fn a_checkout_of_a_release_that_knew_only_the_four_folders_gets_such_pages_too() {
    let (server, ann) = imported(&["wiki/concepts/a.md"]);
    let head = server.repo("acme").save("adr/1.md", ADR);
    let path = ".contexo/.sync/state.json";
    let state = crate::contexo::sync_state(&ann);
    let ctx = json!({"version": 1, "repo": "acme", "newest": head, "pages": state["pages"]});
    let shas = json!({"wiki/concepts/a.md": state["pages"]["wiki/concepts/a.md"]["sha"]});
    ann.write(path, json!({"last_pull_sha": head, "page_shas": shas, "ctx": ctx}).to_string());
    // This saves the state in its present form.
    ann.ok(&["mv", "a", "b"]);
    assert_has(&ann.ok(&["pull"]), &["added     adr/1.md"]);
}

#[test]
fn where_case_counts_a_file_in_another_case_is_not_taken_for_a_page() {
    let (_server, ann) = imported(&["Ops/a.md", "ops/b.md"]);
    std::fs::rename(ann.root().join(".contexo/ops/b.md"), ann.root().join(".contexo/Ops/b.md"))
        .unwrap();
    let status = ann.run(&["status"]);
    assert_has(&status.stdout, &["missing   ops/b.md"]);
    assert_has(&status.stderr, &["Ops/b.md is not synced"]);
}
