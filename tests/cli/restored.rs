//! A server that has lost part of its past.

use std::fs;

use crate::pages::{BILLING, assert_has, path, team};
use crate::support::{SHARED_KEY, Server};

#[test]
fn work_that_a_restored_server_lacks_is_kept_and_offered_again() {
    let (_server, ann, _) = team();
    ann.put("newer", "## A\n").edit("billing", "monthly", "yearly").push();
    ann.pull();
    let restored = Server::start();
    restored.repo("acme").save(&path("billing"), BILLING);
    ann.connect(&restored.url, SHARED_KEY, "ann");
    ann.fails(6, &["pull"]);
    ann.ok(&["resolve", "billing", "--ours"]);
    assert_has(&ann.push(), &["Pushed 2"]);
    assert_has(&restored.repo("acme").read(&path("billing")), &["yearly"]);
}

#[test]
fn no_sync_overwrites_a_push_that_the_server_forgot() {
    for command in [&["pull"][..], &["pull", "--full"], &["push", "-y"]] {
        for teammate_edits in [true, false] {
            let (server, ann, bo) = team();
            ann.pull();
            let restored = server.restored_copy();
            let mine = ann.edit("billing", "monthly", "yearly").page("billing");
            ann.push();
            ann.connect(&restored.url, SHARED_KEY, "ann");
            bo.connect(&restored.url, SHARED_KEY, "bo");
            if teammate_edits {
                bo.edit("billing", "Three", "Five").push();
            }
            ann.fails(6, command);
            assert_eq!(ann.page("billing"), mine);
        }
    }
}

#[test]
fn a_later_push_does_not_hide_that_an_earlier_one_was_forgotten() {
    let (server, ann, bo) = team();
    ann.pull();
    let restored = server.restored_copy();
    ann.edit("billing", "monthly", "yearly").push();
    ann.connect(&restored.url, SHARED_KEY, "ann");
    bo.connect(&restored.url, SHARED_KEY, "bo");
    ann.put("idea", "## A\n").ok(&["push", "idea"]);
    bo.edit("billing", "Three", "Five").push();
    ann.fails(6, &["pull"]);
    assert_has(&ann.page("billing"), &["yearly"]);
}

#[test]
fn forgotten_text_that_was_removed_here_is_kept() {
    let (server, ann, _) = team();
    ann.pull();
    let restored = server.restored_copy();
    let forgotten = ann.edit("billing", "monthly", "yearly").page("billing");
    ann.push();
    ann.connect(&restored.url, SHARED_KEY, "ann");
    ann.ok(&["rm", "billing"]);
    ann.pull();
    let copy =
        fs::read_dir(ann.root().join(".contexo/.sync/kept")).unwrap().next().unwrap().unwrap();
    assert_eq!(fs::read_to_string(copy.path().join("billing.md")).unwrap(), forgotten);
}

#[test]
fn a_page_whose_deletion_was_forgotten_comes_back() {
    let (server, ann, _) = team();
    ann.pull();
    let restored = server.restored_copy();
    ann.ok(&["rm", "billing"]);
    ann.push();
    ann.connect(&restored.url, SHARED_KEY, "ann");
    ann.pull();
    assert_eq!(ann.page("billing"), BILLING);
}
