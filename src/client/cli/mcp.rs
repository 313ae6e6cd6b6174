use std::num::ParseIntError;
use std::path::PathBuf;

use clap::builder::PossibleValue;

use super::Ui;
use super::options::one_of;
use crate::client::checkout::{Project, server_url};
use crate::client::error::Result;
use crate::client::ops::setup::agents::{Agent, Wiring};
use crate::model::RepoId;
use crate::model::render;
use crate::tools::Choice;

/// The other face, which is given the working folder and the two options.
pub type Serve = fn(PathBuf, Choice, Option<usize>) -> Result<()>;

/// With no action, serves MCP on standard input and output.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Offer every tool, the seven that most work needs, or only those that read
    #[arg(long, default_value = "all", value_parser = one_of::<Choice>(["all", "core", "read"]))]
    tools: Choice,
    /// Keep each reply to this many tokens; 0 is no limit. By default 8000 for known agents' hosts
    #[arg(long, value_name = "N", env = "CONTEXO_MAX_TOKENS", value_parser = tokens)]
    max_tokens: Option<Tokens>,
}

/// `None` for a variable that is set to nothing, as hosts pass on one that is not set.
type Tokens = Option<usize>;

fn tokens(text: &str) -> Result<Tokens, ParseIntError> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose()
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add ctx to agents' settings: by default Claude Code's, and those of the others that are in use
    Install(Tools),
    /// Take it out: by default from the project's settings
    Uninstall(Tools),
    /// Show which agents are connected
    Status,
    /// Print what to paste into any agent, with a checkout or without one
    Guide,
}

#[derive(clap::Args)]
struct Tools {
    /// The agent
    #[arg(long, value_delimiter = ',', value_parser = agents())]
    tool: Vec<String>,
    /// Has no effect: nothing is asked
    #[arg(short, long)]
    yes: bool,
}

impl Tools {
    fn or(self, usual: Vec<Agent>) -> Vec<Agent> {
        if self.tool.is_empty() {
            return usual;
        }
        let names = |name: &str| self.tool.iter().any(|tool| tool == name);
        // Codex's entry at home serves this project too.
        let is_named = |agent: &Agent| match agent {
            Agent::CodexProject => names("codex-project"),
            _ => names("all") || names(agent.name()),
        };
        Agent::ALL.into_iter().filter(is_named).collect()
    }
}

fn agents() -> [PossibleValue; 7] {
    [
        PossibleValue::new("claude").help(".mcp.json in the project"),
        PossibleValue::new("cursor").help(".cursor/mcp.json in the project"),
        PossibleValue::new("vscode").help(".vscode/mcp.json in the project"),
        PossibleValue::new("gemini").help(".gemini/settings.json in the project"),
        PossibleValue::new("codex").help("~/.codex/config.toml, which serves every project"),
        PossibleValue::new("all").help("all of those"),
        PossibleValue::new("codex-project").help(".codex/config.toml in the project"),
    ]
}

pub fn run(args: Args, ui: &Ui, serve: Serve) -> Result<()> {
    let Some(action) = args.action else {
        return serve(ui.start.clone(), args.tools, args.max_tokens.flatten());
    };
    let root = Project::near(&ui.start).root;
    let (agents, wanted) = match action {
        Action::Install(tools) => (tools.or(Agent::usual(&root)), Some(true)),
        Action::Uninstall(tools) => (tools.or(Agent::LOCAL.into()), Some(false)),
        Action::Status => (Agent::ALL.into(), None),
        Action::Guide => return ui.print(guide(ui)),
    };
    let wirings =
        agents.into_iter().map(|agent| agent.wire(&root, wanted)).collect::<Result<Vec<_>>>()?;
    ui.report(&wirings, |wirings| render::lines(wirings.iter().map(line)))
}

fn guide(ui: &Ui) -> String {
    let settings = Project::near(&ui.start).settings().unwrap_or_default();
    let server = settings
        .server_url()
        .and_then(|url| server_url(&url).ok())
        .unwrap_or("https://SERVER".into());
    let repo =
        settings.repo_id().filter(|id| id.parse::<RepoId>().is_ok()).unwrap_or("REPO".into());
    let commands =
        render::remote_agents(&server, &repo).map(|(host, line)| format!("  # {host}\n  {line}\n"));
    format!(
        "With a checkout, run 'ctx mcp install', or add this to the agent's settings:\n\n  \
         {{\"mcpServers\": {{\"contexo\": {{\"command\": \"ctx\", \"args\": [\"mcp\"]}}}}}}\n\n\
         Without one, export a token as CONTEXO_TOKEN and run:\n\n{}\n\
         Any other agent takes {}, with the header 'Authorization: Bearer TOKEN'.\n",
        commands.concat(),
        render::mcp_url(&server, &repo)
    )
}

/// For `init` and `detach`, which one unreadable file must not stop.
pub fn wire_or_warn(project: &Project, agents: &[Agent], wanted: bool, ui: &Ui) -> Result<()> {
    for agent in agents {
        match agent.wire(&project.root, Some(wanted)) {
            Ok(wiring) if wiring.changed => ui.note(line(&wiring))?,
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
