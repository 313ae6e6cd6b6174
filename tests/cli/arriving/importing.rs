use std::fs;

use super::lead;
use crate::pages::assert_has;
use crate::support::{SHARED_KEY, Server, WorkTree, git};
use crate::workspace::{Outcome, Workspace};

const NOTE: &str = "## One\nfirst\n\n## Two\nsecond\n\n## Three\nthird\n";

/// Imports one note as a CI job would, with no checkout from before.
fn from_ci(server: &Server, note: &str, flags: &[&str]) -> Outcome {
    let ci = Workspace::empty();
    ci.write("docs/note.md", note);
    let variables =
        [("CONTEXO_SERVER", &*server.url), ("CONTEXO_REPO", "acme"), ("CONTEXO_TOKEN", SHARED_KEY)];
    Outcome::of(ci.command(&[&["import", "docs"], flags].concat()).envs(variables), b"")
}

fn edit(ann: &Workspace, path: &str, old: &str, new: &str) {
    ann.ok(&["pull"]);
    let file = format!(".contexo/{path}");
    ann.write(&file, ann.read(&file).replace(old, new));
    ann.ok(&["push", "-y"]);
}

#[test]
fn notes_keep_their_bytes_and_folders_and_whatever_is_left_out_is_named() {
    let server = Server::start();
    let ann = lead(&server);
    let kept = [
        ("CLAUDE.md", "CLAUDE.md", "\u{feff}# Rules\r\nSee [it](.claude/-x/a.md).\r\n"),
        (".claude/-x/a.md", "claude/x/a.md", "no line end"),
        ("docs/Ünï code/0001 why.md", "docs/Ünï code/0001 why.md", "---\nbad: [\n---\n"),
        ("docs/empty.md", "docs/empty.md", ""),
        ("../vault/index.md", "vault/index.md", "[[Note]]\n"),
    ];
    kept.iter().for_each(|(file, _, text)| ann.write(file, text));
    ann.write(".gitignore", ".contexo/\nbuilt/\n");
    for file in
        ["docs/a.png", "docs/.trash/a.md", "docs/built/a.md", ".claude/x/A.md", ".claude/tree/.git"]
    {
        ann.write(file, "x");
    }
    ann.write("docs/latin.md", b"caf\xe9");
    std::os::unix::fs::symlink("../CLAUDE.md", ann.root().join("docs/link.md")).unwrap();
    ann.write(super::PAGE, "An unpushed edit.\n");

    let import = ["import", "CLAUDE.md", ".claude", "docs", "docs/empty.md", "../vault"];
    assert_has(&ann.ok(&[&import[..], &["--dry-run"]].concat()), &["Dry run: 5 new"]);
    assert_has(
        &ann.ok(&import),
        &[
            "5 new",
            "8 left out",
            ".claude/-x/a.md -> claude/x/a.md",
            "docs/a.png: no page that was imported shows it",
            "docs/.trash/: it is hidden",
            "docs/built/: git ignores",
            "A.md: it would be the same page",
            "tree/: it is another work tree",
            "latin.md: it is not UTF-8",
            "link.md: it is a symbolic link",
        ],
    );
    let bo = Workspace::of(&server, "bo");
    bo.ok(&["pull"]);
    for (_, path, text) in kept {
        assert_eq!([&ann, &bo].map(|it| it.read(&format!(".contexo/{path}"))), [text; 2]);
    }
    assert_eq!(bo.read(super::PAGE), super::TEXT);
    assert_has(&ann.ok(&import), &["0 new, 0 updated, 0 merged, 5 unchanged"]);
    assert!(!ann.ok(&["check"]).contains("a.md"));
    ann.fails(8, &["import", "absent"]);
}

#[test]
fn each_later_import_brings_only_what_changed_in_the_original() {
    let server = Server::start();
    let ann = Workspace::of(&server, "ann");
    let page = || ann.ok(&["show", "docs/note.md", "--at", "server"]);
    assert_has(&from_ci(&server, NOTE, &[]).stdout, &["1 new"]);
    let mut note = NOTE.replace("first", "1st");
    assert_has(&from_ci(&server, &note, &[]).stdout, &["1 updated"]);

    edit(&ann, "docs/note.md", "second", "the team's");
    assert_has(&from_ci(&server, &note, &[]).stdout, &["1 unchanged"]);
    for (old, new) in [("third", "3rd"), ("3rd", "third"), ("1st", "foremost")] {
        note = note.replace(old, new);
        assert_has(&from_ci(&server, &note, &[]).stdout, &["1 merged"]);
        assert_eq!(page(), note.replace("second", "the team's"));
    }

    edit(&ann, "docs/note.md", "third", "last");
    let (before, note) = (page(), note.replace("second", "2nd"));
    let clash = from_ci(&server, &note, &[]);
    assert_eq!((clash.code, page()), (6, before));
    assert_has(&clash.stdout, &["conflict", "## Two"]);
    assert_eq!(from_ci(&server, &note, &["--force"]).code, 0);
    assert_eq!(page(), note.replace("third", "last"));
    assert_has(&from_ci(&server, &note, &[]).stdout, &["1 unchanged"]);
}

