//! Each command that the web view shows, run by a shell as it stands there.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use super::{PAGE, TEXT, lead};
use crate::browser::{Browser, all, first, unescaped};
use crate::support::{Server, git};
use crate::workspace::{Outcome, Workspace};

fn commands(html: &str) -> Vec<String> {
    let blocks = all(r#"(?s)<pre class="paste">(.*?)</pre>"#, html);
    blocks.iter().map(|block| unescaped(block)).collect()
}

/// On a new machine, whose owner approves a code if one is shown. The hosts' programs only print their arguments.
#[track_caller]
fn paste(command: &str, browser: &Browser, token: &str) -> (Workspace, String) {
    let machine = Workspace::empty();
    git(&machine.root(), &["init"]);
    fs::write(machine.home().join(".gitconfig"), "[user]\nname = New\nemail = new@example.com\n")
        .unwrap();
    for host in ["claude", "codex"].map(|name| machine.home().join(name)) {
        fs::write(&host, "#!/bin/sh\nprintf '%s\\n' \"$@\"\n").unwrap();
        fs::set_permissions(host, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap();
    let path = format!("{}:{}:{}", programs.display(), machine.home().display(), env!("PATH"));
    let mut shell = Command::new("sh");
    shell.args(["-ec", command]).env_clear().env("PATH", path).env("HOME", machine.home());
    shell.envs((!command.starts_with("ctx")).then_some(("CONTEXO_TOKEN", token)));
    shell
        .current_dir(machine.root())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (mut shell, mut complaints) = (shell.spawn().unwrap(), String::new());
    for line in BufReader::new(shell.stderr.take().unwrap()).lines().map(Result::unwrap) {
        if let Some((_, code)) = line.split_once("/device?code=") {
            browser.post("/device", &[("code", code), ("approves", "true")]);
        }
        complaints += &line;
    }
    let output = shell.wait_with_output().unwrap();
    assert!(output.status.success(), "{command}\n{complaints}");
    (machine, String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_empty_screens_lead_to_a_first_page() {
    let server = Server::start();
    let ann = server.add_user("ann");
    let browser = Browser::signed_in(&ann);
    let no_repo = browser.read("/");
    ann.post("/v1/repos", &json!({"id": "acme"})).expect(201);
    for (screen, repo) in [(no_repo, "my-team"), (browser.read("/r/acme"), "acme")] {
        let [command] = &commands(&screen)[..] else { panic!("{screen}") };
        paste(command, &browser, "");
        assert_eq!(server.repo(repo).paths(), ["wiki/concepts/start.md"]);
    }
}

#[test]
fn the_commands_on_team_tokens_and_welcome_connect_a_new_machine() {
    let server = Server::start();
    let _ann = lead(&server);
    let bo = server.add_user("bo");
    server.add_member("acme", "bo", "owner");
    let browser = Browser::signed_in(&bo);
    let team = browser.post("/r/acme/team", &[]);
    let key = first(r"/join/(\w+)", team.text());
    let welcome = Browser::new(&server.url)
        .post("/join", &[("key", &key), ("name", "Cy"), ("email", "cy@example.com")]);
    let screens = [team, browser.post("/tokens", &[]), welcome];
    let commands = Vec::from_iter(screens.iter().flat_map(|screen| commands(screen.text())));
    assert_eq!(commands.len(), 6, "{commands:?}");
    for command in commands {
        let (machine, printed) = paste(&command, &browser, &bo.token);
        if command.starts_with("ctx") {
            assert_eq!(
                (machine.read(PAGE), machine.has(".mcp.json")),
                (TEXT.into(), true),
                "{command}"
            );
            continue;
        }
        let target = first(&format!("(?m)^{}(/.*)$", server.url), &printed);
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string();
        let headers = [
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
        ];
        assert!(
            bo.send("POST", &target, &headers, request.as_bytes()).text().contains("ctx_search")
        );
        assert!(
            printed.contains(&format!("\nAuthorization: Bearer {}\n", bo.token))
                || printed.ends_with("\nCONTEXO_TOKEN\n")
        );
    }
}

#[test]
fn no_line_connects_an_agent_without_a_token() {
    let guide = Workspace::empty().ok(&["mcp", "guide"]);
    let lines = all("(?m)^(.*(?:claude|codex) mcp add.*)$", &guide);
    assert_eq!(lines.len(), 2);
    for line in lines {
        for setting in ["", "export CONTEXO_TOKEN=", "CONTEXO_TOKEN=not-exported"] {
            let script =
                format!("claude() {{ echo ran; }}\ncodex() {{ echo ran; }}\n{setting}\n{line}");
            let mut shell = Command::new("sh");
            let outcome = Outcome::of(shell.args(["-c", &script]).env_remove("CONTEXO_TOKEN"), b"");
            assert!(outcome.code != 0 && outcome.stdout.is_empty(), "{script}");
            assert!(outcome.stderr.contains("export a token first"));
        }
    }
}

#[test]
fn the_advice_for_a_lost_token_gives_one_that_signs_in() {
    let server = Server::start();
    server.add_user("ann");
    let advice = first("<code>ctxd ([^<]*)", &Browser::new(&server.url).read("/sign-in"));
    let printed =
        server.run(&Vec::from_iter(advice.replace("EMAIL", "ann@example.com").split(' ')));
    Browser::signed_in(&server.with_token(printed.lines().last().unwrap())).read("/tokens");
}
