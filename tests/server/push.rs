use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::{Server, git, page, stdout_of};

#[test]
fn plain_git_reads_what_was_pushed_and_finds_no_fault() {
    let server = Server::start();
    let repo = server.repo("r");
    let many: Value = (0..40)
        .map(|n| json!({"path": format!("wiki/{}/{n}.md", n % 3), "content": "same"}))
        .collect();
    repo.push(many).ok();
    let odd = json!({"author_name": "A <b>\nc", "author_email": "<>", "message": "first\0 line\r\n\r\nbody"});
    repo.push_with(json!([{"path": "日本語/é.md", "content": "\u{feff}a\r\n"}]), odd).ok();
    repo.remove("wiki/0/0.md");
    repo.rename("wiki/1/1.md", "moved.md");

    let folder = server.git_dir("r");
    assert_eq!(git(&folder, &["fsck", "--strict", "--full"]), "");
    assert_eq!(git(&folder, &["show", "main:日本語/é.md"]), "\u{feff}a\r\n");
    assert_eq!(
        git(&folder, &["log", "-1", "--format=%an|%ae|%s", "main~2"]),
        "A bc|unknown@contexo.local|first line\n"
    );
    assert_eq!(
        git(&folder, &["ls-tree", "-r", "--name-only", "main"]).lines().collect::<Vec<_>>(),
        repo.paths()
    );
}

#[test]
fn a_new_path_may_not_clash_with_a_live_one() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.save("wiki/café.md", "x");
    repo.save("notes.md/one.md", "x");
    for (new, other) in [
        ("Wiki/CAFÉ.md", "wiki/café.md"),
        ("wiki/cafe\u{301}.md", "wiki/café.md"),
        ("wiki/Café.md/x.md", "wiki/café.md"),
        ("NOTES.md", "notes.md/one.md"),
    ] {
        let text = repo.push(json!([{"path": new, "content": "y"}])).refusal(400, "invalid_path");
        assert!(
            text.starts_with(&format!("invalid file path: {new}")) && text.contains(other),
            "{text}"
        );
    }
    repo.save("notes.md/two.md", "x");
    repo.remove("wiki/café.md");
    repo.save("Wiki/CAFÉ.md", "y");
}

#[test]
fn one_commit_can_turn_a_page_into_a_folder_and_back() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.save("a.md", "x");
    repo.rename("a.md", "a.md/b.md");
    assert_eq!(repo.paths(), ["a.md/b.md"]);
    repo.rename("a.md/b.md", "a.md");
    assert_eq!(repo.paths(), ["a.md"]);
    repo.remove("a.md");
    assert_eq!(git(&server.git_dir("r"), &["fsck", "--strict"]), "");
}

#[test]
fn force_overrides_a_missing_parent_but_not_a_stale_one() {
    let server = Server::start();
    let repo = server.repo("r");
    let old = repo.by("ann").save("a.md", "one");
    repo.by("ann").save("a.md", "two");
    repo.push(json!([{"path": "a.md", "content": "mine", "parent_sha": old, "force": true}]))
        .expect(409);
    repo.push(json!([{"path": "a.md", "content": "mine", "parent_sha": "not a sha"}])).expect(409);
    repo.push(json!([{"path": "a.md", "content": "mine"}])).expect(409);
    assert_eq!(repo.read("a.md"), "two");
    repo.push(json!([{"path": "a.md", "content": "mine", "force": true}])).ok();
    assert_eq!(repo.read("a.md"), "mine");
}

#[test]
fn an_atomic_push_with_a_conflict_writes_nothing() {
    let server = Server::start();
    let repo = server.repo("r");
    let head = repo.by("ann").save("a.md", "one");
    let files = json!([{"path": "a.md", "content": "mine"}, {"path": "b.md", "content": "x"}]);
    let reply = repo.push_with(files, json!({"atomic": true})).expect(409);
    assert_eq!((&reply["new_head"], &reply["pushed"]), (&json!(head), &json!([])));
    assert_eq!(repo.paths(), ["a.md"]);
}

#[test]
fn racing_first_pushes_share_one_repo() {
    let server = Server::start();
    std::thread::scope(|scope| {
        for n in 0..6 {
            let repo = server.repo("r");
            scope.spawn(move || repo.save(&format!("{n}.md"), "x"));
        }
    });
    assert_eq!(server.repo("r").paths().len(), 6);
}

