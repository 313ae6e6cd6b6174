//! The switches in a host's own settings that turn our hooks or our server off.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::client::checkout::means_yes;
use crate::client::error::Result;
use crate::client::ops::read::brief::OFF_SWITCH;
use crate::client::ops::setup::agents::{Agent, NAME};
use crate::client::{files, jsonc};

/// A setting that turns something off, and the file that has it.
pub struct Switch {
    pub name: String,
    pub file: PathBuf,
}

/// A setting's path with dots, and whether a value of it means "off".
type Rule = (String, fn(&Value) -> bool);

/// What a settings file says, be it JSON or TOML.
pub fn read(file: &Path) -> Result<Value> {
    if file.extension().is_none_or(|it| it != "toml") {
        return jsonc::read(file);
    }
    toml::from_str(&files::read_text(file)?).map_err(|cause| files::unreadable(file, cause))
}

pub fn against_hooks(agent: Agent, root: &Path) -> Option<Switch> {
    let rules: Vec<Rule> = match agent {
        Agent::Claude | Agent::Vscode => vec![
            ("disableAllHooks".into(), |it| it == true),
            (format!("env.{OFF_SWITCH}"), |it| match it {
                Value::String(text) => means_yes(text),
                other => means_yes(&other.to_string()),
            }),
        ],
        Agent::Codex | Agent::CodexProject => vec![("features.hooks".into(), |it| it == false)],
        Agent::Gemini => vec![("hooksConfig.enabled".into(), |it| it == false)],
        Agent::Cursor => Vec::new(),
    };
    find(&layers(agent, root), rules)
}

pub fn against_entry(agent: Agent, root: &Path) -> Option<Switch> {
    let lists_ours = |it: &Value| it.as_array().is_some_and(|names| names.contains(&NAME.into()));
    let rule: Rule = match agent {
        Agent::Claude => ("disabledMcpjsonServers".into(), lists_ours),
        Agent::Gemini => ("mcp.excluded".into(), lists_ours),
        Agent::Codex | Agent::CodexProject => {
            (format!("{}.{NAME}.enabled", agent.entry_group()), |it| it == false)
        }
        Agent::Cursor | Agent::Vscode => return None,
    };
    find(&layers(agent, root), vec![rule])
}

/// The files that a host reads, of which the first to have a setting decides.
fn layers(agent: Agent, root: &Path) -> Vec<PathBuf> {
    let in_project = |name| files::in_project(root, name).ok();
    let at_home = |name| Some(env::home_dir()?.join(name));
    let files = match agent {
        Agent::Codex | Agent::CodexProject => {
            vec![in_project(agent.entry_file()), Agent::Codex.file(root).ok()]
        }
        Agent::Claude | Agent::Vscode => {
            let moved =
                env::var_os("CLAUDE_CONFIG_DIR").map(|it| Path::new(&it).join("settings.json"));
            let own = moved.or_else(|| at_home(agent.hook_file()));
            vec![in_project(".claude/settings.local.json"), in_project(agent.hook_file()), own]
        }
        Agent::Gemini | Agent::Cursor => {
            vec![in_project(agent.hook_file()), at_home(agent.hook_file())]
        }
    };
    files.into_iter().flatten().collect()
}

fn find(files: &[PathBuf], rules: Vec<Rule>) -> Option<Switch> {
    let layers = Vec::from_iter(files.iter().filter_map(|file| Some((file, read(file).ok()?))));
    rules.into_iter().find_map(|(name, is_off)| {
        let pointer = format!("/{}", name.replace('.', "/"));
        let values = layers.iter().filter_map(|(file, it)| Some((file, it.pointer(&pointer)?)));
        // Lists are joined, so one that does not name us decides nothing.
        let (file, value) = values.into_iter().find(|(_, it)| !it.is_array() || is_off(it))?;
        is_off(value).then(|| Switch { name, file: file.to_path_buf() })
    })
}
