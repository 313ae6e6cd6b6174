//! Init, detach, signing in, and the team's commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::mock::Mock;
use crate::pages::{BILLING, assert_has, file, team};
use crate::support::{SHARED_KEY, Server, eventually};
use crate::workspace::{Outcome, Workspace};

#[test]
fn a_login_at_home_is_no_project() {
    let home = Workspace::empty();
    home.write(".contexo/credentials.json", r#"{"token": "ctxp_x"}"#);
    home.write(".contexo/.sync/lock", "");
    home.fails(5, &["detach", "-y"]);
    assert!(home.has(".contexo/credentials.json"));
}

#[test]
fn init_adds_to_agents_settings_and_detach_leaves_them_as_they_were() {
    let project = Workspace::empty();
    let theirs = [
        (
            ".mcp.json",
            "{\n    \"z\": 1.50,\n    \"mcpServers\": {\n        \"other\": {\"command\": \"x\"}\n    }\n}\n",
        ),
        (".cursor/mcp.json", "{ 'not': JSON }"),
        (".gitignore", "target\r\n"),
    ];
    theirs.iter().for_each(|(name, text)| project.write(name, text));
    assert_has(&project.run(&["init"]).stderr, &["cannot read", ".cursor/mcp.json"]);
    project.ok(&["init"]);
    let servers: Value = serde_json::from_str(&project.read(".mcp.json")).unwrap();
    assert_eq!(
        servers["mcpServers"],
        json!({"other": {"command": "x"}, "contexo": {"command": "ctx", "args": ["mcp"]}})
    );
    assert_eq!(project.read(".gitignore"), "target\r\n.contexo/\r\n");
    assert_has(&project.read(".claude/settings.json"), &["ctx capture turn"]);
    project.fails(9, &["detach"]);
    project.ok(&["detach", "-y"]);
    assert!(!project.has(".contexo"));
    theirs.iter().for_each(|(name, text)| assert_eq!(project.read(name), *text));
}

#[test]
fn the_comments_in_agents_settings_outlast_init_and_detach() {
    let project = Workspace::empty();
    let theirs = [
        (
            ".mcp.json",
            "// ours\r\n{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {}, // first\r\n\t},\r\n}\r\n",
        ),
        (".cursor/mcp.json", "{\n  /* none yet */\n}\n"),
        (
            ".claude/settings.json",
            "{\n  // no prompts\n  \"big\": 123456789012345678901234567890\n}\n",
        ),
    ];
    theirs.iter().for_each(|(name, text)| project.write(name, text));
    project.ok(&["init"]);
    assert_has(&project.read(".mcp.json"), &["// ours", "// first", "\t\t\"contexo\": {\r\n"]);
    assert_has(&project.read(".cursor/mcp.json"), &["/* none yet */", "contexo"]);
    assert_has(&project.read(".claude/settings.json"), &["// no prompts", "ctx capture turn"]);
    project.ok(&["detach", "-y"]);
    theirs.iter().for_each(|(name, text)| assert_eq!(project.read(name), *text));
}

#[test]
fn a_comment_in_or_beside_what_detach_removes_is_kept() {
    let project = Workspace::empty();
    project.ok(&["init"]);
    project.write(".mcp.json", "{\n\"mcpServers\": {\"contexo\": {}} // keep me\n}\n");
    let hook = r#"{"hooks": [/* inner */ {"command": "ctx capture turn"}]}"#;
    let settings = format!("{{\"a\": 1, \"hooks\": {{\"Stop\": [\n// mine, off\n{hook}]}}}}");
    project.write(".claude/settings.json", &settings);
    project.ok(&["detach", "-y"]);
    assert_eq!(project.read(".mcp.json"), "{}\n// keep me\n");
    assert_eq!(project.read(".claude/settings.json"), "{\"a\": 1}\n// mine, off\n/* inner */\n");
}

#[test]
fn of_two_groups_with_one_name_the_one_that_agents_read_is_edited() {
    let project = Workspace::empty();
    let theirs = r#"{"mcpServers": {"a": {}}, "mcpServers": {}, "hooks": {}, "hooks": {"A": []}}"#;
    let read = |name| serde_json::from_str::<serde_json::Value>(&project.read(name)).unwrap();
    project.write(".mcp.json", theirs);
    project.write(".claude/settings.json", theirs);
    project.ok(&["init"]);
    assert_eq!(read(".mcp.json")["mcpServers"]["contexo"]["command"], "ctx");
    assert!(read(".claude/settings.json")["hooks"]["Stop"].is_array());
    project.ok(&["detach", "-y"]);
    assert_eq!(read(".mcp.json")["mcpServers"], serde_json::json!({}));
    assert_eq!(read(".claude/settings.json")["hooks"], serde_json::json!({"A": []}));
}

#[test]
fn codex_is_connected_only_when_named() {
    let project = Workspace::empty();
    let (config, text) = (project.home().join(".codex/config.toml"), "# mine\nmodel = 'x'\n");
    fs::create_dir(config.parent().unwrap()).unwrap();
    fs::write(&config, text).unwrap();
    project.ok(&["init", "--no-mcp", "--no-hooks", "--no-gitignore"]);
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 1);
    project.ok(&["mcp", "install", "--tool", "codex"]);
    assert_has(
        &fs::read_to_string(&config).unwrap(),
        &[text, "[mcp_servers.contexo]\ncommand = \"ctx\""],
    );
    assert_eq!(project.json(&["mcp", "status"])[2]["installed"], true);
    project.ok(&["mcp", "uninstall", "--tool", "codex"]);
    assert_eq!(fs::read_to_string(&config).unwrap(), text);
}

