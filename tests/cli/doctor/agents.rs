//! The hosts' settings, and the shell that they start from.

use std::fs;

use super::*;

const CLAUDES: &str = ".claude/settings.json";

#[test]
fn a_missing_entry() {
    let setup = Setup::healthy();
    setup.remove(".mcp.json");
    setup.fails_until_fixed(5, "claude mcp", "no entry");
}

#[test]
fn an_entry_that_cannot_start_ctx() {
    let setup = Setup::healthy();
    setup.replace(".mcp.json", "\"ctx\"", "\"/gone/bin/ctx\"");
    setup.fails_until_fixed(5, "claude mcp", "a program that is not there");
    setup.replace(".mcp.json", "\"mcp\"", "\"serve\"");
    setup.fails_until_fixed(5, "claude mcp", "does not run 'ctx mcp'");
}

#[test]
fn an_outdated_entry() {
    let setup = Setup::healthy();
    setup.ann.write(
        ".codex/config.toml",
        "[mcp_servers.contexo]\ncommand = \"ctx\"\nargs = [\"mcp\"]\n",
    );
    setup.ann.ok(&["hooks", "install"]);
    setup.fails_until_fixed(5, "codex mcp", "outdated");
}

#[test]
fn hooks_that_are_missing_incomplete_outdated_or_lead_nowhere() {
    let setup = Setup::healthy();
    setup.remove(CLAUDES);
    setup.fails_until_fixed(5, "claude hooks", "has no hooks");
    for (old, new, words) in [
        ("UserPromptSubmit", "Notification", "no hook for UserPromptSubmit"),
        ("|EnterWorktree|ExitWorktree", "", "outdated"),
        ("exec ctx brief", "exec /gone/ctx brief", "a ctx that is not there"),
        ("exec ctx brief", "CONTEXO_BRIEF_DISABLE=1 exec ctx brief", "sets CONTEXO_BRIEF_DISABLE"),
    ] {
        setup.replace(CLAUDES, old, new);
        setup.fails_until_fixed(5, "claude hooks", words);
    }
}

#[test]
fn a_hosts_file_that_cannot_be_read() {
    let setup = Setup::healthy();
    for (file, check) in [(".mcp.json", "claude mcp"), (CLAUDES, "claude hooks")] {
        let good = setup.ann.read(file);
        setup.ann.write(file, &good[..good.len() / 2]);
        setup.fails(5, check, file);
        setup.ann.write(file, format!("\u{feff}// ours\r\n{}", good.replace('\n', "\r\n")));
        setup.passes_after(&[]);
    }
}

#[test]
fn a_switch_in_a_hosts_own_settings() {
    let setup = Setup::healthy();
    for folder in [".codex", ".gemini"] {
        fs::create_dir(setup.ann.root().join(folder)).unwrap();
    }
    setup.ann.ok(&["init"]);
    let (local, gemini) = (".claude/settings.local.json", "../home/.gemini/settings.json");
    for (file, text, check, setting) in [
        (local, r#"{"disableAllHooks": true}"#, "claude hooks", "disableAllHooks"),
        (local, r#"{"env": {"CONTEXO_BRIEF_DISABLE": "1"}}"#, "claude hooks", "BRIEF_DISABLE"),
        (local, r#"{"disabledMcpjsonServers": ["contexo"]}"#, "claude mcp", "disabledMcpjson"),
        (gemini, r#"{"hooksConfig": {"enabled": false}}"#, "gemini hooks", "hooksConfig.enabled"),
        (gemini, r#"{"mcp": {"excluded": ["contexo"]}}"#, "gemini mcp", "mcp.excluded"),
        (
            "../home/.codex/config.toml",
            "[features]\nhooks = false\n",
            "codex hooks",
            "features.hooks",
        ),
    ] {
        setup.ann.write(file, text);
        setup.fails(5, check, setting);
        setup.remove(file);
    }
    // The nearer file decides.
    setup.ann.write("../home/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    setup.ann.write(local, r#"{"disableAllHooks": false}"#);
    setup.passes_after(&[]);
}

#[test]
fn only_a_host_that_the_project_uses_can_fail() {
    let setup = Setup::healthy();
    fs::create_dir(setup.ann.home().join(".cursor")).unwrap();
    setup.warns("cursor mcp", "no entry");
    setup.ann.ok(&["mcp", "install"]);
    setup.fails_until_fixed(5, "cursor hooks", "has no hooks");
    setup.ann.ok(&["mcp", "uninstall", "--tool", "claude"]);
    setup.ann.ok(&["hooks", "uninstall", "--tool", "claude"]);
    setup.passes_after(&[]);
}

#[test]
fn shared_files_that_git_ignores() {
    let setup = Setup::healthy();
    setup.ann.write(".gitignore", ".contexo/\n.mcp.json\n");
    setup.fails_until_fixed(5, "git", "ignores .mcp.json,");
    setup.ann.write(".git/info/exclude", ".claude/\n");
    setup.fails(5, "git", "ignores .claude/settings.json,");
    // From a folder below, the fix names the file from there.
    let fix = "cd .contexo/wiki; eval \"$(ctx doctor | grep 'git add')\"";
    setup.passes_after(&[fix.into()]);
}

#[test]
fn no_ctx_on_the_path() {
    Setup::healthy().set("PATH", "/usr/bin:/bin").fails_until_fixed(5, "path", "not on the path");
}

#[test]
fn another_ctx_on_the_path_is_named_and_not_run() {
    let mut setup = Setup::healthy();
    setup.ann.write("bin/ctx", "#!/bin/sh\ntouch ran\n");
    assert_eq!(setup.shell("chmod +x bin/ctx; git add bin", "").code, 0);
    let path = format!("bin:{}", setup.variables[0].1);
    setup.set("PATH", &path).fails_until_fixed(5, "path", "bin/ctx, which is not this ctx");
    assert!(!setup.ann.has("ran"));
}

#[test]
fn a_variable_that_turns_briefings_off() {
    let mut setup = Setup::healthy();
    setup.set("CONTEXO_BRIEF_DISABLE", "1").fails_until_fixed(
        5,
        "variables",
        "turns briefings off",
    );
    setup
        .set("CONTEXO_BRIEF_DISABLE", "0")
        .set("CONTEXO_ASK", "off")
        .warns("variables", "CONTEXO_ASK");
}
