//! What `ctx doctor` never does.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::mock::{Mock, Response};

#[test]
fn it_changes_no_file_and_counts_no_use() {
    let setup = Setup::healthy();
    // Any other command would renew the spares of the settings, and `ctx init` would mend the rest.
    fs::remove_dir_all(setup.ann.root().join(".git/ctx")).unwrap();
    setup.ann.write(".codex/config.toml", "[mcp_servers.contexo]\ncommand = \"ctx\"\n");
    setup.ann.write(".gemini/settings.json", r#"{"mcpServers": {"contexo": {"command": "ctx"}}}"#);
    setup.replace(".claude/settings.json", "|EnterWorktree|ExitWorktree", "");
    let everything = || {
        let listed = setup.shell("find .. | sort; find .. -type f -exec cksum {} + | sort", "");
        (listed.stdout, setup.server.repo("acme").get("use").ok())
    };
    let before = everything();
    assert_eq!(setup.shell("ctx doctor", "").code, 5);
    let explained = setup.shell(&format!("ctx brief --explain '{PROMPT}'"), "");
    assert_has(&explained.stdout, &["Postgres"]);
    assert_eq!(everything(), before);
}

#[test]
fn no_token_goes_to_a_server_that_only_a_committed_file_names() {
    let mut setup = Setup::healthy();
    let got_token = Arc::new(AtomicBool::new(false));
    let (noted, url) = (got_token.clone(), setup.server.url.clone());
    let stranger = Mock::start(move |request| {
        noted.fetch_or(request.has_token, Ordering::Relaxed);
        Some(request.forward(&url))
    });
    for folder in [".contexo", ".git/ctx"] {
        fs::remove_dir_all(setup.ann.root().join(folder)).unwrap();
    }
    setup.replace(".contexo.json", &setup.server.url, &stranger.url);
    setup.fails(4, "token", "not signed in");
    let token = setup.token.clone();
    setup.set("CONTEXO_TOKEN", &token).fails(4, "token", "CONTEXO_TOKEN is not sent");
    assert_eq!(stranger.requests(), ["/health"; 2]);
    assert!(!got_token.load(Ordering::Relaxed));
}

#[test]
fn a_token_is_not_printed_wherever_it_turns_up() {
    const KEY: &str = "plainword";
    let mut setup = Setup::healthy();
    let assert_hidden = |setup: &Setup| {
        let ran = setup.shell("ctx doctor || ctx doctor --json", "");
        let printed = ran.stdout + &ran.stderr;
        assert_has(&printed, &["check(s) failed", r#""healthy": false"#]);
        assert!(!printed.contains(KEY) && !printed.contains('\x1b'), "{printed}");
    };
    let echo =
        Mock::start(|_| Some(Response::json(500, json!({"error": format!("\x1b[2Jno {KEY}")}))));
    setup.ann.connect(&echo.url, KEY, "ann");
    assert_hidden(&setup);
    setup.ann.write(".codex/config.toml", format!("env = {{ CONTEXO_TOKEN = {KEY} }}"));
    setup.ann.write(".contexo/credentials.json", format!("\"{KEY}\""));
    assert_hidden(&setup);
    setup.remove(".contexo/credentials.json");
    assert_hidden(setup.set("CONTEXO_SERVER", &format!("http://{KEY}@127.0.0.1:1")));
}
