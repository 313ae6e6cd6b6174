use std::thread;

use serde_json::json;

use crate::logs::transcript;
use crate::workspace::{Outcome, Workspace};

fn hooked() -> Workspace {
    let here = Workspace::empty();
    here.ok(&["hooks", "install"]);
    here
}

/// Runs the hook from outside the project, and returns its complaints.
#[track_caller]
fn hook(here: &Workspace, options: &[&str], payload: impl ToString) -> String {
    let mut command = here.command(&[&["capture", "turn"], options].concat());
    let outcome = Outcome::of(command.current_dir(here.home()), payload.to_string().as_bytes());
    assert_eq!((outcome.code, outcome.stdout.as_str()), (0, ""));
    outcome.stderr
}

#[track_caller]
fn turn(here: &Workspace, session: &str, turns: usize) {
    let file = format!("{session}.jsonl");
    here.write(&file, transcript(session, turns));
    let path = here.root().join(file);
    let payload = json!({"session_id": session, "transcript_path": path, "cwd": here.root()});
    assert_eq!(hook(here, &[], payload), "");
}

#[test]
fn only_the_latest_pack_of_each_conversation_stays_with_only_its_objects() {
    let (here, fresh) = (hooked(), hooked());
    for (session, turns) in [("one", 1), ("two", 1), ("one", 2), ("one", 3), ("one", 3)] {
        turn(&here, session, turns);
    }
    fresh.pack(transcript("two", 1), &[]);
    fresh.pack(transcript("one", 3), &[]);
    assert_eq!(here.packs(), fresh.packs());
    assert_eq!(here.files_in(".ctx/objects"), fresh.files_in(".ctx/objects"));
    let status = here.ok(&["capture", "status"]);
    assert!(status.starts_with(&here.packs()[0]) && status.ends_with("claude  two\n"), "{status}");
}

#[test]
fn a_pack_that_was_labelled_or_made_by_hand_outlives_its_turn() {
    let here = hooked();
    turn(&here, "one", 1);
    here.ok(&["label", "good", &here.packs()[0]]);
    turn(&here, "one", 2);
    here.pack(transcript("one", 2), &[]);
    turn(&here, "one", 3);
    assert_eq!(here.packs().len(), 3);
    here.packs().iter().for_each(|hash| drop(here.ok(&["show", hash])));
}

#[test]
fn conversations_that_run_at_once_leave_whole_packs() {
    let here = &hooked();
    thread::scope(|scope| {
        for session in ["a", "b", "c", "d"] {
            scope.spawn(move || (1..=5).for_each(|turns| turn(here, session, turns)));
        }
    });
    assert_eq!(here.packs().len(), 4);
    for hash in here.packs() {
        assert_eq!(here.json(&["show", &hash])["steps"].as_array().unwrap().len(), 5);
    }
}

#[test]
fn the_hook_never_fails_and_a_bad_turn_keeps_the_last_good_pack() {
    let here = hooked();
    turn(&here, "one", 1);
    let (before, root) = (here.packs(), here.root());
    for payload in ["", "{", "[]", r#"{"transcript_path": null, "cwd": 5}"#] {
        assert_eq!(hook(&here, &[], payload), "");
    }
    hook(&here, &["--no-such-flag"], "");
    here.write("one.jsonl", "plain text");
    let payload = json!({"session_id": "one", "transcript_path": "one.jsonl", "cwd": root});
    assert!(hook(&here, &[], payload).contains("cannot pack"));
    assert_eq!(here.packs(), before);
    assert!(here.ok(&["capture", "status"]).contains("the last turn is not packed: cannot pack"));
}

