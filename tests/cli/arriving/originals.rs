//! Pages that follow their originals, and edits that go back into them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::pages::assert_has;
use crate::support::{SHARED_KEY, Server, git};
use crate::workspace::{Outcome, Workspace};

const NOTE: &str = "## Cycle\nBill monthly, on the first working day.\n\n\
    ## Queue\nUse Kafka for every event.\n\n## Mail\nSend receipts at once.\n";
const OTHER: &str = "---\nstatus: accepted\n---\n## Fonts\nThey come from the brand kit.\n";

/// A git project with these files, of which `docs` is imported.
fn project(server: &Server, files: &[(&str, &str)]) -> Workspace {
    let ann = Workspace::of(server, "ann");
    ann.sh("init --initial-branch=main");
    ann.write(".gitignore", ".contexo/\n");
    files.iter().for_each(|(file, text)| ann.write(file, text));
    ann.record();
    ann.ok(&["import", "docs"]);
    ann
}

impl Workspace {
    fn sh(&self, command: &str) -> String {
        git(&self.root(), &Vec::from_iter(command.split(' ')))
    }

    fn record(&self) {
        self.sh("add --all");
        self.sh("commit --allow-empty --message change");
    }

    fn import(&self) -> String {
        self.ok(&["import", "docs"])
    }

    fn shared(&self, page: &str) -> String {
        self.ok(&["pull"]);
        self.read(&format!(".contexo/{page}"))
    }

    fn revise(&self, page: &str, old: &str, new: &str) {
        self.write(&format!(".contexo/{page}"), self.shared(page).replace(old, new));
        self.ok(&["push", "-y"]);
    }

    fn clone_with(&self, server: &Server, option: &str) -> Self {
        let bo = Self::empty();
        bo.sh(&format!("clone {option} file://{} .", self.root().display()));
        bo.connect(&server.url, SHARED_KEY, "bo");
        bo
    }
}

#[test]
fn a_page_moves_with_its_original_and_keeps_both_sides_edits() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE), ("docs/z.md", OTHER)]);
    ann.revise("docs/a.md", "Kafka", "NATS");
    ann.sh("mv docs/a.md docs/b.md");
    ann.write("docs/b.md", NOTE.replace("monthly", "weekly"));
    ann.record();
    assert_has(&ann.import(), &["moved     docs/b.md: it was docs/a.md", "0 new", "1 moved"]);
    let both = NOTE.replace("monthly", "weekly").replace("Kafka", "NATS");
    assert_eq!(ann.shared("docs/b.md"), both);

    // An older commit brings nothing back.
    ann.sh("checkout HEAD~");
    assert_has(&ann.import(), &["0 new", "a later commit"]);
    ann.sh("checkout main");
    // A page that takes the old name is nobody's import.
    server.repo("acme").save("docs/a.md", "Written by hand.\n");
    assert_has(&ann.import(), &["2 unchanged", "docs/a.md: it has no original"]);

    for name in ["B.md", "B.mdx"] {
        let old = ann.sh("ls-files docs/b* docs/B*");
        ann.sh(&format!("mv {} docs/{name}", old.trim()));
        assert_has(&ann.import(), &["0 new", "1 moved"]);
        assert_eq!(ann.shared("docs/B.md"), both);
        ann.record();
    }
}

#[test]
fn what_the_team_did_to_a_page_outlasts_a_move_of_its_folder() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE), ("docs/b.md", OTHER), ("docs/c.md", "c\n")]);
    for command in ["mv docs/a.md docs/memo.md", "rm docs/c.md", "push -y"] {
        ann.ok(&Vec::from_iter(command.split(' ')));
    }
    ann.sh("mv docs book");
    ann.write("book/b.md", format!("{OTHER}Private.\n"));
    ann.record();
    assert_has(&ann.import(), &["2 moved"]);
    assert_eq!(ann.shared("book/b.md"), OTHER);
    ann.write("book/a.md", NOTE.replace("Kafka", "NATS"));
    assert_has(&ann.ok(&["import", "book"]), &["0 new, 2 updated", "c.md: the team has deleted"]);
    assert_has(&ann.shared("docs/memo.md"), &["NATS"]);
}