#[test]
fn replies_too_long_to_hold_are_streamed_whole() {
    let server = Server::start();
    let repo = server.repo("r");
    let text = |n: usize| page(&format!("## A\n{}", format!("\"{n}\"").repeat(150_000)));
    for n in 0..7 {
        repo.push(json!([{"path": "a.md", "content": text(n)}, {"path": format!("{n}.md"), "content": text(n)}])).ok();
    }
    assert_eq!(repo.get("sync/pull").header("transfer-encoding"), "chunked");
    assert_eq!(repo.column("sync/pull", "files", "content"), [0, 1, 2, 3, 4, 5, 6, 6].map(text));
    let evolution = repo.get("evolution/a.md");
    assert_eq!(evolution.header("transfer-encoding"), "chunked");
    assert_eq!(evolution.ok()["entries"].as_array().unwrap().len(), 7);
}

#[test]
fn replies_are_compressed_for_other_hosts_only() {
    let server = Server::start_with(&[("CONTEXO_TRUSTED_PROXIES", "127.0.0.1")]);
    let repo = server.repo("r");
    for n in 0..4 {
        repo.save(&format!("{n}.md"), &"compressible\n".repeat(80_000));
    }
    // Ureq would undo the compression unseen.
    let fetch = |route: &str, from: &str| {
        let headers = [
            format!("Authorization: Bearer {}", repo.api.token),
            format!("X-Forwarded-For: {from}"),
        ];
        let url = format!("{}{}", server.url, repo.target(route));
        let mut curl = std::process::Command::new("curl");
        curl.args([
            "--silent",
            "--noproxy",
            "*",
            "--compressed",
            "--write-out",
            "\n%{size_download}",
            &url,
        ]);
        let printed = stdout_of(curl.args(headers.iter().flat_map(|header| ["--header", header])));
        let (body, sent) = printed.rsplit_once('\n').unwrap();
        assert!(body == repo.get(route).text());
        sent.parse::<usize>().unwrap() < body.len()
    };
    for route in ["timeline", "timeline", "sync/pull"] {
        assert_eq!(
            [fetch(route, "192.0.2.1"), fetch(route, "127.0.0.1")],
            [true, false],
            "{route}"
        );
    }
}

#[test]
fn conflicts_too_long_to_hold_are_streamed_whole() {
    let server = Server::start();
    let (repo, text) = (server.repo("r"), "=".repeat(1 << 20));
    let paths = ["a.md", "b.md", "c.md"];
    paths.iter().for_each(|path| drop(repo.save(path, &text)));
    let files = ["a.md", "b.md", "new.md", "c.md", ".md"]
        .map(|path| json!({"path": path, "content": "x", "expect_absent": true}));
    let reply = repo.push(json!(files));
    assert_eq!(reply.header("transfer-encoding"), "chunked");
    let reply = reply.expect(409);
    assert_eq!([&reply["pushed"][0]["path"], &reply["skipped"][0]["path"]], ["new.md", ".md"]);
    for (at, path) in paths.into_iter().enumerate() {
        let conflict = &reply["conflicts"][at];
        let content = BASE64_STANDARD.decode(conflict["current_content"].as_str().unwrap());
        assert!(conflict["path"] == path && content.unwrap() == text.as_bytes());
    }
}

#[test]
fn a_sighting_is_kept_only_for_a_page_that_is_there_and_only_if_it_is_sound() {
    let server = Server::start();
    let repo = server.repo("r");
    let head = repo.save("a.md", "## A\n`a.rs`\n");
    let confirm = |page: &str, hash: &str| {
        let files = json!([{"path": "a.rs", "hash": hash}]);
        let sighting =
            json!({"page": page, "heading": "## A\n\nCtx-Moved:", "digest": "0", "files": files});
        repo.push_with(json!([]), json!({"sightings": [sighting]}))
    };
    confirm("a.md", "HEAD:../x").refusal(400, "invalid_sighting");
    repo.push_with(json!([]), json!({"code": "1234\n"})).refusal(400, "invalid_sighting");
    for (base, path) in [("--all", "a.rs"), ("abcd", "../a.rs")] {
        let branch = json!({"name": "b", "base": base, "base_time": 0, "commit": "abcd", "time": 0,
            "changes": [{"path": path}]});
        let sighting = json!({"page": "a.md", "heading": "## A", "digest": "0", "files": [],
            "branches": [branch]});
        repo.push_with(json!([]), json!({"sightings": [sighting]}))
            .refusal(400, "invalid_sighting");
    }
    assert_eq!(confirm("b.md", "abcd").ok()["new_head"], head);
    assert_ne!(confirm("a.md", "abcd").ok()["new_head"], head);
    let known = repo.api.post(&repo.target("freshness"), &json!({"pages": ["a.md", "b.md"]})).ok();
    assert_eq!(known["pages"]["a.md"]["sightings"][0]["heading"], "## A\n\nCtx-Moved:");
    assert_eq!(known["pages"].get("b.md"), None);
}
