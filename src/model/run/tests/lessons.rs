//! What is taken for a lesson, and what becomes of the ask for it.

use serde_json::{Value, json};

use super::{Run, lines};
use crate::model::lessons::Lessons;
use crate::model::run::{ASK_MARK, typed_prompt};

const NO_LIBRARY: &str = "/usr/bin/ld: cannot find -lpq";
const SEALED: &str = "the vault is sealed";
const RED: &str = "Error: the ledger is out of balance\ntest result: FAILED. 1 failed";

/// A command and its error, which is empty if it passed. `edit PATH` stands for an edit.
type Attempt<'t> = (&'t str, &'t str);

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content.into()}})
}

fn assistant(block: Value) -> Value {
    json!({"type": "assistant", "message": {"role": "assistant", "content": [block]}})
}

fn in_claude_code(&(command, error): &Attempt) -> Vec<Value> {
    let (name, input) = match command.strip_prefix("edit ") {
        Some(path) => ("Edit", json!({"file_path": path})),
        None => ("Bash", json!({"command": command})),
    };
    let failed = !error.is_empty() && !command.contains('|');
    vec![
        assistant(json!({"type": "tool_use", "id": "a", "name": name, "input": input})),
        user(
            json!([{"type": "tool_result", "tool_use_id": "a", "content": error, "is_error": failed}]),
        ),
    ]
}

fn codex_item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn codex_call(name: &str, arguments: Value, output: String) -> Vec<Value> {
    let arguments = arguments.to_string();
    vec![
        codex_item(
            json!({"type": "function_call", "call_id": "a", "name": name, "arguments": arguments}),
        ),
        codex_item(json!({"type": "function_call_output", "call_id": "a", "output": output})),
    ]
}

fn exit_code(error: &str) -> u8 {
    u8::from(!error.is_empty())
}

fn in_codex_slowly(&(command, error): &Attempt) -> Vec<Value> {
    let running = "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n".into();
    let ended = format!(
        "Wall time: 1 seconds\nProcess exited with code {}\nOutput:\n{error}",
        exit_code(error)
    );
    let started = codex_call("exec_command", json!({"cmd": command}), running);
    [started, codex_call("write_stdin", json!({"session_id": 7}), ended)].concat()
}

fn in_early_codex(&(command, error): &Attempt) -> Vec<Value> {
    let result = json!({"output": error, "metadata": {"exit_code": exit_code(error)}});
    codex_call("shell", json!({"command": ["bash", "-lc", command]}), result.to_string())
}

fn in_codex_script(&(command, error): &Attempt) -> Vec<Value> {
    let script = format!("text((await tools.exec_command({{cmd: {command:?}}})).output)");
    let item =
        json!({"id": "exec-1", "status": if error.is_empty() { "completed" } else { "failed" }});
    let output = format!("Script completed\nWall time 0.1 seconds\nOutput:\n{error}");
    vec![
        codex_item(
            json!({"type": "custom_tool_call", "call_id": "a", "name": "exec", "input": script}),
        ),
        json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}),
        codex_item(json!({"type": "custom_tool_call_output", "call_id": "a", "output": output})),
    ]
}

fn in_copilot(&(command, error): &Attempt) -> Vec<Value> {
    let request = json!({"toolCallId": "a", "name": "bash", "arguments": {"command": command}});
    let content = format!("{error}\n<shellId: 0 completed with exit code {}>", exit_code(error));
    let result = json!({"toolCallId": "a", "success": true, "result": {"content": content}});
    vec![
        json!({"type": "assistant.message", "data": {"toolRequests": [request]}}),
        json!({"type": "tool.execution_complete", "data": result}),
    ]
}

fn lessons(records: &[Value]) -> Lessons {
    let run = Run::of(lines(records));
    Lessons::of(&run.pack.manifest, |hash| run.contents.get(&hash).cloned().ok_or(hash)).unwrap()
}

/// How often each failure was met before it was overcome.
fn overcome(host: fn(&Attempt) -> Vec<Value>, attempts: &[Attempt]) -> Vec<usize> {
    let failures = lessons(&Vec::from_iter(attempts.iter().flat_map(host))).failures;
    failures.iter().filter(|it| it.is_overcome).map(|it| it.times).collect()
}

#[test]
fn a_trap_is_seen_in_every_hosts_log() {
    let (failed, passed) = (("make check", SEALED), ("make check", ""));
    for host in [in_claude_code, in_codex_slowly, in_early_codex, in_codex_script, in_copilot] {
        assert_eq!(overcome(host, &[failed, failed, ("vault unseal", ""), passed]), [2]);
        assert_eq!(overcome(host, &[failed, failed, ("vault unseal", "")]), [0; 0]);
    }
}