#[test]
fn detach_names_unpushed_edits_and_deletes_them_only_when_told_to() {
    let (_server, ann, _) = team();
    ann.edit("billing", "monthly", "yearly").write(".contexo/wiki/diagram.png", "picture");
    assert_has(&ann.fails(9, &["detach", "-y"]), &["unpushed  wiki/concepts/billing.md"]);
    ann.ok(&["detach", "--keep-knowledge"]);
    assert!(ann.has(&file("billing")));
    ann.ok(&["detach", "-y", "--discard-unpushed"]);
    assert!(!ann.has(&file("billing")) && ann.has(".contexo/wiki/diagram.png"));
}

#[test]
fn login_saves_only_a_token_that_works_and_keeps_unknown_keys() {
    let (server, project) = (Server::start(), Workspace::empty());
    project.write(".contexo/config.json", r#"{"version": 1, "dashboard": "x"}"#);
    let login = ["login", "--server", &server.url, "--repo", "acme", "--name", "Ann"];
    assert!(
        !project.fails(4, &[&login[..], &["--token", "wrong"]].concat()).contains("Authenticated")
    );
    assert!(!project.has(".contexo/credentials.json"));
    let typed = Outcome::of(&mut project.command(&login), format!("{SHARED_KEY}\n").as_bytes());
    assert_has(&typed.stdout, &["Authenticated", "a first push creates it"]);
    let mode = project
        .home()
        .join(".config/ctx-sync/logins.json")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    assert_has(&project.read(".contexo/config.json"), &["dashboard", "acme"]);
    assert_eq!(project.json(&["auth", "status"])["name"], "Ann");
}

#[test]
fn a_saved_token_goes_to_no_other_server_and_the_environment_serves_ci() {
    let (server, ann, _) = team();
    let other = Mock::start(|_| None);
    assert_eq!(Outcome::of(ann.command(&["pull"]).env("CONTEXO_SERVER", &other.url), b"").code, 4);
    ann.ok(&["remote", "set", &other.url]);
    assert_has(&ann.fails(4, &["pull"]), &["the saved token is for"]);
    assert!(other.requests().is_empty());

    let ci = Workspace::empty();
    ci.ok(&["init"]);
    let variables =
        [("CONTEXO_SERVER", &*server.url), ("CONTEXO_REPO", "acme"), ("CONTEXO_TOKEN", SHARED_KEY)];
    Outcome::of(ci.command(&["pull"]).envs(variables), b"");
    assert_eq!(ci.page("billing"), BILLING);
}

#[test]
fn in_another_repo_every_page_is_new() {
    let (server, ann, _) = team();
    server.repo("other").save("wiki/concepts/x.md", "x");
    ann.ok(&["remote", "set-repo", "other"]);
    assert_has(&ann.push(), &["[NEW]  wiki/concepts/billing.md"]);
}

#[test]
fn an_invite_makes_an_account_whose_role_an_owner_then_manages() {
    let (server, ann, bo) = (Server::start(), Workspace::empty(), Workspace::empty());
    ann.ok(&[
        "login",
        "--server",
        &server.url,
        "--repo",
        "acme",
        "--token",
        &server.add_user("ann").token,
    ]);
    ann.put("billing", BILLING).push();
    let minted = ann.json(&["invite", "mint", "--role", "reader", "--label", "for Bo"]);
    let join = ["join", minted["token"].as_str().unwrap(), "--server", &server.url];
    assert_has(&bo.fails(4, &join), &["--email"]);
    bo.fails(6, &[&join[..], &["--email", "ann@example.com"]].concat());
    assert_has(
        &bo.ok(&[&join[..], &["--email", "bo@example.com", "--name", "Bo"]].concat()),
        &["Joined acme as reader"],
    );
    bo.pull();
    bo.edit("billing", "monthly", "yearly").fails(4, &["push", "-y"]);
    ann.ok(&["members", "role", "bo@example.com", "member"]);
    bo.push();
    assert_has(&ann.ok(&["members"]), &["bo@example.com   member  Bo"]);
    eventually("the push is listed", || {
        ann.ok(&["activity"]).contains("push  bo@example.com  billing")
    });
    let came_by = ann.ok(&["invite", "list"]);
    assert_has(&ann.ok(&["members", "remove", "bo@example.com"]), &["ends 1 invite", &came_by]);
    bo.fails(8, &["pull"]);
    bo.fails(4, &["push", "-y"]);
    bo.fails(8, &join[..2]);
    let minted = ann.json(&["invite", "mint", "--label", "for Bo"]);
    assert_has(&bo.ok(&["join", minted["token"].as_str().unwrap()]), &["Joined"]);
    assert_eq!(bo.json(&["status"])["local"], json!([]));
    assert_has(&ann.ok(&["invite", "list"]), &["for Bo"]);
    ann.ok(&["invite", "revoke", minted["key"]["id"].as_str().unwrap()]);
    assert_eq!(ann.ok(&["invite", "list"]), "No invites\n");
}
