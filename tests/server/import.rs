use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;

use serde_json::json;

use crate::support::{Database, Server, WorkTree, eventually, failure_of, git, page, stdout_of};

/// Every file's name, size and time of change.
fn fingerprint(folder: &Path) -> String {
    stdout_of(Command::new("ls").arg("-lRAi").arg(folder))
}

#[test]
fn the_first_parent_history_is_indexed_with_its_shas() {
    let source = WorkTree::init();
    let first = source.write("a.md", page("one")).write("gone.md", "x").commit("first");
    source.git(&["checkout", "-b", "side"]);
    source.write("a.md", page("two")).commit("on the side");
    source.git(&["checkout", "trunk"]);
    source.git(&["rm", "gone.md"]);
    let removal = source.commit("remove");
    source.git(&["merge", "--no-ff", "--no-commit", "side"]);
    let merge = source.commit("merge");
    let untouched = fingerprint(source.path());

    let server = Server::start();
    let ann = server.add_user("ann").repo("docs");
    let printed = stdout_of(
        server.ctxd(&["import", "--repo", "docs", "--owner", "ann@example.com"]).arg(source.path()),
    );
    assert_eq!(printed, "Imported docs: 3 commit(s), 1 page(s)\n");
    let indexed =
        "SELECT count(*) FROM repos r JOIN commits c ON c.repo = r.id WHERE name = 'docs'";
    assert_eq!(Database::open(&server.root().join("index.db")).number(indexed), 3);
    assert_eq!(ann.shas("history/a.md"), [&*merge, &*first]);
    assert_eq!(ann.shas("history/gone.md"), [&*removal, &*first]);
    ann.save("b.md", "x");
    assert_eq!(git(&server.git_dir("docs"), &["fsck", "--strict"]), "");
    assert_eq!(fingerprint(source.path()), untouched);
}

#[test]
fn bare_shallow_and_borrowing_repositories_import() {
    let source = WorkTree::init();
    source.write("a.md", "one").commit("first");
    let head = source.write("a.md", "two").commit("second");
    let server = Server::start();
    for (id, options, commits) in [
        ("bare", &["--bare"][..], 2),
        ("shallow", &["--depth=1", "--no-local"], 1),
        ("shared", &["--shared"], 2),
    ] {
        server.import(WorkTree::clone_of(source.path(), options).path(), id);
        let shas = server.repo(id).shas("history/a.md");
        assert_eq!((&shas[0], shas.len()), (&head, commits), "{id}");
        server.repo(id).save("a.md", "three");
        assert_eq!(git(&server.git_dir(id), &["fsck", "--strict"]), "");
    }
}

#[test]
fn files_that_are_not_pages_are_kept_but_never_served() {
    let source = WorkTree::init();
    source
        .write("credentials.json", "{}")
        .write(".github/x.md", "x")
        .write("latin1.md", b"caf\xe9");
    std::os::unix::fs::symlink("credentials.json", source.path().join("link.md")).unwrap();
    source.commit("first");
    let server = Server::start();
    server.import(source.path(), "r");
    let repo = server.repo("r");
    assert_eq!(repo.column("sync/pull", "files", "path"), ["latin1.md"]);
    assert_eq!(repo.get("pages/latin1.md").body, b"caf\xe9");
    for path in ["link.md", "credentials.json/x.md"] {
        repo.push(json!([{"path": path, "content": "x"}])).refusal(400, "invalid_path");
    }
    repo.save("a.md", "x");
    assert_eq!(git(&server.git_dir("r"), &["show", "main:credentials.json"]), "{}");
}

#[test]
fn history_follows_a_rename_in_an_imported_history() {
    let source = WorkTree::init();
    let text: String = (0..20).map(|n| format!("line number {n}\n")).collect();
    let first = source.write("old.md", &text).commit("first");
    source.git(&["mv", "old.md", "new.md"]);
    let second = source.write("new.md", text + "and one more\n").commit("rename");
    let server = Server::start();
    server.import(source.path(), "r");
    assert_eq!(server.repo("r").shas("history/new.md?follow=true"), [second, first]);
}

#[test]
fn a_source_that_cannot_be_imported_leaves_nothing() {
    let server = Server::start();
    server.repo("taken").save("a.md", "x");
    let source = WorkTree::init();
    let complaint =
        |folder: &Path, id| failure_of(server.ctxd(&["import", "--repo", id]).arg(folder));
    assert!(complaint(&source.path().join("nothing"), "r").contains("not a git repository"));
    assert!(complaint(source.path(), "r").contains("names no commit"));
    source.write("a.md", "one").commit("first");
    assert!(complaint(source.path(), "TAKEN").contains("repo already exists: taken"));
    let blob = source.git(&["rev-parse", "HEAD:a.md"]);
    fs::remove_file(source.path().join(".git/objects").join(&blob[..2]).join(blob[2..].trim()))
        .unwrap();
    assert!(complaint(source.path(), "r").contains("cannot read the history"));
    server.repo("r").get("pages").refusal(404, "repo_not_found");
    assert_eq!(fs::read_dir(server.root().join("staging")).unwrap().count(), 0);
}

