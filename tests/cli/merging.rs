//! Two people, one page.

use std::thread;

use serde_json::json;

use crate::pages::{BILLING, assert_has, path, team};
use crate::support::Server;
use crate::workspace::Workspace;

/// Ann has pushed changes to all three sections. Bo has changed the first two in other ways.
fn clash() -> (Server, Workspace, Workspace) {
    let (server, ann, bo) = team();
    ann.edit("billing", "monthly", "yearly")
        .edit("billing", "Three", "Four")
        .edit("billing", "first", "1st")
        .push();
    bo.edit("billing", "monthly", "weekly").edit("billing", "Three", "Five");
    (server, ann, bo)
}

fn billing(decision: &str, retries: &str) -> String {
    BILLING.replace("monthly", decision).replace("Three", retries).replace("first", "1st")
}

#[test]
fn a_push_previews_asks_and_sends_only_what_changed_byte_for_byte() {
    let (server, ann, _) = team();
    assert_eq!(ann.push(), "[SAME] wiki/concepts/billing.md\nNothing to push\n");
    ann.put("extra", "---\n---\n").edit("billing", "monthly", "yearly");
    let preview = "[EDIT] wiki/concepts/billing.md  ~ Decision\n[NEW]  wiki/concepts/extra.md\n";
    assert_has(&ann.fails(9, &["push"]), &[preview, "pass -y"]);
    assert_has(
        &ann.ok(&["push", "--dry-run", "--show-diff"]),
        &["+ Bill yearly.", "2 page(s) would"],
    );
    let repo = server.repo("acme");
    assert_eq!(repo.read(&path("billing")), BILLING);
    let printed = ann.ok(&["push", "-y", "--tag", "money", "-m", "Go yearly"]);
    assert!(
        printed.ends_with(&format!(
            "Pushed 1 page(s); HEAD={}\n",
            &repo.sha_of(&path("billing"))[..8]
        ))
    );
    assert_eq!(repo.read(&path("billing")), BILLING.replace("monthly", "yearly"));
    assert_eq!(repo.paths().len(), 1);
    assert_has(&ann.ok(&["log"]), &["ann           Go yearly"]);
    assert_eq!(ann.pull(), "Already up to date\n");
}

#[test]
fn edits_to_different_sections_merge_on_push_and_on_pull() {
    let (server, ann, bo) = team();
    ann.edit("billing", "monthly", "yearly").push();
    assert_has(&bo.edit("billing", "Three", "Five").push(), &["merged", "Pushed 1"]);
    assert_eq!(bo.page("billing"), server.repo("acme").read(&path("billing")));
    assert_has(&ann.edit("billing", "first", "1st").pull(), &["merged", "Pulled 1 page(s)"]);
    assert_eq!(ann.page("billing"), billing("yearly", "Five"));
    assert_eq!(
        ann.json(&["status"])["local"],
        json!([{"path": path("billing"), "change": "edited"}])
    );
}

#[test]
fn a_conflict_leaves_both_sides_alone_however_often_it_is_retried() {
    let (server, _, bo) = clash();
    let mine = bo.page("billing");
    for command in
        [&["push", "-y"][..], &["push", "-y"], &["pull"], &["pull", "--full"], &["push", "-y"]]
    {
        assert_has(&bo.fails(6, command), &["wiki/concepts/billing.md: ## Decision, ## Retries"]);
    }
    assert_has(&bo.fails(6, &["resolve", "billing"]), &["has not been edited"]);
    assert_has(&bo.ok(&["status"]), &["## Decision, ## Retries"]);
    assert_has(&bo.ok(&["resolve", "billing", "--show"]), &["monthly", "yearly", "weekly"]);
    assert_eq!(bo.page("billing"), mine);
    assert_eq!(server.repo("acme").read(&path("billing")), billing("yearly", "Four"));
}

#[test]
fn each_way_of_resolving_keeps_what_merged_cleanly() {
    let by_section: &[&[&str]] =
        &[&["--theirs", "--section", "Decision"], &["--ours", "--section", "## Retries"]];
    let ways: [(&[&[&str]], _); 4] = [
        (&[&["--ours"]], billing("weekly", "Six")),
        (&[&["--theirs"]], billing("yearly", "Four")),
        (by_section, billing("yearly", "Six")),
        // The edit settles its own section, which the side chosen after it does not undo.
        (&[&[], &["--theirs"]], billing("yearly", "Six")),
    ];
    for (steps, expected) in ways {
        let (server, _, bo) = clash();
        bo.fails(6, &["pull"]);
        let mine = bo.edit("billing", "Five", "Six").page("billing");
        let last = steps
            .iter()
            .map(|flags| bo.json(&[&["resolve", "billing"], *flags].concat()))
            .collect::<Vec<_>>()
            .pop()
            .unwrap();
        if expected.contains("yearly") {
            assert_eq!(bo.read(last["kept"].as_str().unwrap()), mine);
        }
        bo.push();
        assert_eq!(server.repo("acme").read(&path("billing")), expected);
    }
}

