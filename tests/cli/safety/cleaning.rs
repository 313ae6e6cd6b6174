//! Unpushed work, and the git commands that take a checkout away.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{commit_all, project};
use crate::agent::Agent;
use crate::control::holding;
use crate::pages::{BILLING, assert_has, file, path};
use crate::support::{SHARED_KEY, Server, failure_of, git};
use crate::workspace::{Outcome, Workspace};

impl Workspace {
    fn clean(&self) {
        git(&self.root(), &["clean", "-fdx"]);
    }

    fn lost(&self) -> Vec<String> {
        let status = self.json(&["status"]);
        let lost = status["lost"].as_array().unwrap().iter();
        lost.map(|page| page["path"].as_str().unwrap().replace("wiki/concepts/", "")).collect()
    }

    fn has_copy_of(&self, text: &str) -> bool {
        !holding(&self.root().join(".git/ctx"), text).is_empty()
    }
}

#[test]
fn every_kind_of_edit_comes_back_merged_with_what_the_team_did_meanwhile() {
    for wipe in [&["clean", "-fdx"][..], &["stash", "--all"]] {
        let server = Server::start();
        let (ann, bo) = (project(&server), Workspace::of(&server, "bo"));
        for slug in ["moved-here", "moved-there", "deleted-there"] {
            ann.put(slug, format!("## On {slug}\nOne.\n"));
        }
        ann.push();
        ann.put("new", "Found.").edit("billing", "monthly", "yearly");
        ann.edit("moved-there", "One", "Two").edit("deleted-there", "One", "Two");
        ann.write(".contexo/notes/stray.md", "Never named.");
        ann.ok(&["mv", "moved-here", "renamed"]);
        git(&ann.root(), wipe);
        bo.pull();
        bo.edit("billing", "Three", "Five").ok(&["mv", "moved-there", "elsewhere"]);
        bo.ok(&["rm", "deleted-there"]);
        bo.push();

        assert_has(
            &ann.fire("SessionStart", json!({})),
            &["6 unpushed", "billing.md", "ctx recover"],
        );
        assert_has(&ann.ok(&["status"]), &["'ctx recover'", "lost      wiki/concepts/new.md"]);
        assert_has(&ann.fails(6, &["recover"]), &["Recovered 6", "deleted on the server"]);
        assert_eq!(ann.lost(), [""; 0]);
        ann.ok(&["resolve", "deleted-there", "--theirs"]);
        ann.push();
        let repo = server.repo("acme");
        assert_eq!(repo.paths(), ["billing", "elsewhere", "new", "renamed"].map(path));
        assert_has(&repo.read(&path("billing")), &["yearly", "Five"]);
        assert_has(&repo.read(&path("elsewhere")), &["Two"]);
        assert_eq!(repo.shas(&format!("history/{}?follow=true", path("renamed"))).len(), 2);
        assert_eq!(ann.read(".contexo/notes/stray.md"), "Never named.");
        assert!(!ann.has_copy_of("yearly") && !ann.has_copy_of("Found"));
    }
}

#[test]
fn whatever_looks_at_an_edit_copies_it() {
    let server = Server::start();
    let ann = project(&server);
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": file("billing")}});
    let looks: [&dyn Fn() -> String; 11] = [
        &|| ann.fire("Stop", json!({"cwd": ann.home()})),
        &|| ann.fire("Stop", json!({"transcript_path": "no such file"})),
        &|| ann.fire("AfterAgent", json!({})),
        &|| ann.fire("SessionStart", json!({})),
        &|| ann.fire("PostToolUse", edit.clone()),
        &|| ann.ok(&["show", "billing"]),
        &|| ann.ok(&["diff", "billing", "--local"]),
        &|| ann.ok(&["search", "bill"]),
        &|| ann.ok(&["check"]),
        &|| ann.pull(),
        &|| Agent::start(&ann).call("ctx_read_page", json!({"slug": "billing"})),
    ];
    for (number, look) in looks.iter().enumerate() {
        ann.put("billing", format!("{BILLING}- edit {number}.\n"));
        look();
        assert!(ann.has_copy_of(&format!("edit {number}.")), "{number}");
    }
}