#[test]
fn a_trap_may_be_overcome_in_several_ways() {
    let missing = ("cargo test", NO_LIBRARY);
    let piped = ("cd app && cargo test 2>&1 | tail", NO_LIBRARY);
    let (sealed, edit) = (("cargo test", SEALED), ("edit .cargo/config.toml", ""));
    for attempts in [
        &[missing, missing, edit, ("cargo test", "")][..],
        &[piped, piped, ("nix develop -c cargo test --all", "")],
        &[sealed, sealed, ("VAULT=open cargo test", "")],
        &[sealed, sealed, ("cp .env.example .env", ""), ("cargo test", "")],
        &[sealed, sealed, ("edit /app/.env", ""), ("cargo test", "")],
        &[sealed, sealed, ("echo VAULT=open >> .env", ""), ("cargo test", "")],
    ] {
        assert_eq!(overcome(in_claude_code, attempts), [2], "{attempts:?}");
    }
}

#[test]
fn code_that_passes_unchanged_was_not_at_fault_in_any_toolchain() {
    for (command, error, remedy) in [
        (
            "./gradlew build",
            "Unsupported class file major version 65\nBUILD FAILED",
            "sdk use java 17",
        ),
        (
            "pytest",
            "E  UndefinedTable: relation \"users\" does not exist\n2 failed",
            "alembic upgrade head",
        ),
        ("npm test", "FAIL a.test.js\nCannot find module '.prisma/client'", "npx prisma generate"),
        (
            "make",
            "a.c:1:10: fatal error: openssl/ssl.h: No such file or directory",
            "apt install libssl-dev",
        ),
        ("go build ./...", "a.go:4:2: missing go.sum entry for module chi", "go mod download"),
        (
            "bundle exec rspec",
            "Could not find pg-1.5.4 in locally installed gems",
            "bundle install",
        ),
        (
            "dotnet test",
            "error NETSDK1004: Assets file not found.\nBuild FAILED.",
            "dotnet restore",
        ),
        ("mvn verify", "[ERROR] invalid target release: 21\nBUILD FAILURE", "export JAVA_HOME=/j"),
    ] {
        let attempts = [(command, error), (command, error), (remedy, ""), (command, "")];
        assert_eq!(overcome(in_claude_code, &attempts), [2], "{command}");
    }
}

#[test]
fn the_traps_that_one_command_met_in_turn_add_up() {
    let attempts = [
        ("cargo test", NO_LIBRARY),
        ("apt install libpq-dev", ""),
        ("cargo test", SEALED),
        ("vault unseal", ""),
        ("cargo test", ""),
    ];
    let last =
        lessons(&Vec::from_iter(attempts.iter().flat_map(in_claude_code))).failures.remove(0);
    assert_eq!((&*last.error, last.times, last.other_times), (SEALED, 1, 1));
}

#[test]
fn ordinary_work_is_no_lesson() {
    let (passed, edit, other) = (("cargo test", ""), ("edit src/a.rs", ""), ("cargo clean", ""));
    for (failed, then) in [
        (("cargo test", "error[E0308]: mismatched types\n --> src/a.rs:3:5"), &[edit, passed][..]),
        (("cargo test", "assertion failed: permission denied for bob"), &[edit, passed]),
        (("cargo test", "No module named 'refunds'"), &[edit, passed]),
        (("cargo test", SEALED), &[("sed -i s/a/b/ src/a.rs", ""), passed]),
        (("cargo test", NO_LIBRARY), &[("ls /usr/lib", ""), passed]),
        (("cargo test", NO_LIBRARY), &[other, ("cargo fmt", "")]),
        (("cargo test", NO_LIBRARY), &[other, passed, ("edit AGENTS.md", "")]),
        (("cargo test --al", "error: unexpected argument '--al' found"), &[other, passed]),
        (("cargo test", "Permission to use Bash has been denied."), &[other, passed]),
        (("cargo test", RED), &[("git diff", ""), ("cargo test refunds", "")]),
        (("cargo test", RED), &[other, ("cargo test refunds", "")]),
        (("cargo test", RED), &[("git status", ""), ("cargo test 2>&1 | tail", "")]),
        (("cargo test", RED), &[other, ("cargo test | tail", RED)]),
        (("cargo test", RED), &[("npm run format", ""), passed]),
        (("cargo test", "assertion failed: took under a second"), &[other, passed]),
        (("cargo test", "Missing MAIL_KEY, mail is disabled"), &[other, passed]),
        (("cargo test \"`ledger`\"", "zsh: command not found: ledger"), &[other, passed]),
        (("git push", "error: failed to push some refs"), &[other, ("git push", "")]),
        (
            ("grep -r vault .", "grep: secrets: Permission denied"),
            &[other, ("grep -r vault .", "")],
        ),
    ] {
        let attempts = [&[failed, failed, failed], then].concat();
        assert_eq!(overcome(in_claude_code, &attempts), [0; 0], "{attempts:?}");
    }
}

