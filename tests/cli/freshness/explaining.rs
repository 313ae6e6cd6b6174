//! `ctx brief --explain`.

use serde_json::{Value, json};

use super::briefing::with_wiki;
use super::*;
use crate::mock::Mock;
use crate::pages::assert_has;
use crate::workspace::Outcome;

const SESSIONS: &str = "why do login sessions expire?";

impl Workspace {
    fn explain_with(&self, prompt: &str, arguments: &[&str], variables: &[(&str, &str)]) -> String {
        let mut command = self.command(&[&["brief", "--explain", prompt], arguments].concat());
        command.env("CONTEXO_BRIEF_TIMEOUT_MS", "60000").envs(variables.iter().copied());
        let ran = Outcome::of(&mut command, b"");
        assert!(ran.code == 0 && ran.stderr.is_empty(), "{ran:?}");
        ran.stdout
    }

    fn explained(&self, prompt: &str) -> Value {
        serde_json::from_str(&self.explain_with(prompt, &["--json"], &[])).unwrap()
    }

    /// The fate and the rule of a page's best current or removed text.
    #[track_caller]
    fn fate_of(&self, slug: &str, is_removed: bool, prompt: &str) -> Value {
        let explained = self.explained(prompt);
        let path = crate::pages::path(slug);
        let mut all = explained["candidates"].as_array().unwrap().iter();
        let found = all.find(|it| it["path"] == path && it["is_removed"] == is_removed);
        let found = found.unwrap_or_else(|| panic!("{explained:#}"));
        json!([found["fate"], found["weighed"]["rule"]])
    }
}

#[test]
fn it_shows_just_what_the_hook_then_tells() {
    let server = Server::start();
    let ann = with_wiki(&server);
    let pasted = format!("{}\n{SESSIONS}", "12:01 worker7 finished batch 49\n".repeat(200));
    for (prompt, verdict) in [
        (SESSIONS, "told"),
        (&pasted, "told"),
        ("- generate a fourth thumbnail size", "told"),
        ("translate the login form into Portuguese", "nothing_bears"),
        ("请解释 這個", "nothing_bears"),
        ("ok, go on", "no_terms"),
        ("<task-notification>login sessions expire", "not_a_prompt"),
        ("", "not_a_prompt"),
    ] {
        let explained = ann.explained(prompt);
        assert_eq!(explained["verdict"], verdict, "{explained:#}");
        let briefing = explained["briefing"].as_str().unwrap_or_default();
        assert_eq!(briefing, ann.prompted(&format!("of {prompt}"), prompt));
    }
    let text = ann.explain_with(SESSIONS, &[], &[]);
    assert_has(
        &text,
        &["Terms:     login, sessions, expire", "enough of the terms", "in Postgres"],
    );
    ann.fails(3, &["brief", "--explain"]);
}

#[test]
fn each_candidate_has_the_rule_that_decided() {
    let server = Server::start();
    let ann = with_wiki(&server);
    let fate = |slug, prompt| ann.fate_of(slug, false, prompt);
    assert_eq!(fate("sessions", SESSIONS), json!(["told", "words"]));
    let weak = "translate the login form into Portuguese";
    assert_eq!(fate("sessions", weak), json!(["does_not_bear", "too_weak"]));
    assert_eq!(fate("queue", "fix the worker"), json!(["does_not_bear", "prompt_too_short"]));

    ann.put("sessions", "## Elsewhere\nSee the other page.\n");
    assert_eq!(fate("sessions", SESSIONS), json!(["edited_here", "words"]));
    ann.push();
    assert_eq!(ann.fate_of("sessions", true, SESSIONS), json!(["told", "words"]));

    ann.put("pictures", "## Decision\nThe CDN scales them.\n");
    ann.edit("images", "tags: [shop]", "status: superseded\nsuperseded_by: pictures").push();
    let prompt = "generate a fourth thumbnail size";
    assert_eq!(fate("images", prompt), json!(["retired", "words"]));
    assert_has(&ann.explain_with(prompt, &[], &[]), &["replaces wiki/concepts/images.md", "CDN"]);

    for number in 1..=5 {
        ann.put(
            &format!("kafka{number}"),
            "## Kafka partitions\nKafka partitions are rebalanced nightly.\n",
        );
    }
    ann.push();
    assert_eq!(fate("kafka5", "are Kafka partitions rebalanced?"), json!(["passed_over", "words"]));
}

#[test]
fn it_says_why_nothing_is_looked_up() {
    let gone = Mock::start(|_| None);
    let ann = gone.checkout("ann");
    let off = ann.explain_with(SESSIONS, &[], &[("CONTEXO_BRIEF_DISABLE", "1")]);
    assert_has(&off, &["CONTEXO_BRIEF_DISABLE turns briefings off"]);
    assert!(gone.requests().is_empty());
    assert_has(&ann.explain_with(SESSIONS, &[], &[]), &["login, sessions", "no answer from"]);
    assert!(!ann.has(".contexo/.sync"));
    ann.write(".contexo/credentials.json", "{}");
    assert_eq!(ann.explained(SESSIONS)["verdict"], "not_connected");
    assert_eq!(Workspace::empty().explained(SESSIONS)["verdict"], "no_project");
}

#[test]
fn a_server_that_gives_no_reasons_still_shows_what_is_told() {
    let server = Server::start();
    let (ann, url) = (with_wiki(&server), server.url.clone());
    let old = Mock::start(move |request| {
        let mut reply = request.forward(&url);
        let mut body: Value = serde_json::from_slice(&reply.body).unwrap();
        body.as_object_mut().unwrap().remove("weighed");
        reply.body = body.to_string().into_bytes();
        Some(reply)
    });
    old.serve(&ann, "ann");
    assert_has(
        &ann.explain_with(SESSIONS, &[], &[]),
        &["too old", "the server chose it", "Postgres"],
    );
}