#[test]
fn a_copy_goes_once_its_text_is_pushed_or_discarded() {
    let server = Server::start();
    let ann = project(&server);
    let ends: [(&str, &dyn Fn() -> String); 6] = [
        ("new", &|| ann.ok(&["rm", "new"])),
        ("billing", &|| ann.ok(&["restore", "billing"])),
        ("billing", &|| ann.put("billing", BILLING).ok(&["status"])),
        ("new", &|| ann.push()),
        ("other", &|| {
            ann.clean();
            ann.ok(&["recover", "--discard", "other"])
        }),
        ("other", &|| ann.ok(&["detach", "-y", "--discard-unpushed"])),
    ];
    for (number, (slug, end)) in ends.iter().enumerate() {
        let text = format!("Work {number}.");
        ann.put(slug, &text).ok(&["status"]);
        assert!(ann.has_copy_of(&text));
        end();
        assert!(!ann.has_copy_of(&text), "{number}");
    }
    assert_eq!(ann.lost(), [""; 0]);
}

#[test]
fn worktrees_are_lost_only_once_removed_and_two_edits_of_one_page_combine() {
    let server = Server::start();
    let ann = project(&server);
    let edits =
        [("a", "Decision", "Bill yearly."), ("b", "Retries", "Five."), ("c", "Retries", "None.")];
    for (tree, heading, body) in edits {
        git(&ann.root(), &["worktree", "add", &format!("../{tree}")]);
        let edit =
            json!({"slug": "billing", "heading": heading, "action": "replace", "body": body});
        let mut command = ann.command_in(&ann.root().with_file_name(tree), &["mcp"]);
        Agent::named("test", &mut command).call("ctx_edit_section", edit);
    }
    assert_eq!(ann.lost(), [""; 0]);
    for tree in ["a", "b"] {
        git(&ann.root(), &["worktree", "remove", &format!("../{tree}")]);
    }
    // Another worktree by the same name is another checkout.
    git(&ann.root(), &["worktree", "add", "../a", "a"]);
    ann.ok_in(&ann.root().with_file_name("a"), &["status"]);
    assert_has(&ann.ok(&["recover"]), &["Recovered 2"]);
    assert_has(&ann.page("billing"), &["Bill yearly.", "Five."]);

    git(&ann.root(), &["worktree", "remove", "../c"]);
    assert_has(&ann.fails(6, &["recover"]), &["clashes with your unpushed change", ".git/ctx/"]);
    assert!(ann.has_copy_of("None.") && ann.page("billing").contains("Five."));
    assert_has(&ann.fails(9, &["detach", "-y"]), &["unpushed"]);
    let by_agent =
        Outcome::of(ann.command(&["recover", "--discard"]).env("CURSOR_AGENT", "1"), b"");
    assert_eq!((by_agent.code, ann.lost()), (9, vec!["billing.md".into()]));
}

#[test]
fn a_checkout_that_nothing_committed_names_is_recovered_with_no_server_and_no_token() {
    let (mut server, ann) = (Server::start(), Workspace::empty());
    git(&ann.root(), &["init"]);
    commit_all(&ann.root());
    ann.connect(&server.url, SHARED_KEY, "ann");
    ann.put("billing", BILLING).push();
    ann.edit("billing", "monthly", "yearly").ok(&["status"]);
    ann.clean();
    server.stop();
    assert_eq!(ann.lost(), ["billing.md"]);
    assert_has(&ann.ok(&["recover"]), &["Recovered 1", "The next pull merges"]);
    assert!(!ann.has_copy_of(SHARED_KEY));
    assert_has(&ann.ok(&["show", "billing"]), &["yearly"]);
    server.restart();
    ann.connect(&server.url, SHARED_KEY, "ann");
    assert_has(&ann.push(), &["[EDIT]", "Pushed 1"]);
}

#[test]
fn a_file_that_is_deleted_or_overwritten_alone_is_lost_too_but_not_one_that_is_renamed() {
    let server = Server::start();
    let ann = project(&server);
    ann.add_branch("theirs", &[(&file("taken"), "Theirs.")]);
    ann.put("taken", "Mine.")
        .put("a", "Renamed.")
        .edit("billing", "monthly", "yearly")
        .ok(&["status"]);
    fs::rename(ann.root().join(file("a")), ann.root().join(file("b"))).unwrap();
    fs::remove_file(ann.root().join(file("billing"))).unwrap();
    git(&ann.root(), &["checkout", "theirs"]);
    ann.ok(&["pull", "--full"]);
    assert_eq!(ann.lost(), ["billing.md", "taken.md"]);
    ann.ok(&["recover", "billing"]);
    assert!(ann.page("billing").contains("yearly") && ann.has_copy_of("Mine."));
}

