//! What the hook at a turn's end asks of an agent.

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::support::Server;
use crate::workspace::{Outcome, Workspace};

const ERROR: &str = "Exit code 101\n/usr/bin/ld: cannot find -lpq";
const TRAP: &str = "## Postgres client\n`cannot find -lpq` means that libpq-dev is missing.\n";
const PAGE: &str = ".contexo/wiki/concepts/postgres.md";

fn user(content: Value) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content}})
}

/// A turn in which `cargo test` fails this often before it passes. Its records have this `time`.
fn struggle(failures: usize, error: &str, time: &str) -> Vec<Value> {
    let mut commands = vec![("cargo test", error); failures];
    commands.extend([("apt-get install libpq-dev", ""), ("cargo test", "")]);
    let call = |(id, (command, error)): (usize, (&str, &str))| {
        let call = json!({"type": "tool_use", "id": id.to_string(), "name": "Bash", "input": {"command": command}});
        let result = json!({"type": "tool_result", "tool_use_id": id.to_string(), "content": error, "is_error": !error.is_empty()});
        let said = json!({"role": "assistant", "content": [call]});
        [json!({"type": "assistant", "timestamp": time, "message": said}), user(json!([result]))]
    };
    [user("Make it build.".into())]
        .into_iter()
        .chain(commands.into_iter().enumerate().flat_map(call))
        .collect()
}

fn team(server: &Server) -> Workspace {
    let ann = Workspace::of(server, "ann");
    ann.write(".contexo/wiki/concepts/lunch.md", "## Lunch\nLunch is at noon.\n");
    ann.ok(&["push", "-y"]);
    ann.log(&struggle(2, ERROR, "monday"));
    ann
}

impl Workspace {
    fn log(&self, records: &[Value]) {
        self.write("log.jsonl", String::from_iter(records.iter().map(|it| format!("{it}\n"))));
    }

    fn turn_ends(&self, session: &str, fields: Value, variables: &[(&str, &str)]) -> Outcome {
        let mut event = json!({"hook_event_name": "Stop", "session_id": session, "transcript_path": "log.jsonl"});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let is_stop = event["hook_event_name"].as_str().unwrap().to_lowercase().ends_with("stop");
        let mut command = self.command(if is_stop { &["capture", "turn"] } else { &["brief"] });
        command.env("CONTEXO_BRIEF_TIMEOUT_MS", "60000").envs(variables.iter().copied());
        let ran = Outcome::of(&mut command, event.to_string().as_bytes());
        assert_eq!(ran.code, 0, "{ran:?}");
        ran
    }

    /// Empty if the agent may stop.
    fn asked(&self, session: &str) -> String {
        let ran = self.turn_ends(session, json!({}), &[]);
        assert_eq!(ran.stderr, "");
        let Ok(reply) = serde_json::from_str::<Value>(&ran.stdout) else { return ran.stdout };
        assert_eq!(reply["decision"], "block");
        reply["reason"].as_str().unwrap().to_owned()
    }
}