#[test]
fn a_deleted_original_retires_its_page_until_it_is_back() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE), ("docs/b.md", OTHER)]);
    ann.revise("docs/a.md", "Kafka", "NATS");
    fs::remove_dir_all(ann.root().join("docs")).unwrap();
    ann.write("docs/0.md", "new\n");
    assert_has(&ann.import(), &["is not committed"]);
    ann.record();
    assert!(!ann.ok(&["import", "docs/0.md"]).contains("retired"));
    ann.write("docs/00.md", "newer\n");
    assert!(ann.import().starts_with("  retired   docs/a.md"));
    let edited = NOTE.replace("Kafka", "NATS");
    assert_eq!(ann.shared("docs/a.md"), format!("---\nstatus: archived\n---\n{edited}"));
    assert_has(&ann.ok(&["history", "docs/b.md"]), &["the original is gone"]);
    assert!(!ann.import().contains("docs/a.md"));

    ann.sh("checkout HEAD~");
    assert_has(&ann.import(), &["a later commit"]);
    ann.sh("checkout main");
    ann.sh("checkout HEAD~ -- docs");
    ann.record();
    ann.ok(&["export"]);
    assert_eq!([ann.read("docs/a.md"), ann.read("docs/b.md")], [&*edited, OTHER]);
    assert_has(&ann.import(), &["2 restored"]);
    assert_eq!([ann.shared("docs/a.md"), ann.shared("docs/b.md")], [&*edited, OTHER]);
}

#[test]
fn an_original_that_is_only_absent_here_retires_nothing() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE)]);
    // The file's name has an old deletion in the history, which says nothing of the new file.
    ann.write("docs/deep/b.md", "An earlier one.\n");
    ann.record();
    ann.sh("rm docs/deep/b.md");
    ann.record();
    let older = ann.clone_with(&server, "--quiet");
    ann.sh("checkout -b proposal");
    ann.write("docs/deep/b.md", OTHER);
    ann.record();
    ann.import();
    ann.sh("checkout main");
    assert_has(&ann.import(), &["kept      docs/deep/b.md"]);
    ann.sh("merge proposal");
    ann.import();

    let sparse = ann.clone_with(&server, "--sparse");
    sparse.sh("sparse-checkout set docs/none");
    let stranger = project(&server, &[("docs/c.md", OTHER)]);
    ann.sh("checkout proposal");
    ann.sh("rm docs/deep/b.md");
    ann.record();
    assert_has(&ann.import(), &["held back docs/deep/b.md"]);
    for other in [older, sparse, stranger] {
        other.import();
        assert_eq!(ann.shared("docs/deep/b.md"), OTHER);
    }
}

#[test]
fn the_pages_that_an_older_ctx_imported_follow_their_originals_too() {
    let server = Server::start();
    let ann = project(&server, &[("docs/0.md", "0"), ("old/a.md", NOTE), ("old/b.md", OTHER)]);
    let pages = ["old/a.md", "old/b.md"].map(|file| {
        let (head, text) = (json!({"version": 1, "file": file, "time": 1}), ann.read(file));
        json!({"path": format!("web/{file}"), "content": text, "original": format!("{head}\n{text}")})
    });
    server.repo("acme").push(json!(pages));
    ann.sh("mv old/a.md old/c.md");
    ann.sh("rm old/b.md");
    ann.record();
    assert!(ann.ok(&["import", "old"]).ends_with("0 left out\n"));
    assert_has(&ann.ok(&["import", "old", "--into", "web"]), &["0 new", "1 moved, 1 retired"]);
}

#[test]
fn a_shallow_clone_follows_a_move_and_says_that_it_cannot_see_a_deletion() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE), ("docs/b.md", OTHER)]);
    ann.sh("rm docs/a.md docs/b.md");
    ann.write("docs/c.md", NOTE.replace("Kafka", "NATS"));
    ann.record();
    let report = ann.clone_with(&server, "--depth=1").import();
    assert_has(&report, &["docs/c.md: it was docs/a.md", "docs/b.md: a shallow clone"]);
}

