use std::fs;
use std::os::unix::fs::FileExt;

use serde_json::json;

use crate::support::{RepoApi, Server, git, page, stdout_of};

type Mishap<'a> = &'a dyn Fn(&Server);

const PATHS: [&str; 5] = ["a.md", "b.md", "x/a.md", "x/c.md", "x/y/d.md"];

/// A stopped server after a seeded run of edits, moves and deletions, and all that it answered.
fn used_server() -> (Server, Vec<String>) {
    let mut server = Server::start();
    let mut random = fastrand::Rng::with_seed(7);
    for step in 0..60 {
        let repo = server.repo("r").by(["ann", "bo", "cy"][step % 3]);
        let (path, other) = (PATHS[random.usize(..5)], PATHS[random.usize(..5)]);
        let live = |path: &str| step > 0 && repo.paths().iter().any(|live| live == path);
        let sections: String =
            (0..4).map(|_| format!("## H{}\nword{}\n", random.u8(..6), random.u8(..3))).collect();
        match random.u8(..6) {
            0 if live(path) => repo.remove(path),
            1 | 2 if live(path) && !live(other) => repo.rename(path, other),
            _ => repo.save(path, &page(&sections)),
        };
    }
    let answers = answers(&server.repo("r"));
    server.stop();
    (server, answers)
}

fn answers(repo: &RepoApi) -> Vec<String> {
    let mut routes = vec!["pages".to_owned(), "timeline?limit=999".into(), "sync/pull".into()];
    for (path, follow) in PATHS.iter().flat_map(|path| [(path, true), (path, false)]) {
        routes.extend(
            ["history", "evolution", "sections"]
                .map(|route| format!("{route}/{path}?limit=999&blame=true&follow={follow}")),
        );
    }
    routes.extend([
        "changes".into(),
        "search?q=word0+h1&scope=all&limit=100".into(),
        "search?q=word2".into(),
    ]);
    routes.iter().map(|route| repo.get(route).ok().to_string()).collect()
}

#[test]
fn a_rebuilt_index_answers_exactly_as_the_incremental_one() {
    let (mut server, before) = used_server();
    let index = server.root().join("index.db");
    let overwrite = |at, length| {
        fs::File::options()
            .write(true)
            .open(&index)
            .unwrap()
            .write_all_at(&vec![0xa5; length], at)
            .unwrap()
    };
    let size = || fs::metadata(&index).unwrap().len();
    let mishaps: [(&str, Mishap<'_>); 5] = [
        ("reindexed", &|server| drop(stdout_of(&mut server.ctxd(&["reindex"])))),
        ("missing", &|_| fs::remove_file(&index).unwrap()),
        ("bad header", &|_| overwrite(0, 100)),
        ("cut short", &|_| {
            fs::File::options().write(true).open(&index).unwrap().set_len(size() / 2).unwrap()
        }),
        // Past the schema and the parser's version, which are all that start-up reads.
        ("bad tables", &|_| overwrite(7 * 4096, (size() - 7 * 4096) as usize)),
    ];
    for (name, mishap) in mishaps {
        mishap(&server);
        server.restart();
        assert!(answers(&server.repo("r")) == before, "{name}");
        server.stop();
    }
}

#[test]
fn an_index_that_is_behind_git_catches_up() {
    let mut server = Server::start();
    let first = server.repo("r").save("a.md", "one");
    server.stop();
    let old_index = fs::read(server.root().join("index.db")).unwrap();
    server.restart();
    let second = server.repo("r").save("a.md", "two");
    server.stop();
    fs::write(server.root().join("index.db"), old_index).unwrap();
    server.restart();
    assert_eq!(server.repo("r").shas("history/a.md"), [second, first]);
}

#[test]
fn an_index_that_is_ahead_of_git_starts_over() {
    let mut server = Server::start();
    let first = server.repo("r").save("a.md", "one");
    server.repo("r").save("b.md", "two");
    server.stop();
    git(&server.git_dir("r"), &["update-ref", "refs/heads/main", &first]);
    server.restart();
    assert_eq!(server.repo("r").paths(), ["a.md"]);
}

#[test]
fn what_a_killed_writer_leaves_is_cleared() {
    let mut server = Server::start();
    server.repo("r").save("a.md", "one");
    server.kill();
    let leftovers = ["refs/heads/main.lock", "objects/tmp_object_git2_x"]
        .map(|name| server.git_dir("r").join(name));
    leftovers.iter().for_each(|file| fs::write(file, "").unwrap());
    server.restart();
    server.repo("r").save("a.md", "two");
    assert!(!leftovers.iter().any(|file| file.exists()));
}

#[test]
fn a_branch_moved_behind_the_servers_back_is_not_overwritten() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.save("a.md", "one");
    let folder = server.git_dir("r");
    let foreign = git(&folder, &["commit-tree", "main^{tree}", "-p", "main", "-m", "by hand"]);
    git(&folder, &["update-ref", "refs/heads/main", foreign.trim()]);
    assert!(repo.push(json!([{"path": "b.md", "content": "x"}])).status >= 500);
    repo.save("b.md", "x");
    assert_eq!(repo.shas("timeline")[1], foreign.trim());
}

