//! What this process tells the server of the agent that it works for.

use std::sync::LazyLock;

use crate::client::checkout::variable;
use crate::client::error::{Error, Result};
use crate::tools::Declared;

/// The hosts that name their conversation to the programs that they start.
const HOSTS: [(&str, &str); 2] =
    [("codex", "CODEX_THREAD_ID"), ("claude-code", "CLAUDE_CODE_SESSION_ID")];

/// For an agent that names no conversation, one `ctx mcp` process is one run.
static OWN_RUN: LazyLock<Option<String>> =
    LazyLock::new(|| getrandom::u64().ok().map(|id| format!("run-{:012x}", id >> 16)));

/// A command is a person's, unless an agent's shell runs it.
pub fn of_shell() -> Declared {
    let host = HOSTS.into_iter().find_map(|(name, session)| Some((name, variable(session)?)));
    let host = host.map(|(name, run)| Declared { agent: Some(name.into()), run: Some(run) });
    given().or(host.unwrap_or_default())
}

/// `what` is as in "only a person may …".
pub fn require_person(what: &str) -> Result<()> {
    match of_shell().agent {
        None => Ok(()),
        Some(agent) => Err(Error::refused(format!(
            "only a person may {what}, and {agent} is running this command"
        ))
        .hint("ask your user to run it in a terminal of their own")),
    }
}

/// `client` is what an MCP request says.
pub fn of_tool_call(client: Declared) -> Declared {
    let host = HOSTS.into_iter().find(|(name, _)| client.agent.as_deref() == Some(name));
    let run = host.and_then(|(_, session)| variable(session)).or_else(|| OWN_RUN.clone());
    given().or(client).or(Declared { agent: None, run }).or_nameless()
}

fn given() -> Declared {
    Declared { agent: variable("CONTEXO_AGENT"), run: variable("CONTEXO_RUN") }
}