#[test]
fn notes_that_differ_only_in_their_ending_each_keep_a_page() {
    let server = Server::start();
    let files = [("docs/a.md", "[b](b.mdx)\n"), ("docs/a.mdx", "two\n"), ("docs/b.mdx", "three\n")];
    let ann = project(&server, &files);
    ann.write("docs/b.md", "four\n");
    ann.sh("rm docs/a.md");
    ann.record();
    assert_has(&ann.import(), &["1 new", "2 unchanged", "1 retired"]);
    let pages = ["docs/a.mdx.md", "docs/b.md", "docs/b.md.md"].map(|page| ann.shared(page));
    assert_eq!(pages, ["two\n", "three\n", "four\n"]);
}

#[test]
fn an_export_merges_and_keeps_the_files_form_and_the_next_import_changes_nothing() {
    let server = Server::start();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let ann = project(&server, &[("docs/a.md", &windows(NOTE)), ("docs/b.mdx", NOTE)]);
    let utf16 =
        |text: &str| Vec::from_iter(windows(text).encode_utf16().flat_map(u16::to_le_bytes));
    ann.write("docs/c.md", utf16(NOTE));
    ann.import();
    let (file, edited) = (ann.root().join("docs/a.md"), NOTE.replace("Kafka", "NATS"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o751)).unwrap();
    ann.write("docs/b.mdx", NOTE.replace("monthly", "weekly"));
    ann.record();
    let archived = format!("---\nstatus: archived\n---\n{edited}");
    ann.revise("docs/a.md", &windows(NOTE), &archived);
    ann.revise("docs/b.md", "Kafka", "NATS");
    ann.revise("docs/c.md", "Kafka", "NATS");

    assert_has(&ann.ok(&["export", "--dry-run", "docs/a.md"]), &["Dry run: 1 updated, 0 merged"]);
    assert_eq!(ann.sh("status --short"), "");
    assert_has(&ann.ok(&["export"]), &["merged    docs/b.mdx <- docs/b.md", "2 updated"]);
    assert_eq!(ann.sh("status --short"), " M docs/a.md\n M docs/b.mdx\n M docs/c.md\n");
    assert_eq!(ann.read("docs/a.md"), windows(&edited));
    assert_eq!(ann.read("docs/b.mdx"), edited.replace("monthly", "weekly"));
    assert_eq!(fs::read(ann.root().join("docs/c.md")).unwrap(), utf16(&edited));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o751);
    assert_has(&ann.ok(&["export"]), &["0 updated, 0 merged"]);

    // The team goes on while the change is in review.
    ann.revise("docs/c.md", "NATS", "Redis");
    ann.record();
    assert_has(&ann.ok(&["export", "--dry-run"]), &["updated   docs/c.md"]);
    assert_has(&ann.import(), &["1 updated, 0 merged, 2 unchanged"]);
    assert_eq!(ann.shared("docs/a.md"), archived);
    ann.fails(8, &["export", "absent"]);
}

#[test]
fn an_export_stops_at_a_conflict_at_uncommitted_work_and_at_an_agent() {
    let server = Server::start();
    let ann = project(&server, &[("docs/CLAUDE.md", NOTE)]);
    ann.revise("docs/CLAUDE.md", "Kafka", "NATS");
    let by_agent = Outcome::of(ann.command(&["export"]).env("CONTEXO_AGENT", "bot"), b"");
    assert_has(&by_agent.stderr, &["only a person"]);
    ann.write("docs/CLAUDE.md", NOTE.replace("monthly", "weekly"));
    for command in ["status", "update-index --assume-unchanged docs/CLAUDE.md"] {
        ann.sh(command);
        assert_has(&ann.fails(9, &["export", "--force"]), &["uncommitted"]);
    }
    ann.sh("update-index --no-assume-unchanged docs/CLAUDE.md");
    ann.sh("add docs");
    ann.write("docs/CLAUDE.md", NOTE);
    assert_has(&ann.fails(9, &["export"]), &["uncommitted"]);
    ann.write("docs/CLAUDE.md", NOTE.replace("Kafka", "Redis"));
    ann.record();
    assert_has(&ann.fails(6, &["export"]), &["both changed ## Queue"]);
    assert_has(&ann.ok(&["export", "--force"]), &["agents obey this file"]);
    assert_eq!(ann.read("docs/CLAUDE.md"), NOTE.replace("Kafka", "NATS"));
}