#[test]
fn a_correction_says_how_things_are_done_from_now_on() {
    let corrects =
        |prompt: &str| !lessons(&[user("Add a parser."), user(prompt)]).corrections.is_empty();
    for prompt in [
        "No, we use pnpm here.",
        "That’s wrong. Never edit the generated client by hand!",
        "Don't use floats for money in this repo",
        "fine, but from now on migrations go in db/next",
        "I told you not to touch the lockfile",
        "Never hardcode the region.",
        "We use pnpm here, not npm.",
        "no, use uv instead of pip",
        "That's not how we name migrations.",
        "Wrong: amounts are in cents, not dollars.",
        "Don't edit schema.rs, it is generated by diesel.",
        "Actually, we deploy from the release branch.",
    ] {
        assert!(corrects(prompt), "{prompt}");
        assert!(lessons(&[user(prompt)]).corrections.is_empty(), "{prompt}");
    }
    for prompt in [
        "no, thanks",
        "No, just commit and push",
        "never mind, we'll look at the parser later",
        "Tell the planner that it owns the parser from now on",
        "no, make the button blue",
        "Never seen that invoice before",
        "always show the total",
        "Next time you will see the new menu",
        "I told you to mock the parser in this test",
        "the post is too long. Don't use jargon",
        "List our features. Keep in mind that refunds are new",
        "the list always shows the same invoice",
        "Should we always run migrations first?",
        &format!("Implement this plan. Never edit the client. {}", "Then do more. ".repeat(50)),
        &format!("{ASK_MARK}\nThe user corrected you: \"No, we use pnpm here.\""),
    ] {
        assert!(!corrects(prompt), "{prompt}");
    }
}

#[test]
fn the_ask_and_its_answer_are_kept_but_are_no_drift() {
    let ask = format!("{ASK_MARK}\nSave it.");
    let codex = |role: &str, text: &str| {
        codex_item(json!({"type": "message", "role": role, "content": text}))
    };
    let copilot = |role: &str, text: &str| json!({"type": format!("{role}.message"), "data": {"content": text}});
    let claude =
        |role: &str, text: &str| json!({"type": role, "message": {"role": role, "content": text}});
    type Host<'h> = (&'h dyn Fn(&str, &str) -> Value, fn(&Attempt) -> Vec<Value>, String);
    let hosts: [Host; 4] = [
        (&claude, in_claude_code, format!("Stop hook feedback:\n{ask}")),
        (&claude, in_claude_code, format!("<user_query>\n{ask}\n</user_query>")),
        (
            &codex,
            in_early_codex,
            format!("<hook_prompt hook_run_id=\"stop:0\">{ask}</hook_prompt>"),
        ),
        (&copilot, in_copilot, ask.clone()),
    ];
    for (say, run, wrapped) in hosts {
        assert_eq!(typed_prompt(&wrapped), None);
        let turn = |prompt, command| {
            [vec![say("user", prompt)], run(&(command, "")), vec![say("assistant", "Done.")]]
                .concat()
        };
        let (first, answer) = (turn("Build it.", "make"), turn(&wrapped, "ctx push"));
        let of = |turns: &[&[Value]]| Run::of(lines(&turns.concat()));
        let (second, other) = (turn("Test it.", "make check"), turn("Test it.", "make lint"));
        assert_eq!(of(&[&first, &answer]).differences(&of(&[&first])), [""; 0]);
        let asked = of(&[&first, &answer, &second]);
        assert_eq!(asked.differences(&of(&[&first, &second])), [""; 0]);
        assert_eq!(asked.differences(&of(&[&first, &other])).len(), 1);
        assert_eq!(
            Vec::from_iter(asked.pack.manifest.steps.iter().map(|it| it.asked)),
            [false, true, false]
        );
    }
}
