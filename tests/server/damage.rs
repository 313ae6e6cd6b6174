//! Damage stays in the repo that has it, and is named.

use std::fs;

use serde_json::json;

use crate::support::{Database, SHARED_KEY, Server, git};

/// Returns the head of `bad`.
fn two_repos() -> (Server, String) {
    let mut server = Server::start();
    server.repo("good").save("a.md", "fine");
    let head = server.repo("bad").save("a.md", "one");
    server.stop();
    (server, head)
}

#[test]
fn a_missing_branch_is_named_until_it_is_put_back() {
    let (mut server, head) = two_repos();
    git(&server.git_dir("bad"), &["update-ref", "-d", "refs/heads/main"]);
    assert!(server.fail(&["check"]).contains("lost its branch"));
    assert!(server.fail(&["reindex"]).contains("cannot index all of bad;"));
    server.restart();
    let repo = server.repo("bad");
    repo.get("sync/pull").refusal(500, "repo_damaged");
    repo.push(json!([{"path": "b.md", "content": "x"}])).refusal(500, "repo_damaged");
    let listed = server.with_token(SHARED_KEY).get("/v1/repos").ok();
    assert!(listed["repos"][0]["fault"].as_str().unwrap().contains("lost its branch"));
    assert_eq!(listed["repos"][1]["page_count"], 1);

    git(&server.git_dir("bad"), &["update-ref", "refs/heads/main", &head]);
    assert_eq!(repo.read("a.md"), "one");
}

/// Four commits, by `ann`, `bo`, `cy` and `di`, of which the first three change `wiki/a.md`.
fn four_authors() -> (Server, Vec<String>) {
    let mut server = Server::start();
    let edits =
        [("ann", "a", "apple"), ("bo", "a", "banana"), ("cy", "a", "cherry"), ("di", "b", "date")];
    let save = |(by, name, word)| {
        server.repo("r").by(by).save(&format!("wiki/{name}.md"), &format!("## Fruit\n{word}\n"))
    };
    let shas = edits.map(save).to_vec();
    server.stop();
    (server, shas)
}

/// Fills a loose object with junk. Returns its id, and what puts it right again.
fn spoil(server: &Server, revision: &str) -> (String, impl FnOnce() + use<>) {
    let id = git(&server.git_dir("r"), &["rev-parse", revision]).trim().to_owned();
    let file = server.git_dir("r").join(format!("objects/{}/{}", &id[..2], &id[2..]));
    fs::rename(&file, file.with_extension("whole")).unwrap();
    fs::write(&file, "junk").unwrap();
    (id, move || fs::rename(file.with_extension("whole"), file).unwrap())
}

#[test]
fn a_bad_old_version_costs_only_its_own_pages_lineage() {
    let (mut server, shas) = four_authors();
    let (object, mend) = spoil(&server, "main~2:wiki/a.md");
    assert!(server.fail(&["reindex"]).contains(&format!("{object}, a version of wiki/a.md")));
    server.restart();
    let repo = server.repo("r");
    assert_eq!(repo.read("wiki/a.md"), "## Fruit\ncherry\n");
    assert_eq!(repo.column("history/wiki/a.md", "commits", "author"), ["cy", "bo", "ann"]);
    assert_eq!(repo.column("search?q=fruit&scope=all", "hits", "path"), ["wiki/a.md", "wiki/b.md"]);
    repo.get("sections/wiki/b.md").ok();
    repo.rename("wiki/a.md", "c.md");
    for route in ["sections/c.md", "diff/c.md?follow=true&blame=true"] {
        assert!(repo.get(route).refusal(500, "repo_damaged").contains(&object));
    }

    mend();
    server.restart();
    let section = &server.repo("r").get("sections/c.md").ok()["sections"][0];
    assert_eq!(
        [&section["introduced_by"]["sha"], &section["last_changed_by"]["sha"]],
        [&shas[0], &shas[2]]
    );
}

#[test]
fn a_page_whose_text_is_lost_can_be_written_again() {
    let (mut server, _) = four_authors();
    let (object, _) = spoil(&server, "main:wiki/a.md");
    server.restart();
    let repo = server.repo("r");
    assert!(repo.get("pages/wiki/a.md").refusal(500, "repo_damaged").contains(&object));
    repo.save("wiki/a.md", "## Fruit\nelder\n");
    assert_eq!(
        repo.column("sync/pull", "files", "content"),
        ["## Fruit\nelder\n", "## Fruit\ndate\n"]
    );
    assert!(repo.column("search?q=cherry", "hits", "path").is_empty());
}

#[test]
fn history_starts_after_a_bad_commit_or_folder_and_credits_nobody_with_the_rest() {
    for revision in ["main~2", "main~2^{tree}", "main~2:wiki"] {
        let (mut server, shas) = four_authors();
        let (object, mend) = spoil(&server, revision);
        assert!(server.fail(&["reindex"]).contains(&object), "{revision}");
        server.restart();
        let repo = server.repo("r");
        assert_eq!(repo.read("wiki/a.md"), "## Fruit\ncherry\n");
        repo.by("ed").save("wiki/a.md", "new");
        assert_eq!(repo.column("timeline", "commits", "author"), ["ed", "di", "unknown"]);
        assert!(repo.column("history/wiki/a.md", "commits", "message")[1].contains(&object));
        for route in ["sync/pull?since", "timeline?before"] {
            repo.get(&format!("{route}={}", shas[0])).refusal(500, "repo_damaged");
        }

        mend();
        server.restart();
        assert_eq!(server.repo("r").shas("timeline")[4], shas[0]);
    }
}