#[test]
fn a_record_cannot_lead_an_export_to_any_other_file() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE), ("run.sh", NOTE), ("moved/a.md", NOTE)]);
    let outside = ann.root().with_file_name("outside");
    symlink("docs/a.md", ann.root().join("link.md")).unwrap();
    ann.record();
    fs::rename(ann.root().join("moved"), &outside).unwrap();
    symlink(&outside, ann.root().join("moved")).unwrap();
    ann.write("untracked.md", NOTE);
    ann.write(".git/a.md", NOTE);
    let absolute = outside.join("a.md").display().to_string();
    let files = [
        "run.sh",
        "link.md",
        "moved/a.md",
        "untracked.md",
        ".git/a.md",
        "../outside/a.md",
        &absolute,
    ];
    let pages = files.iter().enumerate().map(|(at, file)| {
        let original = format!("{}\n{NOTE}", json!({"version": 1, "file": file}));
        json!({"path": format!("{at}.md"), "content": "Planted.\n", "original": original})
    });
    server.repo("acme").push(pages.collect());
    assert_has(&ann.fails(9, &["export"]), &[&files[..], &["0 updated, 0 merged"]].concat());
    assert_eq!(files.map(|file| ann.read(file)), [NOTE; 7]);

    // Nor does another project's page reach a file of the same name.
    ann.revise("docs/a.md", "Kafka", "NATS");
    let other = Workspace::of(&server, "bo");
    other.sh("init");
    other.write("docs/a.md", format!("{NOTE}Ours.\n"));
    other.sh("add docs");
    other.sh("commit --message other");
    assert_eq!(other.ok(&["export"]), "Exported: 0 updated, 0 merged\n");
}

/// Ann's and Bo's clones of a host that has these files, of which `docs` is imported.
fn clones(server: &Server, files: &[(&str, &str)]) -> [Workspace; 3] {
    let host = Workspace::empty();
    host.sh("init --initial-branch=main");
    host.sh("config receive.denyCurrentBranch ignore");
    host.write(".gitignore", ".contexo/\n");
    files.iter().for_each(|(file, text)| host.write(file, text));
    host.record();
    let [ann, bo] = [(); 2].map(|()| host.clone_with(server, "--quiet"));
    ann.import();
    [ann, bo, host]
}

#[test]
fn an_export_that_was_imported_but_never_reached_the_main_branch_loses_nothing() {
    for is_committed in [false, true] {
        let server = Server::start();
        let [ann, bo, _host] = clones(&server, &[("docs/a.md", NOTE)]);
        let edited = NOTE.replace("Kafka", "NATS");
        bo.revise("docs/a.md", "Kafka", "NATS");
        ann.ok(&["export"]);
        if is_committed {
            ann.record();
        }
        ann.import();
        bo.record();
        bo.import();
        ann.sh("reset --hard origin/main");
        ann.import();
        assert_eq!(ann.shared("docs/a.md"), edited);
        ann.ok(&["export"]);
        assert_eq!(ann.read("docs/a.md"), edited);

        // Once it is there, a clone that lacks it undoes nothing, and a revert does.
        ann.record();
        ann.sh("push");
        ann.import();
        ann.write("docs/a.md", edited.replace("monthly", "weekly"));
        ann.record();
        ann.import();
        bo.record();
        assert_has(&bo.import(), &["a later commit"]);
        ann.sh("revert --no-edit HEAD HEAD~");
        ann.import();
        assert_eq!(ann.shared("docs/a.md"), NOTE);
    }
}

