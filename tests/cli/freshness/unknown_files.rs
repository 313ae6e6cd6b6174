use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::*;
use crate::agent::Agent;

const NEVER: &str = "which this project has never had";
/// None of these is a file that the project has never had, in a folder that it has.
const HARMLESS: &str = "`src/pay.rs`, `examples/never.rs`, `src/*.rs`, `src/<name>.rs`, `src/{a,b}.rs`, \
    `src/untracked.rs`, `wiki/concepts/billing.md` and `never.rs`.\n\n```\nsrc/example.rs\n```\n";

#[test]
fn a_write_and_a_push_are_told_of_a_new_path_that_the_project_has_never_had() {
    let server = Server::start();
    let ann = project(&server);
    ann.write(".gitignore", ".contexo/\n*.gen\n");
    ann.write("lib/tax.rs", "");
    ann.git(&["rm", "src/mail.rs"]);
    ann.commit_code();
    ann.git(&["switch", "--create", "other"]);
    ann.write("src/later.rs", "");
    ann.commit_code();
    ann.git(&["switch", "main"]);
    ann.write("src/untracked.rs", "");
    ann.write("scratch/a.rs", "");
    let known = format!("`src/mail.rs`, `src/later.rs`, `src/a.gen`, `scratch/b.rs`, {HARMLESS}");
    let body = format!("## A\n`src/pya.rs`, `src/tax.rs`, `src/queue.rs`, `src/pya.rs`, {known}");
    let mut agent = Agent::start(&ann);
    let written =
        agent.call("ctx_write_page", json!({"slug": "new", "type": "concept", "body": body}));
    for told in [written, ann.run(&["push", "--dry-run"]).stderr, agent.call("ctx_push", json!({}))]
    {
        assert_eq!(told.matches(NEVER).count(), 3, "{told}");
        assert!(told.contains(&format!("src/pya.rs, {NEVER}. Did you mean src/pay.rs?")), "{told}");
        assert!(told.contains(&format!("src/tax.rs, {NEVER}. Did you mean lib/tax.rs?")), "{told}");
    }
    let body = "`src/pya.rs` and src/pay.ts";
    let edit =
        json!({"slug": "new", "heading": "A", "action": "append", "body": body, "push": true});
    let told = agent.call("ctx_edit_section", edit);
    assert!(told.matches(NEVER).count() == 1 && told.contains("cites src/pay.ts,"), "{told}");
}

#[test]
fn a_write_that_cites_no_such_path_runs_no_git() {
    let server = Server::start();
    let ann = project(&server);
    ann.write("src/untracked.rs", "");
    let (git, ran) = (ann.home().join("git"), ann.home().join("git.ran"));
    fs::write(&git, "#!/bin/sh\n: >\"$0.ran\"\nexit 1\n").unwrap();
    fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();
    let mut agent = Agent::start_with(&ann, &[("PATH", ann.home().to_str().unwrap())]);
    for (slug, body, runs_git) in [("a", HARMLESS, false), ("b", "`src/pya.rs`", true)] {
        agent.call("ctx_write_page", json!({"slug": slug, "type": "concept", "body": body}));
        assert_eq!(ran.exists(), runs_git);
    }
}