#[test]
fn a_stash_that_is_popped_has_lost_only_what_git_could_not_put_back() {
    let server = Server::start();
    let ann = project(&server);
    ann.put("new", "Found.").edit("billing", "monthly", "yearly").ok(&["status"]);
    git(&ann.root(), &["stash", "--all"]);
    git(&ann.root(), &["stash", "pop"]);
    assert_eq!(ann.lost(), [""; 0]);

    git(&ann.root(), &["stash", "--all"]);
    ann.ok(&["status"]);
    failure_of(Command::new("git").args(["stash", "pop"]).current_dir(ann.root()));
    assert_eq!(ann.lost(), ["billing.md"]);
}

#[test]
fn what_a_branch_commits_is_never_lost_work_and_an_edit_that_a_reset_undoes_is() {
    let server = Server::start();
    let ann = project(&server);
    ann.add_branch("theirs", &[(&file("ad"), "Buy."), (&file("billing"), BILLING)]);
    git(&ann.root(), &["checkout", "theirs"]);
    ann.edit("billing", "monthly", "yearly").ok(&["status"]);
    git(&ann.root(), &["reset", "--hard"]);
    ann.ok(&["status"]);
    git(&ann.root(), &["checkout", "main"]);
    assert_eq!(ann.lost(), ["billing.md"]);
}

#[test]
fn a_push_of_another_page_notices_that_git_has_written_over_an_edit() {
    let server = Server::start();
    let ann = project(&server);
    // So many changes are saved as a whole state, of which a named push reads only its own line.
    (0..70).for_each(|n| _ = ann.put(&format!("p{n}"), BILLING));
    ann.push();
    git(&ann.root(), &["add", "--force", &file("billing")]);
    ann.edit("billing", "monthly", "yearly").ok(&["status"]);
    git(&ann.root(), &["checkout", "--", &file("billing")]);
    ann.edit("p0", "Three", "Five").ok(&["push", "-y", "p0"]);
    ann.edit("billing", "monthly", "weekly");
    assert_eq!(ann.lost(), ["billing.md"]);
}

#[test]
fn going_back_by_hand_to_the_text_before_a_push_is_an_edit_like_any_other() {
    let server = Server::start();
    let ann = project(&server);
    ann.edit("billing", "Three", "Five").ok(&["push", "-y", "billing"]);
    ann.put("billing", BILLING).ok(&["show", "billing"]);
    assert!(ann.has_copy_of("Three tries."));
}

#[test]
fn a_page_and_the_new_one_that_took_its_name_both_come_back() {
    let server = Server::start();
    let ann = project(&server);
    ann.ok(&["mv", "billing", "pricing"]);
    ann.put("billing", "Another page.").ok(&["status"]);
    ann.clean();
    ann.ok(&["recover"]);
    ann.push();
    assert_has(&server.repo("acme").read(&path("pricing")), &["monthly"]);
    assert_eq!(server.repo("acme").read(&path("billing")), "Another page.");
}

#[test]
fn a_moved_worktree_and_another_project_in_the_tree_have_lost_nothing_here() {
    let server = Server::start();
    let ann = project(&server);
    git(&ann.root(), &["worktree", "add", "../first"]);
    let mut command = ann.command_in(&ann.root().with_file_name("first"), &["mcp"]);
    Agent::named("test", &mut command).call("ctx_write_page", json!({"slug": "a", "body": "A."}));
    git(&ann.root(), &["worktree", "move", "../first", "../second"]);

    let inner = ann.root().join("inner");
    ann.write("inner/.contexo.json", json!({"server_url": server.url, "repo_id": "b"}).to_string());
    commit_all(&ann.root());
    ann.ok_in(&inner, &["status"]);
    ann.write(&format!("inner/{}", file("b")), "B.");
    ann.ok_in(&inner, &["status"]);
    git(&inner, &["clean", "-fdx"]);
    assert_has(&ann.ok(&["recover", "--discard"]), &["Discarded 0"]);
    assert_eq!(ann.lost(), [""; 0]);
    assert_has(&ann.ok_in(&inner, &["recover"]), &["b.md", "Recovered 1"]);
}

#[test]
fn a_page_is_not_recovered_into_another_repo() {
    let server = Server::start();
    let ann = project(&server);
    ann.put("new", "For acme.").ok(&["status"]);
    ann.clean();
    ann.ok(&["remote", "set-repo", "other"]);
    assert_has(&ann.fails(6, &["recover"]), &["written for the repo acme"]);
    assert!(!ann.has(&file("new")));
}