#[test]
fn a_merge_starts_from_the_edits_that_the_original_has_taken_in() {
    const LINE: &str = "Keep each event for a week at most.\n";
    let after = |text: &str, end: &str| text.replace(end, &format!("{end}{LINE}"));
    let (added, moved) = (after(NOTE, "event.\n"), after(NOTE, "once.\n"));
    let weekly = |text: &str| text.replace("monthly", "weekly");
    let (cut, reworded) =
        (NOTE.replace("Use Kafka for every event.\n", ""), added.replace("Keep", "So Keep"));
    // What was exported, what the review made of it, and the page before and after the import.
    for (exported, reviewed, page, merged) in [
        (&*added, &*added, NOTE, Some(NOTE)),
        (&cut, &cut, NOTE, Some(NOTE)),
        (&added, &weekly(&added), NOTE, Some(&weekly(NOTE))),
        (&added, &moved, &added, Some(&moved)),
        (&weekly(&added), &added, &weekly(NOTE), Some(&weekly(NOTE))),
        (&added, &reworded, NOTE, None),
        (&cut, &NOTE.replace("Kafka", "Redis"), &cut, None),
    ] {
        let server = Server::start();
        let ann = project(&server, &[("docs/a.md", NOTE)]);
        ann.revise("docs/a.md", NOTE, exported);
        ann.ok(&["export"]);
        ann.write("docs/a.md", reviewed);
        ann.record();
        if page != exported {
            ann.revise("docs/a.md", exported, page);
        }
        for command in [&["export"][..], &["import", "docs"]] {
            assert_eq!(ann.run(command).code, if merged.is_some() { 0 } else { 6 }, "{reviewed}");
            if command == ["export"] {
                assert_eq!(ann.read("docs/a.md"), merged.unwrap_or(reviewed));
                ann.sh("restore .");
            }
        }
        assert_eq!(ann.shared("docs/a.md"), merged.unwrap_or(page));
    }
}

#[test]
fn an_export_is_recognised_though_an_import_came_during_its_review() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE)]);
    ann.revise("docs/a.md", "Kafka", "NATS");
    ann.revise("docs/a.md", "NATS", "Kafka");
    let weekly = NOTE.replace("monthly", "weekly");
    for text in [&weekly, &weekly.replace("Kafka", "NATS")] {
        ann.write("docs/a.md", text);
        ann.record();
        ann.import();
        assert_eq!(ann.shared("docs/a.md"), weekly);
    }
}

#[test]
fn pages_follow_originals_whose_names_other_files_have_taken() {
    for is_one_commit in [false, true] {
        let server = Server::start();
        let ann = project(&server, &[("docs/a.md", NOTE), ("docs/b.md", OTHER)]);
        ann.revise("docs/a.md", "once.\n", "once.\n\n## Team\nOn bills.\n");
        ann.revise("docs/b.md", "kit.\n", "kit.\n\n## Team\nOn fonts.\n");
        let [a, b] = ["docs/a.md", "docs/b.md"].map(|page| ann.shared(page));
        for command in ["mv docs/b.md docs/c.md", "mv docs/a.md docs/b.md"] {
            ann.sh(command);
            if !is_one_commit {
                ann.record();
            }
        }
        ann.write("docs/a.md", "Unrelated.\n");
        ann.record();
        if is_one_commit {
            ann.fails(6, &["import", "docs"]);
            assert_eq!(["docs/a.md", "docs/b.md"].map(|page| ann.shared(page)), [a, b]);
        } else {
            assert_has(&ann.import(), &["1 new", "2 moved"]);
            let pages = ["docs/a.md", "docs/b.md", "docs/c.md"].map(|page| ann.shared(page));
            assert_eq!(pages, ["Unrelated.\n", &a, &b]);
            assert_has(&ann.import(), &["3 unchanged"]);
        }
    }
}

#[test]
fn a_clone_that_lacks_a_move_or_a_deletion_undoes_neither() {
    for is_pushed in [false, true] {
        let server = Server::start();
        let files = [("docs/a.md", NOTE), ("docs/b.md", OTHER), ("docs/x.md", "x\n")];
        let [ann, bo, _host] = clones(&server, &files);
        for command in ["mv docs/a.md docs/c.md", "rm docs/b.md", "mv docs/x.md docs/x.mdx"] {
            ann.sh(command);
        }
        ann.write("docs/x.mdx", "x\ny\n");
        ann.record();
        if is_pushed {
            ann.sh("push");
        }
        assert_has(&ann.import(), &["2 moved, 1 retired"]);
        for command in ["status", "commit --allow-empty -m own", "checkout -b old", "fetch"] {
            bo.sh(command);
            assert_has(&bo.import(), &["0 new, 0 updated, 0 merged, 0 unchanged, 3 left out\n"]);
        }
    }
}