#[test]
fn a_check_reads_every_object_that_git_lists() {
    let (server, source) = (Server::start(), WorkTree::init());
    source.write("a/page.md", "1").write("b/a/page.md", "2").write("c", "3").commit("first");
    source.git(&["checkout", "-b", "side"]);
    source.write("a/deep/code.rs", "only on the side").commit("second");
    source.git(&["rm", "-r", "a/deep", "c"]);
    source.write("c/now a folder.md", "4").commit("third");
    source.git(&["checkout", "-"]);
    source.write("b/a/page.md", "5").commit("fourth");
    source.git(&["merge", "--no-edit", "side"]);
    server.import(source.path(), "r");
    let folder = server.git_dir("r");
    let aside = git(&folder, &["commit-tree", "main:b", "-m", "on no branch"]);
    git(&folder, &["tag", "-m", "a tag", "aside", aside.trim()]);
    let objects = git(&folder, &["rev-list", "--objects", "--all"]).lines().count();
    let report = server.run(&["check"]);
    assert!(report.contains(&format!(": {objects} object(s)")), "{objects}: {report}");
}

#[test]
fn a_repo_that_takes_the_id_during_an_import_keeps_its_pages() {
    let (server, source) = (Server::start(), WorkTree::init());
    source.write("theirs.md", "one").commit("first");
    let (repo, staging) = (server.repo("r"), server.root().join("staging"));
    // The import finds the id free, copies its source, and then waits as if for another import.
    let turn = fs::File::open(&staging).unwrap();
    turn.lock().unwrap();
    let mut import = server.ctxd(&["import", "--repo", "r"]);
    import.arg(source.path());
    let import = thread::spawn(move || failure_of(&mut import));
    eventually("a copy is staged", || fs::read_dir(&staging).unwrap().count() > 0);
    let first = repo.save("mine.md", "x");
    drop(turn);

    assert!(import.join().unwrap().contains("repo already exists"));
    assert_eq!(repo.paths(), ["mine.md"]);
    assert_eq!(repo.shas("history/mine.md"), [first]);
    let again = json!([{"path": "mine.md", "content": "y", "expect_absent": true}]);
    assert_eq!(repo.push(again).status, 409);
    assert_eq!(
        Database::open(&server.root().join("index.db")).number("SELECT count(*) FROM repos"),
        1
    );
}

#[test]
fn a_source_that_cannot_be_copied_whole_is_refused_with_what_to_do() {
    let server = Server::start();
    for (setting, value, advice) in [
        ("remote.origin.promisor", "true", "without --filter"),
        ("extensions.partialClone", "origin", "without --filter"),
        ("extensions.objectFormat", "sha256", "fast-export"),
        ("extensions.refStorage", "reftable", "--ref-format=files"),
    ] {
        let source = WorkTree::init();
        source.write("a.md", "one").commit("first");
        source.git(&["config", "core.repositoryFormatVersion", "1"]);
        source.git(&["config", setting, value]);
        let refusal = failure_of(server.ctxd(&["import", "--repo", "docs"]).arg(source.path()));
        assert!(refusal.contains(advice), "{refusal}");
    }
    assert!(!server.git_dir("docs").exists());

    let whole = WorkTree::init();
    whole.write("config", "[extensions]\npartialClone = origin\n").commit("first");
    whole.git(&["config", "remote.origin.promisor", "false"]);
    assert!(server.import(whole.path(), "docs").contains("1 commit(s)"));
}

#[test]
fn a_wrong_clock_on_some_commits_does_not_spoil_changes_since_a_date() {
    let source = WorkTree::init();
    let days = [
        "2020-01-01",
        "2021-01-02",
        "2021-01-02",
        "2020-01-03",
        "2020-01-05",
        "2001-01-01",
        "2020-01-07",
    ];
    for (n, day) in days.iter().enumerate() {
        source.write(&format!("{n}.md"), day).commit_on(day);
    }
    let server = Server::start();
    server.import(source.path(), "r");
    let since = |day| server.repo("r").column(&format!("changes?since={day}"), "pages", "path");
    assert_eq!(since("2020-01-04"), ["6.md", "5.md", "4.md"]);
    assert_eq!(since("2020-01-06"), ["6.md"]);
    assert_eq!(since("2019-01-01").len(), days.len());
}

#[test]
fn an_author_date_in_the_future_does_not_spoil_changes_since_a_date() {
    let source = WorkTree::init();
    for (n, day) in ["2020-01-01", "2090-01-01", "2020-01-03", "2020-01-05"].iter().enumerate() {
        source.write(&format!("{n}.md"), day).commit(day);
        source.git(&["commit", "--amend", "--no-edit", &format!("--date={day}T12:00:00Z")]);
    }
    let server = Server::start();
    server.import(source.path(), "r");
    assert_eq!(server.repo("r").column("changes?since=2020-01-04", "pages", "path"), ["3.md"]);
}

#[test]
fn a_source_that_lacks_a_file_which_is_no_page_is_refused() {
    let source = WorkTree::init();
    source.write("a.md", "a").write("logo.png", "logo").commit("first");
    let id = source.git(&["rev-parse", "HEAD:logo.png"]).trim().to_owned();
    std::fs::remove_file(source.path().join(format!(".git/objects/{}/{}", &id[..2], &id[2..])))
        .unwrap();
    let complaint =
        Server::start().fail(&["import", "--repo", "r", source.path().to_str().unwrap()]);
    assert!(complaint.contains(&id) && complaint.contains("fresh clone"), "{complaint}");
}
