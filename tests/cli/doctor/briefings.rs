//! What the hook notes of its runs.

use std::{fs, thread};

use super::*;
use crate::mock::{Mock, Response};

const RUNS: &str = ".contexo/.sync/hook-runs-1";

#[test]
fn it_says_when_a_briefing_last_arrived_or_failed_and_why() {
    let mut setup = Setup::healthy();
    assert_has(&setup.check("briefings").to_string(), &["none has arrived"]);
    assert_has(&setup.hook().stdout, &["Postgres"]);
    assert_has(&setup.check("briefings").to_string(), &["the last one arrived at 20", "\"ok\""]);

    setup.set("CONTEXO_TOKEN", "left-over").hook();
    setup.variables.pop();
    setup.warns("briefings", "the server answered 401 unauthorized");
    setup.set("CONTEXO_BRIEF_DISABLE", "1").hook();
    setup.variables.pop();
    setup.warns("briefings", "CONTEXO_BRIEF_DISABLE was set");
    setup.ann.ok(&["logout"]);
    assert_eq!(setup.hook().stderr, "");
    setup.fails_until_fixed(4, "token", "not signed in");
    setup.warns("briefings", "not configured");
    setup.hook();
    assert_has(&setup.check("briefings").to_string(), &["the last failure was", "\"ok\""]);
}

#[test]
fn hooks_that_are_paused_after_an_outage() {
    let mut setup = Setup::healthy();
    setup.set("CONTEXO_BRIEF_TIMEOUT_MS", "0").hook();
    setup.variables.pop();
    setup.fails_until_fixed(5, "briefings", "leave the server alone");
    assert_has(&setup.hook().stdout, &["Postgres"]);
}

#[test]
fn many_hooks_at_once_leave_a_small_note_with_no_word_of_the_prompt() {
    let setup = Setup::healthy();
    let echo = Mock::start(|it| Some(Response::json(400, json!({"error": it.json().to_string()}))));
    echo.serve(&setup.ann, "ann");
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| setup.hook()))));
    assert_eq!(fs::read_dir(setup.ann.root().join(RUNS)).unwrap().count(), 1);
    let note: Value = serde_json::from_str(&setup.ann.read(&format!("{RUNS}/failed"))).unwrap();
    assert_eq!(note["reason"], "the server answered 400");
}

#[test]
fn a_note_that_cannot_be_written_or_read_disturbs_nothing() {
    let setup = Setup::healthy();
    setup.ann.write(RUNS, "in the way");
    let ran = setup.hook();
    assert!(ran.stdout.contains("Postgres") && ran.stderr.is_empty(), "{ran:?}");
    setup.passes_after(&[]);
}
