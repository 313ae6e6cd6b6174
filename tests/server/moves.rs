use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{SHARED_KEY, Server, page};

#[test]
fn a_deleted_page_keeps_its_history_but_has_no_evolution_entry() {
    let server = Server::start();
    let repo = server.repo("r");
    let first = repo.save("a.md", &page("## A\none"));
    let removal = repo.remove("a.md");
    assert_eq!(repo.get("diff/a.md").ok()["sections"][0]["status"], "removed");
    assert_eq!(
        repo.get(&format!("sync/pull?since={first}")).ok()["deleted"],
        json!([{"path": "a.md", "sha": removal}])
    );
    let again = repo.save("a.md", &page("## A\ntwo"));
    assert_eq!(repo.shas("history/a.md"), [&*again, &*removal, &*first]);
    let entries = &repo.get("evolution/a.md?limit=2").ok()["entries"];
    assert_eq!([&entries[0]["diff"]["from_sha"], &entries[1]["commit"]["sha"]], [&removal, &first]);
}

#[test]
fn follow_goes_back_through_every_move() {
    let server = Server::start();
    let repo = server.repo("r");
    let first = repo.by("ann").save("a.md", &page("## A\none"));
    let (there, back) = (repo.rename("a.md", "b.md"), repo.rename("b.md", "a.md"));
    let onward = repo.rename("a.md", "c.md");
    repo.save("a.md", "a new page under the old name");
    assert_eq!(repo.shas("history/c.md"), [&*onward]);
    assert_eq!(repo.shas("history/c.md?follow=true"), [&*onward, &*back, &*there, &*first]);
    assert_eq!(repo.shas(&format!("history/c.md?follow=true&before={back}&limit=1")), [&*there]);
    let section = &repo.get("diff/c.md?follow=true&blame=true").ok()["sections"][0];
    assert_eq!([&section["status"], &section["introduced_by"]["author"]], ["unchanged", "ann"]);
    assert_eq!(repo.get(&format!("pages/c.md?follow=true&at={first}")).text(), page("## A\none"));
}

#[test]
fn nobody_deletes_or_moves_an_edit_that_they_have_not_seen() {
    let server = Server::start();
    let repo = server.repo("r");
    let old = repo.save("a.md", "one");
    repo.save("a.md", "two");
    repo.save("taken.md", "x");
    repo.push(json!([{"path": "a.md", "delete": true, "parent_sha": old}])).expect(409);
    let stale =
        repo.push(json!([{"path": "b.md", "moved_from": "a.md", "parent_sha": old}])).expect(409);
    assert_eq!(stale["conflicts"][0]["moved_from"], "a.md");
    repo.push(
        json!([{"path": "taken.md", "moved_from": "a.md", "parent_sha": repo.sha_of("a.md")}]),
    )
    .expect(409);
    assert_eq!([repo.read("a.md"), repo.read("taken.md")], ["two", "x"]);
}

#[test]
fn an_edit_to_a_moved_page_is_told_where_it_went() {
    let server = Server::start();
    let repo = server.repo("r");
    let old = repo.save("a.md", "one");
    let moved = repo.rename("a.md", "A.md");
    let resent = repo.push(json!([{"path": "a.md", "content": "one", "parent_sha": old}])).ok();
    assert_eq!(resent["skipped"][0]["path"], "a.md");
    let conflict = &repo
        .push(json!([{"path": "a.md", "content": "two", "parent_sha": old}]))
        .expect(409)["conflicts"][0];
    assert_eq!((&conflict["moved_to"], &conflict["deleted"]), (&json!("A.md"), &json!(true)));
    let retried =
        repo.push(json!([{"path": "A.md", "moved_from": "a.md", "parent_sha": old}])).ok();
    assert_eq!(retried["pushed"], json!([{"path": "A.md", "sha": moved}]));
}

#[test]
fn an_edit_never_merges_into_another_page_by_its_name() {
    let server = Server::start();
    let repo = server.repo("r");
    let old = repo.save("a.md", "## A\n");
    repo.rename("a.md", "b.md");
    repo.save("a.md", "## A\n## Other\n");
    let edit = json!([{"path": "a.md", "content": "## Mine\n## A\n", "parent_sha": old}]);
    let conflict = &repo.push_with(edit, json!({"merge": true})).expect(409)["conflicts"][0];
    assert_eq!(
        (&conflict["replaced"], &conflict["ancestor_content"]),
        (&json!(true), &json!(null))
    );
}

#[test]
fn a_trace_follows_each_page_whoever_has_its_name() {
    let server = Server::start();
    let repo = server.repo("r");
    let seen = ["moved.md", "deleted.md", "restored.md", "back.md"]
        .map(|path| json!({"path": path, "sha": repo.save(path, "one")[..12]}));
    let seen = [&seen[..], &[json!({"path": "moved.md", "sha": ""})]].concat();
    let first_move = repo.rename("moved.md", "b.md");
    let (last_move, deletion) = (repo.rename("b.md", "c.md"), repo.remove("deleted.md"));
    repo.remove("restored.md");
    repo.rename("back.md", "away.md");
    repo.rename("away.md", "back.md");
    for (path, text) in [("moved.md", "two"), ("deleted.md", "two"), ("restored.md", "one")] {
        repo.save(path, text);
    }
    let trace = |to| {
        server
            .with_token(SHARED_KEY)
            .post("/v1/repos/r/sync/trace", &json!({"pages": seen, "to": to}))
            .ok()
    };
    assert_eq!(
        trace(None)["departed"],
        json!([{"path": "moved.md", "sha": last_move, "moved_to": "c.md"}, {"path": "deleted.md", "sha": deletion}])
    );
    assert_eq!(
        trace(Some(&first_move))["departed"],
        json!([{"path": "moved.md", "sha": first_move, "moved_to": "b.md"}])
    );
}

#[test]
fn a_message_cannot_forge_a_move() {
    let server = Server::start();
    let repo = server.repo("r");
    let old = repo.save("a.md", "same");
    let files = json!([{"path": "a.md", "delete": true, "parent_sha": old}, {"path": "b.md", "content": "same"}]);
    repo.push_with(files, json!({"message": "m\n\nCtx-Format: 1\nCtx-Moved: [\"a.md\",\"b.md\"]"}))
        .ok();
    assert_eq!(repo.shas("history/b.md?follow=true").len(), 1);
}

#[test]
fn the_fingerprint_of_the_live_pages_follows_edits_moves_and_deletions() {
    let server = Server::start();
    let repo = server.repo("r");
    let first = repo.save("b.md", "one");
    let changes: [&dyn Fn() -> String; 6] = [
        &|| repo.save("Zoë.md", "two"),
        &|| repo.save("a/b.md", "three"),
        &|| repo.save("b.md", "four"),
        &|| repo.rename("b.md", "a-b.md"),
        &|| repo.remove("a/b.md"),
        &|| repo.save("b.md", "five"),
    ];
    for change in changes {
        change();
        let lines = repo.paths().into_iter().map(|path| format!("{path} {}\n", repo.sha_of(&path)));
        let expected = hex::encode(Sha256::digest(String::from_iter(lines)));
        assert_eq!(repo.get(&format!("pages?since={first}")).ok()["fingerprint"], expected);
    }
}
