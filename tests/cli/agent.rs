//! An agent's end of `ctx mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::workspace::Workspace;

pub struct Agent {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Agent {
    pub fn start(workspace: &Workspace) -> Self {
        Self::start_with(workspace, &[])
    }

    pub fn start_with(workspace: &Workspace, environment: &[(&str, &str)]) -> Self {
        let mut command = workspace.command(&["mcp"]);
        let piped =
            command.envs(environment.iter().copied()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = piped.spawn().unwrap();
        let mut agent = Self { replies: BufReader::new(process.stdout.take().unwrap()), process };
        let client = json!({"name": "test", "version": "1"});
        agent.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        agent.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        agent
    }

    fn send(&mut self, message: Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(
            json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params}),
        );
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The reply's text, and whether it is an error.
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> (String, bool) {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text =
            reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"));
        (text.to_owned(), reply["result"]["isError"] == true)
    }

    #[track_caller]
    fn outcome(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let (text, failed) = self.attempt(tool, arguments);
        assert_eq!(failed, is_error, "{text}");
        text
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.outcome(tool, arguments, false)
    }

    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> String {
        self.outcome(tool, arguments, true)
    }

    #[track_caller]
    pub fn read(&mut self, uri: &str) -> String {
        let reply = self.request("resources/read", json!({"uri": uri}));
        reply["result"]["contents"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}"))
            .to_owned()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        // Waiting closes its input, at which it exits.
        self.process.wait().ok();
    }
}
