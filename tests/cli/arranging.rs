//! Deleting, moving and restoring.

use std::fs;

use crate::pages::{BILLING, assert_has, file, path, team};

#[test]
fn a_missing_file_is_reported_and_never_deleted_on_the_server() {
    let (server, ann, _) = team();
    fs::remove_file(ann.root().join(file("billing"))).unwrap();
    assert_has(&ann.push(), &["[MISSING]", "Nothing to push"]);
    assert_has(&ann.ok(&["status"]), &["missing   wiki/concepts/billing.md"]);
    assert_eq!(server.repo("acme").read(&path("billing")), BILLING);
    ann.ok(&["restore", "billing"]);
    assert_eq!(ann.page("billing"), BILLING);
}

#[test]
fn a_pulled_delete_removes_a_clean_file_and_restore_brings_the_page_back() {
    let (server, ann, bo) = team();
    let sha = server.repo("acme").sha_of(&path("billing"));
    ann.ok(&["rm", "billing"]);
    assert_has(&ann.push(), &["[DELETE]"]);
    assert_has(&bo.pull(), &["deleted"]);
    assert!(!bo.has(&file("billing")) && !bo.read(".contexo/index.md").contains("billing"));
    bo.ok(&["restore", "billing", "--at", &sha[..7]]);
    bo.push();
    ann.pull();
    assert_eq!(ann.page("billing"), BILLING);
}

#[test]
fn a_delete_never_takes_an_edit_with_it_whichever_comes_first() {
    let (server, ann, bo) = team();
    ann.ok(&["rm", "billing"]);
    bo.edit("billing", "monthly", "yearly").push();
    assert_has(&ann.fails(6, &["push", "-y"]), &["your removal is undone"]);
    assert_eq!(ann.page("billing"), bo.page("billing"));

    ann.ok(&["rm", "billing"]);
    ann.push();
    bo.edit("billing", "yearly", "weekly");
    assert_has(&bo.fails(6, &["push", "-y"]), &["deleted on the server"]);
    bo.fails(6, &["pull"]);
    bo.ok(&["resolve", "billing", "--ours"]);
    bo.push();
    assert_has(&server.repo("acme").read(&path("billing")), &["weekly"]);
}

#[test]
fn removing_an_unpushed_edit_keeps_a_copy() {
    let (_server, ann, _) = team();
    let mine = ann.edit("billing", "monthly", "yearly").page("billing");
    assert_eq!(ann.read(ann.json(&["rm", "billing"])["kept"].as_str().unwrap()), mine);
}

#[test]
fn an_edit_and_the_history_follow_a_page_through_its_moves() {
    for pull_first in [true, false] {
        let (server, ann, bo) = team();
        for (from, to) in [("billing", "invoices"), ("invoices", "wiki/entities/ledger.md")] {
            ann.ok(&["mv", from, to]);
            assert_has(&ann.push(), &["[MOVE]"]);
        }
        bo.edit("billing", "monthly", "yearly");
        if pull_first {
            assert_has(&bo.pull(), &["billing.md -> wiki/entities/ledger.md"]);
        }
        bo.push();
        let repo = server.repo("acme");
        assert_eq!(repo.paths(), ["wiki/entities/ledger.md"]);
        let expected =
            BILLING.replace("monthly", "yearly").replace("slug: billing", "slug: ledger");
        assert_eq!(repo.read("wiki/entities/ledger.md"), expected);
        assert!(!bo.has(&file("billing")));
        assert_eq!(bo.ok(&["history", "ledger"]).lines().count(), 4);
    }
}

#[test]
fn a_move_carries_a_teammates_edit_and_frees_the_old_name() {
    let (server, ann, bo) = team();
    ann.ok(&["mv", "billing", "invoices"]);
    ann.put("billing", "## New\n");
    assert_has(&ann.fails(9, &["mv", "invoices", "Billing"]), &["is taken"]);
    bo.edit("billing", "monthly", "yearly").push();
    assert_has(&ann.push(), &["Pushed 2"]);
    assert_has(&ann.page("invoices"), &["yearly", "slug: invoices"]);
    assert_eq!(server.repo("acme").read(&path("billing")), "## New\n");
}

#[test]
fn one_section_comes_back_in_its_old_place() {
    let (server, ann, _) = team();
    let sha = server.repo("acme").sha_of(&path("billing"));
    ann.edit("billing", "## Retries\nThree tries.\n\n", "")
        .edit("billing", "monthly", "yearly")
        .push();
    ann.ok(&["restore", "billing", "--at", &sha, "--section", "Retries"]);
    assert_eq!(ann.page("billing"), BILLING.replace("monthly", "yearly"));
    assert_eq!(ann.ok(&["show", "billing", "--at", &sha]), BILLING);
    assert_eq!(
        ann.ok(&["show", "billing", "--at", "base"]),
        ann.ok(&["show", "billing", "--at", "server"])
    );
    ann.fails(8, &["restore", "billing", "--at", &sha, "--section", "Nope"]);
}
