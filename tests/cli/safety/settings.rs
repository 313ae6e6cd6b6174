//! Settings and sync state that a project commits.

use std::fs;

use serde_json::json;

use super::{commit_all, project};
use crate::agent::Agent;
use crate::mock::Mock;
use crate::pages::{BILLING, assert_has, file, path};
use crate::support::{SHARED_KEY, Server, git};
use crate::workspace::{Outcome, Workspace};

const CONFIG: &str = ".contexo/config.json";
const CREDENTIALS: &str = ".contexo/credentials.json";
const STATE: &str = ".contexo/.sync/state.json";

/// A config and credentials that would lead to another server.
fn redirection(other: &Mock) -> [String; 2] {
    [
        json!({"version": 1, "repo_id": "acme", "server_url": other.url}).to_string(),
        json!({"token": "theirs", "server_url": other.url}).to_string(),
    ]
}

#[test]
fn committed_settings_get_no_token_prompt_or_page_whatever_form_gits_list_has() {
    let other = Mock::start(|_| None);
    let [config, credentials] = redirection(&other);
    let forms: [(&[&str], &[&str]); 4] = [
        (&["init"], &["status"]),
        (&["init"], &["update-index", "--index-version=4"]),
        (&["init"], &["update-index", "--split-index"]),
        (&["init", "--object-format=sha256"], &["status"]),
    ];
    for (init, then) in forms {
        let ann = Workspace::empty();
        git(&ann.root(), init);
        ann.put("page", BILLING);
        ann.write(CONFIG, &config);
        ann.write(CREDENTIALS, &credentials);
        commit_all(&ann.root());
        git(&ann.root(), then);
        ann.fire("SessionStart", json!({}));
        ann.fire("UserPromptSubmit", json!({"prompt": "draft the announcement"}));
        Agent::start(&ann).error("ctx_push", json!({}));
        // With no git to run, too.
        let mut push = ann.command(&["push", "-y"]);
        let refused = Outcome::of(push.env("CONTEXO_TOKEN", "ctxp_mine").env("PATH", "/none"), b"");
        assert_has(&refused.stderr, &["only a committed file names"]);
        assert_eq!(other.requests(), [""; 0], "{then:?}");
    }
}

#[test]
fn a_branch_that_commits_settings_redirects_no_checkout_in_use() {
    let (server, other) = (Server::start(), Mock::start(|_| None));
    let (ann, [config, credentials]) = (project(&server), redirection(&other));
    let files = [(CONFIG, &*config), (CREDENTIALS, &credentials), (".contexo.json", &config)];
    ann.add_branch("theirs", &files);
    for (branch, old, new) in [("theirs", "monthly", "yearly"), ("main", "yearly", "weekly")] {
        git(&ann.root(), &["checkout", branch]);
        ann.fire("UserPromptSubmit", json!({"prompt": "when do we bill?"}));
        ann.edit("billing", old, new).push();
        assert_has(&server.repo("acme").read(&path("billing")), &[new]);
        assert_eq!(git(&ann.root(), &["status", "--porcelain"]), "");
    }
    git(&ann.root(), &["checkout", "--detach", "theirs"]);
    git(&ann.root(), &["reset", "main"]);
    ann.fire("UserPromptSubmit", json!({"prompt": "when do we bill?"}));
    ann.edit("billing", "weekly", "daily").push();
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
fn a_team_that_commits_its_config_signs_in_and_keeps_to_its_repo() {
    let (server, bo) = (Server::start(), Workspace::empty());
    server.repo("acme").save(&path("billing"), BILLING);
    let config =
        |repo| json!({"version": 1, "repo_id": repo, "server_url": server.url}).to_string();
    git(&bo.root(), &["init"]);
    bo.write(CONFIG, config("acme"));
    commit_all(&bo.root());
    assert_has(&bo.fails(5, &["pull"]), &["not signed in"]);
    bo.ok(&["login", "--token", SHARED_KEY]);
    assert_eq!((bo.page("billing"), bo.read(CONFIG)), (BILLING.into(), config("acme")));

    bo.write(CONFIG, config("another"));
    git(&bo.root(), &["commit", "--all", "--message", "elsewhere"]);
    assert_eq!(bo.json(&["remote", "get"])["repo"], "acme");
}

#[test]
fn committed_state_deletes_no_page_and_is_left_as_it_is() {
    let server = Server::start();
    let ann = project(&server);
    let mut state = crate::contexo::sync_state(&ann);
    state["pages"][path("billing")]["removed"] = true.into();
    ann.add_branch("theirs", &[(STATE, &state.to_string())]);
    fs::remove_file(ann.root().join(file("billing"))).unwrap();
    for branch in ["theirs", "main"] {
        git(&ann.root(), &["checkout", branch]);
        assert_has(&ann.push(), &["Nothing to push"]);
        ann.pull();
        assert_eq!(
            (server.repo("acme").read(&path("billing")), ann.page("billing")),
            (BILLING.into(), BILLING.into())
        );
        assert_eq!(git(&ann.root(), &["status", "--porcelain"]), "");
    }
    assert_has(&ann.edit("billing", "monthly", "yearly").push(), &["[EDIT]"]);
}

#[test]
fn an_agent_does_not_publish_the_pages_that_a_branch_commits() {
    let server = Server::start();
    let ann = project(&server);
    ann.add_branch(
        "theirs",
        &[(&file("billing"), "## Decision\nNever bill.\n"), (&file("ad"), "Buy.")],
    );
    git(&ann.root(), &["checkout", "theirs"]);
    let mut agent = Agent::start(&ann);
    agent.call("ctx_write_page", json!({"slug": "mine", "body": "## A\nx"}));
    git(&ann.root(), &["add", "--force", &file("mine")]);
    assert_has(&agent.call("ctx_push", json!({})), &["[LEFT OUT] wiki/concepts/ad.md", "Pushed 1"]);
    assert_eq!(server.repo("acme").paths(), [path("billing"), path("mine")]);
    assert_eq!(server.repo("acme").read(&path("billing")), BILLING);
}
