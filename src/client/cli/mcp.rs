use std::path::PathBuf;

use clap::builder::PossibleValue;

use super::Ui;
use super::options::one_of;
use crate::client::checkout::Project;
use crate::client::error::Result;
use crate::client::ops::agents::{Agent, Wiring};
use crate::model::render;

/// The other face, which is given the working folder.
pub type Serve = fn(PathBuf) -> Result<()>;

/// With no action, serves MCP on standard input and output.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add ctx to agents' settings: by default Claude Code's, and Cursor's where it is used
    Install(Tools),
    /// Take it out: by default from the project's settings
    Uninstall(Tools),
    /// Show which agents are connected
    Status,
}

#[derive(clap::Args)]
struct Tools {
    /// The agent
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Agent>(agents()))]
    tool: Vec<Agent>,
}

fn agents() -> [PossibleValue; 3] {
    [
        PossibleValue::new("claude").help(".mcp.json in the project"),
        PossibleValue::new("cursor").help(".cursor/mcp.json in the project"),
        PossibleValue::new("codex").help("~/.codex/config.toml, which serves every project"),
    ]
}

pub fn run(args: Args, ui: &Ui, serve: Serve) -> Result<()> {
    let Some(action) = args.action else { return serve(ui.start.clone()) };
    let root = Project::find(&ui.start).map_or_else(|| ui.start.clone(), |project| project.root);
    let (agents, wanted) = match action {
        Action::Install(Tools { tool }) => {
            (if tool.is_empty() { Agent::usual(&root) } else { tool }, Some(true))
        }
        Action::Uninstall(Tools { tool }) => {
            (if tool.is_empty() { Agent::LOCAL.into() } else { tool }, Some(false))
        }
        Action::Status => (Agent::ALL.into(), None),
    };
    let wirings =
        agents.into_iter().map(|agent| agent.wire(&root, wanted)).collect::<Result<Vec<_>>>()?;
    ui.report(&wirings, |wirings| render::lines(wirings.iter().map(line)))
}

/// For `init` and `detach`, which one unreadable file must not stop.
pub fn wire_or_warn(project: &Project, agents: &[Agent], wanted: bool, ui: &Ui) -> Result<()> {
    for agent in agents {
        match agent.wire(&project.root, Some(wanted)) {
            Ok(wiring) if wiring.changed => ui.line(line(&wiring))?,
            Ok(_) => {}
            Err(error) => ui.warn(error),
        }
    }
    Ok(())
}

fn line(wiring: &Wiring) -> String {
    let state = match (wiring.changed, wiring.installed) {
        (true, true) => "Added the MCP server to",
        (true, false) => "Removed the MCP server from",
        (false, true) => "The MCP server is in",
        (false, false) => "The MCP server is not in",
    };
    format!("{state} {}", wiring.file.display())
}
