//! The programs that agents run in, as a running `ctx` can tell them apart.

use std::fs::File;
use std::path::Path;

use crate::client::checkout::{is_set, variable};
use crate::model::run::Json;

pub struct Host {
    /// What commits call it.
    pub name: &'static str,
    /// Variables that it sets in its agent's shell to the conversation's id.
    session_variables: &'static [&'static str],
    /// Others that it sets there.
    shell_variables: &'static [&'static str],
    /// How it starts its name as an MCP client, if one process of it has one conversation at a
    /// time. Its hooks then tell `ctx mcp` which that is, and where it works.
    client_with_one_conversation: Option<&'static str>,
}

pub const COPILOT_CLI: Host = Host {
    name: "copilot-cli",
    session_variables: &["COPILOT_AGENT_SESSION_ID"],
    shell_variables: &["COPILOT_CLI"],
    client_with_one_conversation: Some("copilot"),
};

const HOSTS: [Host; 6] = [
    Host {
        name: "codex",
        session_variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
        shell_variables: &[],
        client_with_one_conversation: None,
    },
    Host {
        name: "claude-code",
        session_variables: &["CLAUDE_CODE_SESSION_ID"],
        shell_variables: &[],
        client_with_one_conversation: Some("claude-code"),
    },
    COPILOT_CLI,
    Host::with_shell("copilot", &["COPILOT_AGENT"]),
    Host::with_shell("cursor", &["CURSOR_AGENT"]),
    Host::with_shell("gemini-cli", &["GEMINI_CLI"]),
];

impl Host {
    const fn with_shell(name: &'static str, shell_variables: &'static [&'static str]) -> Self {
        Self { name, session_variables: &[], shell_variables, client_with_one_conversation: None }
    }

    /// The one whose agent's shell, or whose hook, has started this process.
    pub fn around() -> Option<&'static Self> {
        HOSTS.iter().find(|host| host.is_around())
    }

    /// The one that an MCP client is, if its hooks can speak for its conversation.
    pub fn with_one_conversation(client: &str) -> Option<&'static Self> {
        let is_it = |start: &str| client.starts_with(start);
        HOSTS.iter().find(|host| host.client_with_one_conversation.is_some_and(is_it))
    }

    pub fn is_around(&self) -> bool {
        self.session().is_some() || self.shell_variables.iter().any(|name| is_set(name))
    }

    /// The conversation in which it started this process.
    pub fn session(&self) -> Option<String> {
        self.session_variables.iter().find_map(|name| variable(name))
    }
}

/// What any other host calls its agent, by a variable that several have agreed on.
pub fn other_agent() -> Option<String> {
    variable("AI_AGENT").filter(|_| is_set("AI_AGENT"))
}

/// Whether a hook's host says that no person is there, as in `claude -p` or `codex exec`.
pub fn says_unattended(transcript: Option<&str>) -> bool {
    // Claude Code's older versions say only how they were started.
    let in_claude_code = match variable("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(attended) => attended == "0",
        None => variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|it| it.starts_with("sdk-")),
    };
    // Codex says so only in its transcript's first record. An object there stands for a subagent.
    let in_codex = || {
        let file = transcript.map(Path::new).filter(|path| path.is_file()).map(File::open);
        let first = file.and_then(|file| Json::first_in(file.ok()?)).unwrap_or_default();
        let source = first.get("payload").get("source");
        matches!(source.as_str(), Some("exec" | "mcp")) || !source.get("subagent").is_null()
    };
    in_claude_code || in_codex()
}