#[test]
fn a_note_from_the_same_template_is_no_move_of_a_deleted_one() {
    for is_retired_first in [false, true] {
        let server = Server::start();
        let ann = project(&server, &[("docs/1.md", NOTE)]);
        ann.sh("rm docs/1.md");
        ann.record();
        if is_retired_first {
            ann.import();
        }
        ann.write("docs/2.md", NOTE.replace("Kafka", "React"));
        ann.record();
        assert_has(&ann.import(), &["1 new"]);
        assert_has(&ann.shared("docs/1.md"), &["status: archived"]);
    }
}

#[test]
fn a_move_into_a_hidden_folder_retires_the_page_and_any_import_pulls() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE)]);
    fs::create_dir(ann.root().join("docs/.old")).unwrap();
    ann.sh("mv docs/a.md docs/.old/a.md");
    ann.record();
    assert_has(&ann.import(), &["retired   docs/a.md: its original is now docs/.old/a.md"]);
    server.repo("acme").save("new.md", "New.\n");
    ann.import();
    assert!(ann.has(".contexo/new.md"));
    // There is nothing to pull from a repo that no push has made.
    let (server, bo) = (Server::start(), Workspace::empty());
    bo.connect(&server.url, SHARED_KEY, "bo");
    bo.write("docs/a.png", "");
    assert_has(&bo.import(), &["1 left out"]);
}

#[test]
fn rm_takes_only_the_pages_of_a_type_from_a_folder() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", NOTE)]);
    let pages = ["docs/a.md", "wiki/concepts/a.md", "wiki/entities/a.md"];
    pages[1..].iter().for_each(|page| ann.write(&format!(".contexo/{page}"), NOTE));
    for folder in ["docs", "docs/"] {
        ann.fails(8, &["rm", folder, "--type", "entity"]);
    }
    ann.ok(&["rm", "wiki", "--type", "entity"]);
    assert_eq!(pages.map(|page| ann.has(&format!(".contexo/{page}"))), [true, true, false]);
}

#[test]
fn rm_takes_several_pages_and_folders_or_none() {
    let server = Server::start();
    let files = ["docs/a.md", "docs/old.md", "docs/old/b.md", "docs/old/x/c.md", "docs/older/d.md"];
    let ann = project(&server, &files.map(|file| (file, NOTE)));
    let left = || files.map(|file| ann.has(&format!(".contexo/{file}")));
    for bad in ["absent", "docs/absent.md", "absent/", ".", "/", ""] {
        assert_ne!(ann.run(&["rm", "docs/a", "docs/old/", bad]).code, 0, "{bad}");
        assert_eq!(left(), [true; 5]);
    }
    assert_eq!(ann.json(&["rm", "docs/old"])["path"], "docs/old.md");
    ann.write(".contexo/docs/old/b.md", "Never pushed.\n");
    let removed = ann.json(&["rm", "docs/a", ".contexo/docs/old/", "docs/old/b.md"]);
    assert_eq!(ann.read(removed[1]["kept"].as_str().unwrap()), "Never pushed.\n");
    assert_eq!(left(), [false, false, false, false, true]);
    ann.ok(&["rm", "docs"]);
    assert_eq!(ann.push().matches("[DELETE]").count(), 5);
}

#[test]
fn a_clone_whose_line_ends_git_converts_imports_the_same_text() {
    let server = Server::start();
    let ann = project(&server, &[("docs/a.md", "## A\none\n"), ("docs/b.md", "## B\r\ntwo\r\n")]);
    let bo = ann.clone_with(&server, "--config=core.autocrlf=true");
    assert_eq!(bo.read("docs/a.md"), "## A\r\none\r\n");
    assert_has(&bo.import(), &["0 updated, 0 merged, 2 unchanged"]);

    bo.write("docs/a.md", "## A\r\nmore\r\n");
    assert_has(&bo.import(), &["1 updated"]);
    assert_eq!(
        [bo.shared("docs/a.md"), bo.shared("docs/b.md")],
        ["## A\nmore\n", "## B\r\ntwo\r\n"]
    );
}
