//! A push or a restore that names its pages, and so reads only their part of the checkout.

use std::fs;

use crate::pages::{BILLING, assert_has, path, team};
use crate::support::{SHARED_KEY, Server};
use crate::workspace::Workspace;

/// Only a push that looks at every file warns of this one.
const STRAY: &str = "stray.md";

/// The team, with a second page whose text is that of `billing`.
fn team_with_twin() -> (Server, Workspace, Workspace) {
    let (server, ann, bo) = team();
    ann.put("twin", BILLING).push();
    bo.pull();
    ann.write(&format!(".contexo/{STRAY}"), "## Stray\n");
    (server, ann, bo)
}

impl Workspace {
    /// Says whether the push looked at the other files.
    #[track_caller]
    fn push_named(&self, slug: &str) -> bool {
        let pushed = self.run(&["push", "-y", slug]);
        assert_eq!(pushed.code, 0, "{}", pushed.stderr);
        pushed.stderr.contains(STRAY)
    }

    fn stored_texts(&self) -> usize {
        fs::read_dir(self.root().join(".contexo/.sync/objects")).unwrap().count()
    }
}

#[test]
fn it_leaves_another_page_its_edit_and_the_base_that_they_shared() {
    let (server, ann, bo) = team_with_twin();
    ann.edit("twin", "Three", "Four");
    assert!(!ann.edit("billing", "Three", "Five").push_named("billing"));
    assert!(!ann.edit("billing", "Five", "Six").push_named("billing"));
    assert_eq!(server.repo("acme").read(&path("billing")), BILLING.replace("Three", "Six"));
    assert_eq!(server.repo("acme").read(&path("twin")), BILLING);

    bo.edit("twin", "- first", "- second").push();
    ann.pull();
    assert_eq!(ann.page("twin"), BILLING.replace("Three", "Four").replace("- first", "- second"));
    assert_eq!(ann.stored_texts(), 2);
}

#[test]
fn the_catalog_follows_the_page_and_what_the_server_merged_into_it() {
    let (_server, ann, bo) = team_with_twin();
    assert!(ann.edit("billing", "[money]", "[money, vat]").push_named("billing"));
    assert_has(&ann.read(".contexo/tags.md"), &["## vat"]);
    assert!(ann.put("idea", "## A\n").push_named("idea"));

    bo.pull();
    bo.edit("billing", "vat]", "vat, tax]").push();
    assert!(!ann.edit("billing", "Three", "Five").push_named("billing"));
    assert_has(&ann.read(".contexo/tags.md"), &["## tax"]);
    assert_has(&ann.read(".contexo/index.md"), &["billing.md", "idea.md", "twin.md"]);
}

#[test]
fn it_follows_a_move_and_reports_a_conflict_without_forgetting_other_pages() {
    let (server, ann, bo) = team_with_twin();
    bo.ok(&["mv", "billing", "invoices"]);
    bo.edit("twin", "Three", "Four").push();
    assert!(!ann.edit("billing", "Three", "Five").push_named("billing"));
    assert_has(&server.repo("acme").read(&path("invoices")), &["Five"]);

    ann.edit("twin", "Three", "Six").fails(6, &["push", "-y", "twin"]);
    assert!(ann.edit("invoices", "Five", "Seven").push_named("invoices"));
    ann.ok(&["resolve", "twin", "--ours"]);
    assert_has(&ann.push(), &["Pushed 1"]);
    assert_eq!(ann.stored_texts(), 2);
}

#[test]
fn it_finds_out_for_every_page_that_the_server_was_restored() {
    let (server, ann, _) = team_with_twin();
    let restored = server.restored_copy();
    assert!(!ann.edit("twin", "Three", "Four").push_named("twin"));
    ann.connect(&restored.url, SHARED_KEY, "ann");
    ann.edit("billing", "Three", "Five").push_named("billing");
    ann.fails(6, &["pull"]);
    assert_has(&ann.page("twin"), &["Four"]);
}

#[test]
fn it_makes_a_catalog_again_that_something_else_has_changed() {
    let (_server, ann, _) = team_with_twin();
    ann.write(".contexo/index.md", "");
    ann.edit("billing", "Three", "Five").push_named("billing");
    assert_has(&ann.read(".contexo/index.md"), &["billing.md", "twin.md"]);
}

#[test]
fn it_sends_a_new_file_whose_path_is_also_a_name_of_another_page() {
    let (server, ann, _) = team();
    ann.write(".contexo/notes/plan.md", "## Old\n");
    ann.ok(&["push", "notes/plan.md"]);
    ann.ok(&["mv", "notes/plan.md", "notes/done.md"]);
    ann.push();
    ann.write(".contexo/notes/plan.md", "## New\n");
    ann.ok(&["push", "notes/plan.md"]);
    assert_eq!(server.repo("acme").read("notes/plan.md"), "## New\n");

    ann.write(".contexo/billing.md", "## Top\n");
    ann.ok(&["push", "billing.md"]);
    assert_eq!(server.repo("acme").read("billing.md"), "## Top\n");
}

#[test]
fn a_restore_of_one_page_keeps_what_it_undoes_and_renews_the_catalog() {
    let (_server, ann, _) = team_with_twin();
    let first = ann.json(&["history", "billing"])["commits"][0]["sha"].as_str().unwrap().to_owned();
    ann.edit("billing", "[money]", "[vat]").push();
    ann.ok(&["restore", "billing", "--at", &first]);
    assert!(!ann.read(".contexo/tags.md").contains("vat"));
    assert!(!ann.push_named("billing"));
    assert_has(
        &ann.ok(&["show", ann.json(&["log"])["commits"][0]["sha"].as_str().unwrap()]),
        &["Undoes"],
    );

    ann.edit("twin", "Three", "Four").ok(&["restore", "twin"]);
    assert_eq!(ann.page("twin"), BILLING);
    assert_eq!(ann.json(&["push", "--dry-run"])["same"].as_array().unwrap().len(), 2);
}

#[test]
fn after_many_in_a_row_every_page_is_in_step_and_no_old_base_is_left() {
    let (server, ann, _) = team_with_twin();
    let slugs = Vec::from_iter((0..70).map(|n| format!("p{n}")));
    slugs.iter().for_each(|slug| _ = ann.put(slug, format!("## A\n{slug}\n\n## B\nold\n")));
    ann.push();
    let looked = slugs.iter().filter(|slug| ann.edit(slug, "old", "new").push_named(slug)).count();
    assert!((1..=2).contains(&looked), "{looked}");
    assert_has(&server.repo("acme").read(&path("p69")), &["new"]);

    assert_eq!(ann.json(&["push", "--dry-run"])["same"].as_array().unwrap().len(), 72);
    ann.pull();
    assert_eq!(ann.stored_texts(), 71);
}
