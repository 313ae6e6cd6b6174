use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, thread};

use serde_json::json;
use tempfile::TempDir;

use crate::load::{self, REPO};
use crate::support::{Database, Server, git, page};

fn backup_of(server: &Server) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a 'backup'").to_str().unwrap().to_owned();
    server.run(&["backup", &path]);
    (folder, path)
}

#[test]
fn a_backup_taken_under_load_restores_whole() {
    let server = Server::start_with(&[("CTXD_UPKEEP_SECONDS", "0.02")]);
    let mut writers = load::writers(&server, 8);
    let ann = server.add_user("ann");
    let session = ann.post("/v1/sessions", &json!({})).string(201, "access_token");
    let (before, during) = writers.split_at_mut(2);
    assert!((0..30).all(|_| before.iter_mut().all(|writer| writer.write(&server.url))));

    let (done, url) = (&AtomicBool::new(false), &server.url);
    let backups = thread::scope(|scope| {
        for writer in during {
            scope.spawn(move || while !done.load(Relaxed) && writer.write(url) {});
        }
        let backups = scope.spawn(|| {
            server.run(&["check"]);
            [(); 2].map(|()| backup_of(&server))
        });
        let backups = backups.join();
        done.store(true, Relaxed);
        backups.unwrap()
    });
    for (_folder, backup) in backups {
        let mut restored = Server::stopped(&[]);
        restored.run(&["restore", &backup]);
        restored.restart();
        assert!(load::audit(&restored, before) > 60);
        assert_eq!(restored.with_token(&session).user_id(), ann.user_id());
        assert!(before[0].write(&restored.url));
        before[0].acknowledged.pop();
        restored.repo(REPO).get("members").ok();
    }
}

#[test]
fn nothing_is_overwritten_and_no_server_starts_on_a_backup_or_on_half_a_restore() {
    let server = Server::start();
    let sha = server.repo("r").save("a.md", "x");
    let (_folder, backup) = backup_of(&server);
    assert!(server.fail(&["backup", &backup]).contains("is not empty"));
    assert!(server.fail(&["restore", &backup]).contains("is not empty"));
    let on_backup = Server::stopped(&[("CONTEXO_DATA_ROOT", &backup)]);
    assert!(on_backup.fail(&["serve"]).contains("ctxd restore"));
    let fresh = Server::stopped(&[]);
    assert!(
        fresh.fail(&["restore", server.root().to_str().unwrap()]).contains("not a finished backup")
    );

    fs::remove_file(format!("{backup}/repos/r.git/objects/{}/{}", &sha[..2], &sha[2..])).unwrap();
    assert!(fresh.fail(&["restore", &backup]).contains("cannot copy r"));
    assert!(fresh.fail(&["serve"]).contains("did not finish"));
    fs::write(format!("{backup}/backup.json"), r#"{"format": 2}"#).unwrap();
    assert!(fresh.fail(&["restore", &backup]).contains("has format 2"));
}

#[test]
fn check_finds_what_is_wrong_with_the_index_and_reindex_cures_it() {
    let mut server = Server::start();
    let repo = server.repo("r");
    repo.save("a.md", &page("## A\none"));
    repo.save("a.md", &page("## A\ntwo"));
    repo.rename("a.md", "b.md");
    let log = json!({"model": "m", "prompts": [{"role": "user", "content": "hello"}], "steps": []});
    repo.api.post(&repo.target("packs?label=base"), &log).ok();
    server.stop();
    for (damage, finding) in [
        ("UPDATE commits SET email = 'x' WHERE seq = 2", "commit number 2 differs"),
        ("UPDATE revisions SET blob = zeroblob(20) WHERE seq = 1", "history of a.md differs"),
        ("UPDATE revisions SET prev_seq = NULL", "history of a.md differs"),
        ("UPDATE revisions SET author = 'x' WHERE seq = 2", "history of a.md differs"),
        ("UPDATE pages SET live = 1", "head of a.md differs"),
        ("UPDATE headings SET seq = 2", "blame of a.md differs"),
        ("UPDATE sections SET edits = 7", "lineage of b.md differs"),
        ("DELETE FROM section_events WHERE seq = 2", "lineage of b.md differs"),
        ("DELETE FROM passages WHERE removed_seq", "searchable text of b.md differs"),
        ("UPDATE passages SET packed = x'0300' WHERE block IS NULL", "text of b.md differs"),
        ("UPDATE blocks SET packed = x'ff'", "searchable text of b.md differs"),
        ("INSERT INTO search (search) VALUES ('delete-all')", "search terms differs"),
        ("UPDATE packs SET steps = 9", "the pack "),
        ("DELETE FROM pack_labels", "the label base differs"),
        ("UPDATE commits SET sha = zeroblob(20) WHERE seq = 3", "and git is not"),
    ] {
        Database::open(&server.root().join("index.db")).run(damage);
        let report = server.fail(&["check"]);
        assert!(report.contains(finding), "{damage}: {report}");
        server.run(&["reindex"]);
        // Packs are indexed when they are first asked for.
        server.restart();
        server.repo("r").get("packs").ok();
        server.stop();
    }
    assert!(server.run(&["check"]).contains("object(s), 3 commit(s)\n"));
}

#[test]
fn check_and_backup_find_a_damaged_object() {
    let server = Server::start();
    server.repo("r").save("a.md", "1");
    server.repo("r").save("a.md", "2");
    server.overwrite_object("r", "main~1:a.md", "main:a.md");
    assert!(server.fail(&["check"]).contains("FAILED  r: git is damaged"));
    let target = TempDir::new().unwrap();
    assert!(server.fail(&["backup", target.path().to_str().unwrap()]).contains("r is damaged"));
}

#[test]
fn damaged_repos_keep_no_other_out_of_a_backup_or_a_restore() {
    let server = Server::start();
    for id in ["a-object", "b-branch", "c-folder", "whole"] {
        server.repo(id).save("a.md", "1");
        server.repo(id).save("a.md", "2");
    }
    server.overwrite_object("a-object", "main~1:a.md", "main:a.md");
    fs::remove_file(server.git_dir("b-branch").join("refs/heads/main")).unwrap();
    fs::remove_dir_all(server.git_dir("c-folder")).unwrap();
    let (target, mut restored) = (TempDir::new().unwrap(), Server::stopped(&[]));
    let backup = target.path().to_str().unwrap();
    for report in [server.fail(&["backup", backup]), restored.fail(&["restore", backup])] {
        assert!(report.contains("a-object is damaged: the object "), "{report}");
        assert!(report.contains("cannot copy b-branch"), "{report}");
        assert!(report.contains("c-folder has lost its folder"), "{report}");
    }
    restored.restart();
    assert_eq!(restored.repo("whole").read("a.md"), "2");
    assert!(restored.repo("b-branch").get("sync/pull").status >= 500);
}

#[test]
fn check_finds_a_folder_listing_that_has_one_name_twice() {
    let server = Server::start();
    server.repo("r").save("a.md", "1");
    let folder = server.git_dir("r");
    let tree = git(&folder, &["rev-parse", "main^{tree}"]);
    let listing =
        Command::new("git").current_dir(&folder).args(["cat-file", "tree", tree.trim()]).output();
    fs::write(folder.join("twice"), listing.unwrap().stdout.repeat(2)).unwrap();
    let twice = git(&folder, &["hash-object", "-w", "--literally", "-t", "tree", "twice"]);
    git(&folder, &["update-ref", "refs/tags/twice", twice.trim()]);
    assert!(server.fail(&["check"]).contains("a tree is malformed"));
}