#[test]
fn an_import_that_changes_no_page_still_counts_as_the_last() {
    let server = Server::start();
    let ann = Workspace::of(&server, "ann");
    server.repo("acme").save("docs/note.md", NOTE);
    assert_has(&from_ci(&server, NOTE, &[]).stdout, &["1 unchanged"]);
    let note = NOTE.replace("first", "1st");
    edit(&ann, "docs/note.md", "first", "1st");
    assert_has(&from_ci(&server, &note, &[]).stdout, &["1 unchanged"]);
    edit(&ann, "docs/note.md", "1st", "first");
    assert_has(&from_ci(&server, &note, &[]).stdout, &["1 unchanged"]);
    assert_has(&from_ci(&server, &note.replace("third", "3rd"), &[]).stdout, &["1 merged"]);
    assert_eq!(ann.ok(&["show", "docs/note.md", "--at", "server"]), NOTE.replace("third", "3rd"));
    server.run(&["check"]);
}

#[test]
fn no_other_file_project_or_older_commit_overwrites_an_imported_page() {
    let (server, project) = (Server::start(), WorkTree::init());
    let ann = Workspace::of(&server, "ann");
    fs::rename(ann.root().join(".contexo"), project.path().join(".contexo")).unwrap();
    let import = |path| Outcome::of(&mut ann.command_in(project.path(), &["import", path]), b"");
    project.git(&["remote", "add", "origin", "/web.git"]);
    project.write(".gitignore", ".contexo/").write(".notes/a.md", "old\n").commit_on("2026-01-01");
    project.write(".notes/a.md", "new\n").write("notes/a.md", "other\n").commit_on("2026-01-02");
    assert_has(&import(".notes").stdout, &["1 new"]);
    assert_has(&import("notes").stdout, &["conflict", "came from .notes/a.md"]);
    project.git(&["checkout", "HEAD~"]);
    assert_has(&import(".notes").stdout, &["left out", "a later commit"]);
    project.git(&["remote", "set-url", "origin", "/api.git"]);
    assert_has(&import(".notes").stdout, &["conflict", "another project"]);
    assert_eq!(ann.ok_in(project.path(), &["show", "notes/a.md", "--at", "server"]), "new\n");
}

#[test]
fn an_import_follows_a_move_and_neither_revives_nor_overwrites() {
    let server = Server::start();
    let ann = Workspace::of(&server, "ann");
    from_ci(&server, NOTE, &[]);
    for command in ["pull", "mv docs/note.md docs/memo.md", "push -y"] {
        ann.ok(&Vec::from_iter(command.split(' ')));
    }
    let note = NOTE.replace("first", "1st");
    assert_has(&from_ci(&server, &note, &[]).stdout, &["docs/note.md -> docs/memo.md"]);
    ann.ok(&["pull"]);
    assert_eq!(ann.read(".contexo/docs/memo.md"), note);
    ann.ok(&["rm", "docs/memo.md"]);
    ann.ok(&["push", "-y"]);
    assert_has(&from_ci(&server, NOTE, &[]).stdout, &["deleted its page"]);

    server.repo("acme").save("app/docs/note.md", "A teammate's own.\n");
    assert_eq!(from_ci(&server, NOTE, &["--into", "app"]).code, 6);
    assert_eq!(ann.ok(&["show", "app/docs/note.md", "--at", "server"]), "A teammate's own.\n");
}

#[test]
fn a_key_or_a_protected_page_holds_back_only_itself() {
    let server = Server::start();
    let ann = lead(&server);
    let bo = ann.fresh_clone();
    bo.ok(&["join", &ann.invite(), "--email", "bo@example.com"]);
    ann.ok(&["protect", "docs/rules/"]);
    bo.write("docs/key.md", format!("ghp_{}", "a1".repeat(18)));
    bo.write("docs/rules/a.md", "x");
    bo.write("docs/fine.md", "x");
    let printed = bo.fails(9, &["import", "docs"]);
    assert_has(&printed, &["1 new", "key.md: line 1", "rules/a.md", "2 file(s) were refused"]);
    assert!(!printed.contains("a1a1"));
    fs::remove_file(bo.root().join("docs/fine.md")).unwrap();
    assert_has(&bo.fails(9, &["import", "docs"]), &["kept      docs/fine.md"]);
}

#[test]
fn the_servers_import_says_what_it_left_out_and_what_it_copied() {
    let (server, source) = (Server::start(), Workspace::empty());
    for file in ["a.md", "a.mdx", ".claude/b.md", ".cursor/c.mdc", "d.rs", "e.rs"] {
        source.write(file, "x");
    }
    for command in [&["init"][..], &["add", "."], &["commit", "--message", "all"]] {
        git(&source.root(), command);
    }
    let done = Outcome::of(server.ctxd(&["import", "--repo", "acme"]).arg(source.root()), b"");
    assert_has(&done.stdout, &["3 page(s)", ".claude/b.md", "2 file(s) that are not markdown"]);
    assert_has(&done.stderr, &["whole history"]);
    assert_eq!(["a.mdx.md", "cursor/c.md"].map(|page| server.repo("acme").read(page)), ["x"; 2]);
    server.run(&["check"]);
}