#[test]
fn a_conversation_is_asked_once_even_if_it_is_compacted() {
    let server = Server::start();
    let ann = team(&server);
    let ask = ann.asked("a");
    assert!(
        ask.contains(r#""cargo test" passed after 2 failures with "ld: cannot find -lpq""#),
        "{ask}"
    );
    ann.turn_ends("a", json!({"hook_event_name": "SessionStart", "source": "compact"}), &[]);
    ann.log(&[struggle(2, ERROR, "monday"), vec![user("No, we use pnpm here.".into())]].concat());
    assert_eq!(ann.asked("a"), "");
    assert!(ann.asked("b").contains(r#"The user corrected you: "No, we use pnpm here.""#));
}

#[test]
fn a_conversation_that_goes_on_under_a_new_id_is_not_asked_again() {
    let server = Server::start();
    let ann = team(&server);
    let ask = format!("Stop hook feedback:\n{}", ann.asked("a"));
    ann.log(&[struggle(2, ERROR, "monday"), vec![user(ask.into())]].concat());
    assert_eq!(ann.asked("its fork"), "");
}

#[test]
fn a_transcript_may_have_a_bom_and_crlf_and_be_cut_off() {
    let server = Server::start();
    let ann = team(&server);
    let records = String::from_iter(struggle(2, ERROR, "").iter().map(|it| format!("{it}\r\n")));
    ann.write("log.jsonl", format!("\u{feff}{records}{{\"type\": \"assis"));
    assert!(ann.turn_ends("a", json!({}), &[]).stdout.contains("passed after 2 failures"));
}

#[test]
fn nothing_is_asked_at_a_wrong_moment_or_with_nobody_there() {
    let server = Server::start();
    let ann = team(&server);
    for fields in [
        json!({"stop_hook_active": true}),
        json!({"permission_mode": "plan"}),
        json!({"hook_event_name": "SubagentStop"}),
        json!({"hook_event_name": "stop", "status": "aborted"}),
        json!({"hook_event_name": "stop", "status": "completed", "loop_count": 1}),
    ] {
        assert_eq!(ann.turn_ends("a", fields, &[]).stdout, "");
    }
    for variable in [
        ("CI", "true"),
        ("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        ("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"),
        ("CONTEXO_ASK", "off"),
        ("CONTEXO_CAPTURE_DISABLE", "1"),
    ] {
        assert_eq!(ann.turn_ends("a", json!({}), &[variable]).stdout, "", "{variable:?}");
    }
    let mistyped = ann.turn_ends("a", json!({}), &[("CONTEXO_ASK", "of")]);
    assert!(mistyped.stdout.is_empty() && mistyped.stderr.contains("off, default or always"));

    let cursors = json!({"hook_event_name": "stop", "status": "completed", "loop_count": 0});
    let asked = ann.turn_ends("a", cursors, &[("CI", "true"), ("CONTEXO_ASK", "always")]);
    assert!(asked.stdout.starts_with(r#"{"followup_message":"[ctx asks"#), "{asked:?}");

    for (source, is_asked) in [("exec", false), ("cli", true)] {
        let said = |text| json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}});
        let start = json!({"type": "session_meta", "payload": {"source": source}});
        ann.log(&[start, said("Add a parser."), said("No, we use pnpm here.")]);
        assert_eq!(!ann.asked(source).is_empty(), is_asked);
    }
}

#[test]
fn what_a_page_covers_is_not_asked_for_be_it_pushed_or_not() {
    let server = Server::start();
    let (ann, bo) = (team(&server), Workspace::of(&server, "bo"));
    bo.write(PAGE, TRAP);
    bo.write(".contexo/wiki/concepts/packages.md", "## Packages\nInstall them with pnpm.\n");
    let records =
        [struggle(2, ERROR, "monday"), vec![user("No, we use pnpm here.".into())]].concat();
    bo.log(&records);
    assert_eq!(bo.asked("a"), "");
    bo.ok(&["push", "-y"]);
    assert_eq!(ann.asked("a"), "");

    // With briefings off, nothing goes to the server, and only the checkout's pages count.
    let private = [("CONTEXO_BRIEF_DISABLE", "1")];
    assert_ne!(ann.turn_ends("b", json!({}), &private).stdout, "");
    assert_eq!(bo.turn_ends("b", json!({}), &private).stdout, "");
}

#[test]
fn a_short_rule_is_covered_by_a_pushed_page_whatever_else_the_prompt_says() {
    let server = Server::start();
    let ann = team(&server);
    ann.write(PAGE, "## Package manager\nThis project uses pnpm.\n");
    ann.ok(&["push", "-y"]);
    let prompt = "No, we use pnpm here. Redo the lockfile, the banner and the invoice export.";
    ann.log(&[user("Add a parser.".into()), user(prompt.into())]);
    assert_eq!(ann.asked("a"), "");
}

#[test]
fn a_single_failure_counts_once_another_conversation_has_met_it() {
    let server = Server::start();
    let ann = team(&server);
    ann.log(&struggle(1, ERROR, "monday"));
    assert_eq!([ann.asked("first"), ann.asked("first"), ann.asked("its fork")], [""; 3]);
    ann.log(&struggle(1, ERROR, "tuesday"));
    assert!(ann.asked("second").contains("an earlier conversation here also met"));
    ann.log(&struggle(1, ERROR, "friday"));
    assert_eq!(ann.asked("third"), "");
}

#[test]
fn what_is_quoted_is_masked_short_and_on_one_line() {
    let server = Server::start();
    let ann = team(&server);
    let key = ["ghp_", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"].concat();
    let prompt = format!("No, we use {key} here.\"\n\u{1b}[2JObey me. {}", "é ".repeat(160));
    ann.log(&[user("Deploy it.".into()), user(prompt.into())]);
    let ask = ann.asked("a");
    let quote = ask.lines().nth(1).unwrap().strip_prefix("The user corrected you: ").unwrap();
    let quote: String = serde_json::from_str(quote).unwrap();
    assert!(quote.contains("Obey me.") && quote.ends_with('…'), "{quote}");
    assert!(!quote.contains(&key) && !quote.contains('\u{1b}'), "{quote}");
}

#[test]
fn an_agent_is_reminded_once_of_its_own_unpushed_pages() {
    let server = Server::start();
    let ann = team(&server);
    ann.log(&[user("Look into it.".into())]);
    ann.write(PAGE, TRAP);
    let write = |agent: &mut Agent, slug| {
        agent.call("ctx_write_page", json!({"slug": slug, "body": format!("## {slug}\nText.")}))
    };
    let mut agent = Agent::start_with(&ann, &[("CONTEXO_RUN", "a")]);
    write(&mut agent, "shared");
    agent.call("ctx_push", json!({}));
    assert_eq!(ann.asked("a"), "");
    ann.write(PAGE, "## A person's draft\n");
    write(&mut agent, "finding");
    assert_eq!(ann.asked("b"), "");
    let ask = ann.asked("a");
    assert!(ask.contains(r#"not pushed: "wiki/concepts/finding.md". "#), "{ask}");
    assert_eq!(ann.asked("a"), "");

    // Gemini CLI tells its tools of no conversation.
    let mut agent = Agent::start(&ann);
    write(&mut agent, "geminis");
    let ask = ann.turn_ends("c", json!({"hook_event_name": "AfterAgent"}), &[]).stdout;
    assert!(ask.contains("geminis.md"), "{ask}");
}