#[test]
fn a_bad_row_rebuilds_its_own_repo_alone() {
    let (mut server, head) = two_repos();
    Database::open(&server.root().join("index.db")).run(
        "UPDATE commits SET subject = 'not rebuilt';
         UPDATE revisions SET sha = x'00' WHERE page IN (
             SELECT p.id FROM pages p JOIN repos r ON r.id = p.repo WHERE r.name = 'bad')",
    );
    server.restart();
    assert_eq!(server.repo("bad").shas("history/a.md"), [head]);
    let is_rebuilt = |id| !server.repo(id).get("timeline").text().contains("not rebuilt");
    assert_eq!(["bad", "good"].map(is_rebuilt), [true, false]);
}

#[test]
fn a_fault_that_a_rebuild_does_not_cure_causes_no_second_one() {
    let (mut server, _) = two_repos();
    Database::open(&server.root().join("index.db")).run(
        "CREATE TRIGGER spoil AFTER INSERT ON revisions BEGIN UPDATE revisions SET sha = x'00'; END",
    );
    server.restart();
    server.repo("bad").save("b.md", "two");
    for _ in 0..3 {
        server.repo("bad").get("history/a.md").refusal(500, "repo_damaged");
    }
    assert_eq!(server.log().matches("indexing a repo anew").count(), 1);
    assert_eq!(server.repo("good").shas("timeline").len(), 1);
}

#[test]
fn a_lost_table_rebuilds_the_whole_index() {
    let (mut server, head) = two_repos();
    Database::open(&server.root().join("index.db")).run("DROP TABLE revisions");
    server.restart();
    assert_eq!(server.repo("bad").shas("history/a.md"), [head]);
}

#[test]
fn a_push_whose_conflict_cannot_be_described_stores_nothing() {
    let (mut server, first) = two_repos();
    server.restart();
    let head = server.repo("bad").save("a.md", "two");
    server.stop();
    let blob = git(&server.git_dir("bad"), &["rev-parse", "main~1:a.md"]);
    let file = server.git_dir("bad").join(format!("objects/{}/{}", &blob[..2], blob[2..].trim()));
    fs::remove_file(&file).unwrap();
    fs::write(file, "junk").unwrap();
    server.restart();
    let stale = json!({"path": "a.md", "content": "mine", "parent_sha": first});
    let repo = server.repo("bad");
    assert_eq!(repo.push(json!([stale, {"path": "new.md", "content": "x"}])).status, 500);
    assert_eq!(repo.shas("timeline")[0], head);
    assert!(server.log().contains(blob.trim()));
}

#[test]
fn an_index_that_cannot_be_opened_for_now_is_kept() {
    let server = Server::start();
    server.repo("r").save("a.md", "one");
    let [index, aside] = ["index.db", "aside"].map(|name| server.root().join(name));
    // The first search needs a new connection.
    fs::rename(&index, &aside).unwrap();
    server.repo("r").get("search?q=one").refusal(503, "storage_unavailable");
    fs::rename(&aside, &index).unwrap();
    assert_eq!(server.repo("r").column("search?q=one", "hits", "path"), ["a.md"]);
    assert!(!server.log().contains("rebuilding"));
}

#[test]
fn a_user_is_shut_out_whatever_became_of_the_stamp() {
    let server = Server::start();
    let stamp = server.root().join("accounts.stamp");
    let mishaps: [(&str, &dyn Fn()); 3] = [
        ("removed", &|| fs::remove_file(&stamp).unwrap()),
        ("moved", &|| fs::rename(&stamp, stamp.with_extension("old")).unwrap()),
        ("emptied", &|| fs::write(&stamp, "").unwrap()),
    ];
    for (name, mishap) in mishaps {
        let user = server.add_user(name);
        user.get("/v1/me").ok();
        mishap();
        server.run(&["user", "disable", &format!("{name}@example.com")]);
        assert_eq!(user.get("/v1/me").status, 401, "{name}");
    }
}

#[test]
fn a_push_that_rests_on_a_hidden_commit_lands_only_if_its_page_is_as_it_was_then() {
    let (mut server, shas) = four_authors();
    server.restart();
    (0..2).for_each(|n| drop(server.repo("r").save("wiki/c.md", &n.to_string())));
    server.stop();
    let _ = spoil(&server, "main~1");
    server.fail(&["reindex"]);
    server.restart();
    let edit = |parent| json!([{"path": "wiki/a.md", "content": "new", "parent_sha": parent}]);
    server.repo("r").push(edit(&shas[1])).refusal(500, "repo_damaged");
    server.repo("r").push(edit(&shas[2])).ok();
}