#[test]
fn a_push_respects_gits_lock_and_goes_on_from_a_packed_branch() {
    let server = Server::start();
    let (repo, folder) = (server.repo("r"), server.git_dir("r"));
    let first = repo.save("a.md", "one");
    let lock = folder.join("refs/heads/main.lock");
    fs::write(&lock, "").unwrap();
    repo.push(json!([{"path": "a.md", "content": "lost"}])).refusal(503, "storage_unavailable");
    assert_eq!(fs::read(&lock).unwrap(), b"");
    fs::remove_file(lock).unwrap();

    git(&folder, &["pack-refs", "--all"]);
    let second = repo.save("a.md", "two");
    assert_eq!(Vec::from_iter(git(&folder, &["rev-list", "main"]).lines()), [second, first]);
    git(&folder, &["fsck", "--strict"]);
}

#[test]
fn a_push_whose_objects_cannot_be_stored_leaves_the_branch_unmoved_and_unlocked() {
    let server = Server::start();
    let (repo, folder) = (server.repo("r"), server.git_dir("r"));
    let first = repo.save("a.md", "one");
    // The blob of "two".
    let obstacle = folder.join("objects/64/c5e5885a4b06010b3a0c20edb7900dd0311025");
    fs::create_dir_all(&obstacle).unwrap();
    repo.push(json!([{"path": "a.md", "content": "two"}])).refusal(503, "storage_unavailable");
    assert_eq!(git(&folder, &["rev-parse", "main"]).trim(), first);
    assert!(!folder.join("refs/heads/main.lock").exists());
    fs::remove_dir(obstacle).unwrap();
    repo.save("a.md", "two");
    assert_eq!(repo.read("a.md"), "two");
}

#[test]
fn an_object_with_the_content_of_another_is_neither_served_nor_built_on() {
    let mut server = Server::start();
    server.repo("r").save("a.md", "one");
    let head = server.repo("r").save("a.md", "two");
    server.stop();
    server.overwrite_object("r", "main:a.md", "main~1:a.md");
    server.overwrite_object("r", "main^{tree}", "main~1^{tree}");
    server.restart();
    let repo = server.repo("r");
    for route in ["pages/a.md", "diff/a.md", "sync/pull"] {
        assert_eq!(repo.get(route).status, 500, "{route}");
    }
    assert_eq!(repo.push(json!([{"path": "b.md", "content": "new"}])).status, 500);
    assert_eq!(git(&server.git_dir("r"), &["rev-parse", "main"]).trim(), head);
    assert!(server.log().contains("does not match its hash"));
}

#[test]
fn a_push_stores_its_own_bytes_whatever_lies_under_their_id() {
    // As loose objects, and as a pack.
    for pages in [1, 30] {
        let mut server = Server::start();
        for text in ["one", "two", "three"] {
            server.repo("r").save("a.md", text);
        }
        server.stop();
        server.overwrite_object("r", "main~2:a.md", "main~1:a.md");
        server.restart();
        let files = (0..pages).map(|n| json!({"path": format!("{n}.md"), "content": "one"}));
        assert_eq!(server.repo("r").push(files.collect()).status, 200);
        assert_eq!(server.repo("r").get("pages/0.md").body, b"one", "{pages}");
    }
}

#[test]
fn a_long_history_is_indexed_in_batches_as_it_was_push_by_push() {
    let mut server = Server::start();
    let repo = server.repo("r");
    let mut random = fastrand::Rng::with_seed(3);
    // Each push has more sections than one statement writes, and all are several batches.
    let filler = "=".repeat(200);
    for _ in 0..14 {
        let section = |n| format!("## H{n}\nword{} {filler}\n", random.u8(..3));
        let mut sections = Vec::from_iter((0..1100).map(section));
        sections.retain(|_| random.u8(..20) > 0);
        repo.save("a.md", &page(&sections.concat()));
    }
    let answers = |repo: RepoApi| {
        let routes = ["sections/a.md", "diff/a.md?blame=true", "search?q=h1099&scope=all"];
        routes.map(|route| repo.get(route).ok())
    };
    let before = answers(repo);
    let sections = before[0]["sections"].as_array().unwrap();
    assert!(sections.len() > 1000 && sections.iter().any(|section| section["reverts"] != 0));
    server.stop();
    server.run(&["reindex"]);
    server.restart();
    assert!(answers(server.repo("r")) == before);
}

#[test]
fn histories_outlive_the_accounts() {
    let mut server = Server::start();
    server.repo("r").save("a.md", "one");
    server.stop();
    fs::remove_file(server.root().join("accounts.db")).unwrap();
    server.restart();
    assert_eq!(server.repo("r").read("a.md"), "one");
}