#[test]
fn a_resolution_does_not_cover_a_change_that_came_after_it() {
    let (server, ann, bo) = clash();
    bo.fails(6, &["pull"]);
    bo.ok(&["resolve", "billing", "--ours"]);
    ann.edit("billing", "yearly", "daily").push();
    assert_has(&bo.fails(6, &["push", "-y"]), &["billing.md: ## Decision\n"]);
    assert_eq!(server.repo("acme").read(&path("billing")), billing("daily", "Four"));
}

#[test]
fn an_edit_made_while_resolving_does_not_overrule_a_change_that_was_never_shown() {
    let (server, _, bo) = clash();
    bo.fails(6, &["pull"]);
    bo.edit("billing", "weekly", "daily")
        .edit("billing", "Five", "Six")
        .edit("billing", "first", "foremost");
    assert_eq!(bo.json(&["resolve", "billing"])["remaining"], json!(["## Notes"]));
    bo.fails(6, &["resolve", "billing"]);
    bo.fails(6, &["push", "-y"]);
    bo.edit("billing", "foremost", "1st and foremost").ok(&["resolve", "billing"]);
    bo.push();
    let expected = billing("daily", "Six").replace("1st", "1st and foremost");
    assert_eq!(server.repo("acme").read(&path("billing")), expected);
}

#[test]
fn the_second_to_create_a_slug_does_not_replace_the_first() {
    let (server, ann, bo) = team();
    ann.put("idea", "## A\nAnn's\n").push();
    bo.put("idea", "## B\nBo's\n").put("other", "## C\n");
    assert_has(&bo.fails(6, &["push"]), &["another page by this name", "Pushed 1 page(s)"]);
    bo.fails(6, &["pull"]);
    assert_eq!(server.repo("acme").read(&path("idea")), "## A\nAnn's\n");
    assert_eq!(bo.page("idea"), "## B\nBo's\n");
}

#[test]
fn racing_checkouts_and_racing_processes_in_one_all_land() {
    let (server, ann, _) = team();
    let others: Vec<_> = (0..4).map(|n| Workspace::of(&server, &format!("w{n}"))).collect();
    others.iter().for_each(|other| drop(other.pull()));
    thread::scope(|scope| {
        for (n, other) in others.iter().enumerate() {
            let ann = &ann;
            scope.spawn(move || {
                other.edit("billing", "- first\n", &format!("- first\n- by w{n}\n")).push()
            });
            scope.spawn(move || {
                ann.write(&format!("draft{n}"), BILLING);
                std::fs::rename(
                    ann.root().join(format!("draft{n}")),
                    ann.root().join(crate::pages::file(&format!("p{n}"))),
                )
                .unwrap();
                ann.push();
                ann.pull()
            });
        }
    });
    ann.pull();
    assert_has(&ann.page("billing"), &["by w0", "by w1", "by w2", "by w3"]);
    let status = ann.json(&["status"]);
    assert_eq!(
        [&status["pages"], &status["local"], &status["drift"]],
        [&json!(5), &json!([]), &json!([])]
    );
}

#[test]
fn an_edit_settles_only_the_clashes_that_it_touches_and_overrules_an_earlier_choice() {
    let (_server, ann, bo) = team();
    bo.edit("billing", "monthly", "yearly").edit("billing", "Three", "Five").push();
    ann.edit("billing", "monthly", "weekly").edit("billing", "Three", "Nine").fails(6, &["pull"]);
    ann.edit("billing", "first", "a typo").run(&["resolve", "billing"]);
    ann.fails(6, &["push", "-y"]);
    ann.run(&["resolve", "billing", "--theirs", "--section", "Decision"]);
    ann.edit("billing", "weekly", "weekly or yearly").run(&["resolve", "billing"]);
    ann.fails(6, &["push", "-y"]);
    ann.edit("billing", "Nine", "Seven").ok(&["resolve", "billing"]);
    ann.push();
    bo.pull();
    assert_eq!(
        bo.page("billing"),
        BILLING
            .replace("monthly", "weekly or yearly")
            .replace("Three", "Seven")
            .replace("first", "a typo")
    );
}
