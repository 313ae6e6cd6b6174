use std::fs;

use serde_json::{Value, json};

use super::lead;
use crate::pages::assert_has;
use crate::support::{Server, eventually};
use crate::workspace::{Outcome, Workspace};

fn instructions(workspace: &Workspace) -> String {
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    Outcome::of(&mut workspace.command(&["mcp"]), format!("{request}\n").as_bytes()).stdout
}

#[test]
fn an_agent_is_told_why_it_has_no_pages() {
    assert_has(&instructions(&Workspace::empty()), &["no tools", "ctx init"]);
    let clone = lead(&Server::start()).fresh_clone();
    assert_has(&instructions(&clone), &["not signed in", "ctx join"]);
    assert!(!clone.has(".contexo"));
}

#[test]
fn every_host_gets_its_own_shape_of_entry_and_loses_it_again() {
    let ann = Workspace::empty();
    let codex = ann.home().join(".codex/config.toml");
    fs::create_dir(codex.parent().unwrap()).unwrap();
    fs::write(&codex, "[mcp_servers.contexo]\ncommand = \"/opt/ctx\"\n").unwrap();
    ann.ok(&["mcp", "install", "--tool", "all", "--yes"]);
    ann.ok(&["hooks", "install", "--tool", "gemini"]);

    let read = |name| serde_json::from_str::<Value>(&ann.read(name)).unwrap();
    let arguments = ["mcp", "--root", "${workspaceFolder}"];
    assert_eq!(
        read(".vscode/mcp.json")["servers"]["contexo"],
        json!({"type": "stdio", "command": "ctx", "args": arguments})
    );
    assert_eq!(read(".cursor/mcp.json")["mcpServers"]["contexo"]["args"], json!(arguments));
    let gemini = read(".gemini/settings.json");
    assert_eq!(gemini["mcpServers"]["contexo"]["args"], json!(["mcp"]));
    assert_eq!(gemini["hooks"]["BeforeAgent"][0]["hooks"][0]["command"], "ctx brief");
    assert_has(&fs::read_to_string(&codex).unwrap(), &["/opt/ctx", "env_vars", "CONTEXO_TOKEN"]);

    ann.ok(&["hooks", "uninstall"]);
    ann.ok(&["mcp", "uninstall", "--tool", "all"]);
    assert!(!ann.has(".vscode/mcp.json") && !ann.has(".gemini/settings.json") && !codex.exists());
}

#[test]
fn contexos_habits_work_or_say_that_they_do_not() {
    let server = Server::start();
    let ann = lead(&server);
    assert_eq!(ann.ok(&["version", "--short"]).trim(), env!("CARGO_PKG_VERSION"));
    for command in
        ["migrate --from x", "generate", "update --check", "repair", "push --fallback-server"]
    {
        assert_has(&ann.fails(10, &Vec::from_iter(command.split(' '))), &["Contexo's", "hint"]);
    }
    Outcome::of(ann.command(&["pull", "--full"]).env("CONTEXO_CLIENT", "editor/1\r\n"), b"");
    eventually("the pull is listed", || ann.ok(&["activity", "--json"]).contains("\"editor/1\""));
}
