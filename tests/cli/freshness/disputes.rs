//! Ending a dispute by confirming the section.

use std::fs;

use serde_json::json;

use super::{PAGE, TEXT, project};
use crate::agent::Agent;
use crate::support::Server;
use crate::workspace::Workspace;

fn standings(server: &Server) -> Vec<String> {
    server.repo("acme").column("sections/wiki/concepts/billing.md", "sections", "standing")
}

#[test]
fn a_confirmation_outside_git_ends_a_dispute_until_the_next() {
    let server = Server::start();
    let ann = Workspace::of(&server, "ann");
    let share = |a: u8, b: u8| ann.share(&format!("## A\nIt is {a}.\n\n## B\nIt is {b}.\n"));
    [1, 2, 1].into_iter().for_each(|limit| share(limit, limit));
    assert_eq!(standings(&server), ["contested", "contested"]);

    assert_eq!(ann.json(&["confirm", "billing", "--section", "A"])["sections"], json!(["## A"]));
    assert_eq!(standings(&server), ["settled", "contested"]);
    let reply = Agent::start(&ann).call("ctx_confirm", json!({"slug": "billing"}));
    assert!(reply.starts_with("Confirmed ## B in") && !reply.contains("still"), "{reply}");
    assert!(ann.ok(&["confirm", "billing"]).contains("nothing to record"));

    share(3, 2);
    assert_eq!(standings(&server), ["settled", "contested"]);
    // This compares the index with one that is made anew.
    server.run(&["check"]);
}

#[test]
fn a_confirmation_with_no_code_at_hand_keeps_what_was_known_of_it() {
    let server = Server::start();
    let ann = project(&server);
    ann.share(&TEXT.replace("takes", "moves"));
    ann.share(TEXT);
    ann.write("src/pay.rs", "fn charge() {}\n");
    fs::remove_file(ann.root().join("src/mail.rs")).unwrap();
    ann.commit_code();
    let findings = ann.findings();
    assert_eq!(findings.len(), 2, "{findings:?}");

    let bo = Workspace::of(&server, "bo");
    bo.ok(&["pull"]);
    bo.write(PAGE, TEXT.replace("takes", "keeps"));
    assert!(bo.run(&["confirm", "billing"]).code != 0);
    assert_eq!(standings(&server), ["contested", "settled"]);
    bo.write(PAGE, TEXT);
    assert_eq!(bo.json(&["confirm", "billing"])["sections"], json!(["## Charging"]));
    assert_eq!(standings(&server), ["settled", "settled"]);
    assert_eq!(ann.findings(), findings);
}

#[test]
fn of_two_equal_sections_only_the_disputed_one_is_contested() {
    let server = Server::start();
    let repo = server.repo("acme");
    for wait in ["Once.", "Twice.", "Once."] {
        repo.save("a.md", &format!("## Retry\nOnce.\n## Retry\n{wait}\n"));
    }
    let known = repo.api.post(&repo.target("freshness"), &json!({"pages": ["a.md"]}));
    let sections = &known.ok()["pages"]["a.md"]["sections"];
    assert_eq!([0, 1, 2].map(|at| sections[at]["contested"].is_object()), [false, false, true]);
}
