use std::process::Command;

use serde_json::{Value, json};

use crate::workspace::{Outcome, Workspace};

const CLAUDE: &str = ".claude/settings.json";

fn settings(here: &Workspace, file: &str) -> Value {
    serde_json::from_str(&here.read(file)).unwrap()
}

#[test]
fn each_agent_gets_the_hook_in_its_own_format_and_uninstall_leaves_no_trace() {
    let here = Workspace::empty();
    here.ok(&["hooks", "install", "--tool", "all"]);
    let line = |input, command| {
        let powershell = format!(r#"set hook -Description "\"; try {{ {input}{command} }} catch"#);
        let sh = format!("command -v ctx >/dev/null || exit 0; exec {command}");
        format!(r#"{powershell} {{ exit 0 <#"; {sh} ${{none#>}}"#)
    };
    let (guarded, piped) = (|command| line("", command), |command| line("$hook | ", command));
    let group = |command| json!([{"hooks": [{"type": "command", "command": guarded(command)}]}]);
    let mut after_tools = group("ctx brief");
    after_tools[0]["matcher"] =
        "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|apply_patch|EnterWorktree|ExitWorktree".into();
    let all = |capture| {
        json!({"hooks": {
            "Stop": group(capture),
            "SessionStart": group("ctx brief"),
            "UserPromptSubmit": group("ctx brief"),
            "PostToolUse": after_tools,
        }})
    };
    let mut claude = all("ctx capture turn");
    claude["hooks"]["PostToolUseFailure"] = group("ctx brief");
    claude["hooks"]["PostToolUseFailure"][0]["matcher"] = "Bash".into();
    assert_eq!(settings(&here, CLAUDE), claude);
    assert_eq!(settings(&here, ".codex/hooks.json"), all("ctx capture turn --agent codex"));
    let cursor = json!({"version": 1, "hooks": {
        "stop": [{"command": piped("ctx capture turn --agent cursor")}],
        "sessionStart": [{"command": piped("ctx brief")}],
        "postToolUse": [{"matcher": "Read|Write|Shell", "command": piped("ctx brief")}],
        "postToolUseFailure": [{"matcher": "Shell", "command": piped("ctx brief")}],
    }});
    assert_eq!(settings(&here, ".cursor/hooks.json"), cursor);
    assert_eq!(here.ok(&["hooks", "status"]).matches("  installed").count(), 4);
    here.ok(&["hooks", "uninstall"]);
    assert!(![".claude", ".codex", ".cursor"].iter().any(|folder| here.has(folder)));
}

#[test]
fn the_rest_of_a_settings_file_stays_as_it_was() {
    let here = Workspace::empty();
    let theirs = json!({
        "permissions": {"allow": ["Bash(ls)"]},
        "hooks": {"Stop": [{"hooks": [{"command": "lint && ctx capture turn"}]}], "Notification": []},
        "env": {"Z": "é", "A": "1"},
    });
    let text = format!("{theirs:#}\n");
    here.write(CLAUDE, &text);
    assert_eq!(here.ok(&["hooks", "install"]), format!("claude  installed ({CLAUDE})\n"));
    assert!(here.ok(&["hooks", "install"]).contains("already installed"));
    assert_eq!(settings(&here, CLAUDE)["hooks"]["Stop"].as_array().unwrap().len(), 2);
    here.ok(&["hooks", "uninstall"]);
    assert_eq!(here.read(CLAUDE), text);
}

#[test]
fn a_hook_that_is_there_already_is_not_doubled_and_only_it_is_removed() {
    let here = Workspace::empty();
    let group = |hooks| json!({"hooks": {"Stop": [{"matcher": "", "hooks": hooks}]}});
    let old = json!({"_contexo": "contexo-capture-turn", "command": "ctx capture turn"});
    here.write(CLAUDE, format!("\u{feff}{}", group(json!([old, {"command": "say done"}]))));
    assert!(here.ok(&["hooks", "status"]).contains("installed, but briefings are missing"));
    here.ok(&["hooks", "install"]);
    assert_eq!(here.read(CLAUDE).matches("exec ctx capture turn").count(), 1);
    here.ok(&["hooks", "uninstall", "--tool", "claude"]);
    assert_eq!(settings(&here, CLAUDE), group(json!([{"command": "say done"}])));
}

#[test]
fn a_hook_that_sets_one_of_our_variables_is_still_ours() {
    let here = Workspace::empty();
    here.ok(&["hooks", "install"]);
    here.write(
        CLAUDE,
        here.read(CLAUDE).replace("exec ctx brief", "CONTEXO_BRIEF_TIMEOUT_MS=800 exec ctx brief"),
    );
    assert!(here.ok(&["hooks", "install"]).contains("already installed"));
    here.ok(&["hooks", "uninstall"]);
    assert!(!here.has(CLAUDE));
}

#[test]
fn a_settings_file_that_cannot_be_understood_is_left_alone() {
    let here = Workspace::empty();
    for text in ["{ mine }", r#"{"hooks": {"Stop": "x"}}"#, "[]"] {
        here.write(CLAUDE, text);
        assert!(here.fails(5, &["hooks", "install"]).contains(CLAUDE));
        assert_eq!(here.read(CLAUDE), text);
    }
}

#[test]
fn init_installs_the_hook_unless_told_not_to_and_detach_removes_it() {
    let (here, other) = (Workspace::empty(), Workspace::empty());
    other.ok(&["init", "--no-hooks"]);
    assert!(!other.has(CLAUDE));
    here.ok(&["init"]);
    assert!(here.read(CLAUDE).contains("ctx capture turn"));
    here.ok(&["detach", "--yes"]);
    assert!(!here.has(CLAUDE));
}

#[test]
fn init_makes_an_earlier_releases_hooks_silent_for_someone_with_no_ctx() {
    let here = Workspace::empty();
    let group = |matcher, command| json!([{"matcher": matcher, "hooks": [{"command": command}]}]);
    let old = json!({"hooks": {
        "Stop": group("", "/opt/ctx capture turn"),
        "UserPromptSubmit": group("", "CONTEXO_BRIEF_DISABLE=1 ctx brief"),
        "PostToolUse": group("Read|Edit|MultiEdit|Write|NotebookEdit|Bash|apply_patch", "ctx brief"),
    }});
    here.write(CLAUDE, old.to_string());
    here.ok(&["init"]);
    assert!(here.ok(&["hooks", "install"]).contains("already installed"));
    let hooks = &settings(&here, CLAUDE)["hooks"];
    assert_eq!(hooks["Stop"], old["hooks"]["Stop"]);
    assert!(hooks["PostToolUse"][0]["matcher"].as_str().unwrap().contains("EnterWorktree"));
    assert_eq!(hooks["PostToolUseFailure"][0]["matcher"], "Bash");

    // This stand-in shows what the hook runs.
    here.write("bin/ctx", "#!/bin/sh\necho \"$CONTEXO_BRIEF_DISABLE $*\"\n");
    Command::new("chmod").arg("+x").arg(here.root().join("bin/ctx")).status().unwrap();
    for (event, printed) in [("UserPromptSubmit", "1 brief\n"), ("PostToolUse", " brief\n")] {
        assert_eq!(hooks[event].as_array().unwrap().len(), 1);
        for (folder, printed) in [("bin", printed), ("none", "")] {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", hooks[event][0]["hooks"][0]["command"].as_str().unwrap()]);
            let ran = Outcome::of(shell.env("PATH", here.root().join(folder)), b"{}");
            assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (0, printed, ""));
        }
    }
}

#[test]
fn hooks_for_sh_alone_become_those_that_a_new_project_gets() {
    let here = Workspace::empty();
    here.ok(&["hooks", "install", "--tool", "all"]);
    let old = regex::Regex::new(r"set hook .*(command -v .*) \$\{none#>\}").unwrap();
    for file in [CLAUDE, ".codex/hooks.json", ".cursor/hooks.json", ".gemini/settings.json"] {
        let new = here.read(file);
        here.write(file, &*old.replace_all(&new, "$1"));
        assert!(!here.read(file).contains("catch"));
        here.ok(&["hooks", "install", "--tool", "all"]);
        assert_eq!(here.read(file), new);
    }
}