#[test]
fn flags_override_the_payload_and_cursor_names_its_fields_its_own_way() {
    let here = hooked();
    here.write("t.jsonl", transcript("a", 1).replace(r#"{"type":"user""#, r#"{"role":"user""#));
    let payload = json!({"conversation_id": "c", "transcript_path": "t.jsonl", "workspace_roots": [here.root()]});
    hook(&here, &["--agent", "cursor"], &payload);
    hook(&here, &["--session", "../flag"], &payload);
    let status = here.json(&["capture", "status"]);
    assert_eq!([&status[0]["session"], &status[1]["session"]], ["../flag", "c"]);
    assert_eq!(here.packs().len(), 1);
}

#[test]
fn outside_a_project_the_hook_writes_nothing() {
    let here = Workspace::empty();
    turn(&here, "one", 1);
    assert!(!here.has(".ctx") && !here.home().join(".ctx").exists());
}

#[test]
fn a_turn_that_two_hosts_report_is_captured_once_and_a_variable_stops_capture() {
    let here = hooked();
    here.write("log.jsonl", transcript("one", 1));
    let payload =
        |key: &str, id| json!({key: id, "transcript_path": "log.jsonl", "cwd": here.root()});
    let mut disabled = here.command(&["capture", "turn"]);
    Outcome::of(
        disabled.env("CONTEXO_CAPTURE_DISABLE", "1"),
        payload("session_id", "a").to_string().as_bytes(),
    );
    assert!(here.packs().is_empty());

    for turns in [1, 2] {
        here.write("log.jsonl", transcript("one", turns));
        hook(&here, &[], payload("session_id", "a"));
        hook(&here, &["--agent", "cursor"], payload("conversation_id", "b"));
    }
    let status = here.ok(&["capture", "status"]);
    assert_eq!((status.lines().count(), here.packs().len()), (1, 1));
}

#[test]
fn subagents_steps_follow_their_calls_in_whatever_order_they_ended() {
    let call = |id: &str| json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": id}]}});
    let result = |id: &str, agent: &str| {
        let content = json!([{"type": "tool_result", "tool_use_id": id, "content": "a result"}]);
        json!({"type": "user", "message": {"content": content}, "toolUseResult": {"agentId": agent}})
    };
    let prompt = json!({"type": "user", "message": {"content": "Look around."}});
    let here = hooked();
    for (file, records) in [
        (
            "log",
            vec![
                prompt.clone(),
                call("First"),
                call("Second"),
                result("Second", "a"),
                result("First", "z"),
                json!({"type": "assistant", "message": {"content": "Both are back."}}),
                call("Last"),
            ],
        ),
        (
            "log/subagents/agent-z",
            vec![prompt.clone(), call("Nested"), result("Nested", "n"), call("OfFirst")],
        ),
        ("log/subagents/agent-n", vec![call("OfNested")]),
        ("agent-a", vec![call("OfSecond")]),
        ("log/subagents/agent-b", vec![call("Unreported")]),
        ("agent-other", vec![call("OfAnotherSession")]),
    ] {
        here.write(
            &format!("{file}.jsonl"),
            String::from_iter(records.iter().map(|it| format!("{it}\n"))),
        );
    }
    hook(&here, &["--transcript", "log.jsonl"], json!({"cwd": here.root()}));
    let hash = &here.packs()[0];
    let pack = here.json(&["show", hash]);
    let tools = Vec::from_iter(pack["steps"].as_array().unwrap().iter().map(|step| &step["tool"]));
    assert_eq!(
        tools,
        ["First", "Nested", "OfNested", "OfFirst", "Second", "OfSecond", "Last", "Unreported"]
    );
    assert_eq!(pack["prompts"].as_array().unwrap().len(), 1);
    assert_eq!(pack["said"][0]["pieces"], json!([{"step": 6, "lines": 1}]));

    assert!(here.ok(&["log", "--packs"]).ends_with("8 steps  \"Look around.\"\n"));
    assert!(here.ok(&["show", hash]).contains("1. (subagent) Nested {} -> a result"));
    assert!(here.ok(&["show", hash, "--step", "4"]).ends_with("Result:\na result\n"));
    here.fails(8, &["show", hash, "--step", "8"]);
}

#[test]
fn a_turn_of_copilots_is_packed_once_it_is_in_the_log() {
    let here = hooked();
    let stop = |session: &str| {
        let log = here.root().join("main/events.jsonl");
        let event = json!({"session_id": session, "transcript_path": log, "cwd": here.root()});
        let mut command = here.command(&["capture", "turn"]);
        Outcome::of(command.env("COPILOT_CLI", "1"), event.to_string().as_bytes()).stderr
    };
    let status = || here.ok(&["capture", "status"]);
    assert_eq!(stop("subagent") + &stop("main"), "");
    assert!(status().contains("has not written it to the log yet"));

    let prompt = json!({"type": "user.message", "data": {"content": "Build it"}});
    let end = json!({"type": "hook.end", "data": {"hookType": "agentStop"}});
    here.write("main/events.jsonl", format!("{prompt}\n{end}\n"));
    crate::support::eventually("the turn is packed", || {
        !here.packs().is_empty() && status().lines().count() == 1
    });
    assert!(status().ends_with("copilot  main\n"));
}
