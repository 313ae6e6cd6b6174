//! The entry in each agent's settings that starts `ctx mcp`.

use std::env;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstObject;
use jsonc_parser::json;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::client::error::{Error, Result};
use crate::client::{files, jsonc};
use crate::model::render::REMOTE_NAME;

pub const NAME: &str = "contexo";
const TOML_GROUP: &str = "mcp_servers";
/// Codex keeps from a server every variable that its entry does not list.
const VARIABLES: [&str; 19] = [
    "CONTEXO_SERVER",
    "CONTEXO_REPO",
    "CONTEXO_TOKEN",
    "CONTEXO_AGENT",
    "CONTEXO_RUN",
    "CONTEXO_CLIENT",
    "CONTEXO_MAX_TOKENS",
    "CONTEXO_DRIFT_DISABLE",
    "CONTEXO_MAIN_BRANCH",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
/// An editor may start the server outside the project, and puts the project's folder for this.
pub const EDITORS_FOLDER: &str = "${workspaceFolder}";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    Claude,
    Cursor,
    Codex,
    Vscode,
    Gemini,
    /// Codex, in this project alone.
    CodexProject,
}

#[derive(Serialize)]
pub struct Wiring {
    pub agent: Agent,
    pub file: PathBuf,
    pub installed: bool,
    pub changed: bool,
    /// Whether a look has found an entry that installing would add to.
    #[serde(skip)]
    pub is_outdated: bool,
}

impl Agent {
    pub const ALL: [Self; 6] =
        [Self::Claude, Self::Cursor, Self::Codex, Self::Vscode, Self::Gemini, Self::CodexProject];
    /// Those whose settings are in the project.
    pub const LOCAL: [Self; 5] =
        [Self::Claude, Self::Cursor, Self::Vscode, Self::Gemini, Self::CodexProject];

    /// The agents to wire up when none is named. Nothing outside the project is touched unasked.
    pub fn usual(root: &Path) -> Vec<Self> {
        let homes = Vec::from_iter(env::home_dir().into_iter().chain([root.to_owned()]));
        let is_used = |folder: &str| homes.iter().any(|home| home.join(folder).is_dir());
        let is_usual = |agent: &Self| match agent {
            Self::Cursor => is_used(".cursor"),
            Self::Gemini => is_used(".gemini"),
            Self::Codex | Self::CodexProject => is_used(".codex"),
            Self::Vscode => root.join(".vscode").is_dir(),
            Self::Claude => true,
        };
        Self::LOCAL.into_iter().filter(is_usual).collect()
    }

    /// Makes the entry present or absent, or given `None`, only looks.
    pub fn wire(self, root: &Path, wanted: Option<bool>) -> Result<Wiring> {
        let file = self.file(root)?;
        let (was_installed, differs) = match self {
            Self::Codex | Self::CodexProject => {
                if wanted == Some(true) {
                    refuse_remote_namesake(root)?;
                }
                wire_toml(&file, wanted)?
            }
            _ => self.wire_json(&file, wanted)?,
        };
        let installed = wanted.unwrap_or(was_installed);
        let changed = differs && wanted.is_some();
        let is_outdated = differs && wanted.is_none() && installed;
        Ok(Wiring { agent: self, file, installed, changed, is_outdated })
    }

    /// The file that has its entry, from the project's folder. Codex also has one at home.
    pub fn entry_file(self) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Codex | Self::CodexProject => ".codex/config.toml",
        }
    }

    /// Where that file lists the MCP servers.
    pub fn entry_group(self) -> &'static str {
        match self {
            Self::Codex | Self::CodexProject => TOML_GROUP,
            Self::Vscode => "servers",
            _ => "mcpServers",
        }
    }

    pub fn file(self, root: &Path) -> Result<PathBuf> {
        if self != Self::Codex {
            return files::in_project(root, self.entry_file());
        }
        let home = env::var_os("CODEX_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".codex")));
        let missing = || Error::config("there is no home folder to find Codex in");
        Ok(home.ok_or_else(missing)?.join("config.toml"))
    }

    /// This and [`wire_toml`] say whether the entry was there, and whether they changed the file.
    /// If they only look, the second says whether installing would.
    fn wire_json(self, file: &Path, wanted: Option<bool>) -> Result<(bool, bool)> {
        let in_editor = || json!(["mcp", "--root", EDITORS_FOLDER]);
        let entry = match self {
            Self::Vscode => json!({"type": "stdio", "command": "ctx", "args": (in_editor())}),
            Self::Cursor => json!({"command": "ctx", "args": (in_editor())}),
            _ => json!({"command": "ctx", "args": ["mcp"]}),
        };
        let (group, mut was_installed, mut has_added) = (self.entry_group(), false, false);
        let changed = jsonc::edit(file, |settings| {
            let servers = jsonc::get_or_add(settings, group, json!({})).object_value();
            let servers = servers
                .ok_or_else(|| files::unreadable(file, format!("{group} is not an object")))?;
            was_installed = servers.get(NAME).is_some();
            if wanted == Some(false) {
                jsonc::named(&servers, NAME).into_iter().for_each(|entry| entry.remove());
                jsonc::remove_if_empty(settings, group);
                return Ok(was_installed);
            }
            let entry = jsonc::get_or_add(&servers, NAME, entry).object_value();
            has_added = entry.filter(|_| self == Self::Gemini).is_some_and(pass_on_tokens);
            Ok(wanted.is_some() && (has_added || !was_installed))
        })?;
        Ok((was_installed, changed || has_added))
    }
}

/// Gemini CLI keeps from a server each variable with `TOKEN` in its name, unless its entry sets that.
/// Returns whether the entry lacked any.
fn pass_on_tokens(entry: CstObject) -> bool {
    let set = entry
        .get("command")
        .and_then(|_| jsonc::get_or_add(&entry, "env", json!({})).object_value());
    let Some(set) = set else { return false };
    let lacking = VARIABLES.into_iter().filter(|it| it.contains("TOKEN") && set.get(it).is_none());
    let lacking = Vec::from_iter(lacking);
    for name in &lacking {
        set.append(name, json!(format!("${name}")));
    }
    !lacking.is_empty()
}

/// Codex joins the user's entry with the project's, and does not start if one has a `url` and the
/// other a `command`.
pub fn refuse_remote_namesake(root: &Path) -> Result<()> {
    for file in [Agent::Codex, Agent::CodexProject].iter().filter_map(|it| it.file(root).ok()) {
        let document = files::read_text(&file).ok().and_then(|it| it.parse::<DocumentMut>().ok());
        if document
            .is_some_and(|it| it.get(TOML_GROUP).and_then(|it| it.get(NAME)?.get("url")).is_some())
        {
            return Err(Error::config(format!(
                "{} has a remote server called {NAME}, and Codex does not start if a local one \
                 has that name too; call that one {REMOTE_NAME}, and run 'ctx mcp install'",
                file.display()
            )));
        }
    }
    Ok(())
}

fn wire_toml(file: &Path, wanted: Option<bool>) -> Result<(bool, bool)> {
    let document = files::read_text(file)?.parse::<DocumentMut>();
    let mut document = document.map_err(|cause| files::unreadable(file, cause))?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(TOML_GROUP).or_insert(Item::Table(implicit)).as_table_like_mut();
    let servers =
        servers.ok_or_else(|| files::unreadable(file, format!("{TOML_GROUP} is not a table")))?;

    let was_installed = servers.contains_key(NAME);
    let changed = match wanted {
        Some(false) => servers.remove(NAME).is_some(),
        Some(true) | None => {
            let new = [("command", value("ctx")), ("args", value(Array::from_iter(["mcp"])))];
            let entry = servers
                .entry(NAME)
                .or_insert(Item::Table(Table::from_iter(new)))
                .as_table_like_mut();
            let local = entry.filter(|it| it.contains_key("command"));
            let listed = local
                .and_then(|it| it.entry("env_vars").or_insert(value(Array::new())).as_array_mut());
            listed.is_some_and(|listed| {
                let lacking = VARIABLES
                    .into_iter()
                    .filter(|&name| listed.iter().all(|it| it.as_str() != Some(name)));
                let lacking = Vec::from_iter(lacking);
                listed.extend(lacking.iter().copied());
                !lacking.is_empty()
            })
        }
    };
    let (text, saves) = (document.to_string(), changed && wanted.is_some());
    if saves && text.is_empty() && !file.is_symlink() {
        files::remove(file)?;
    } else if saves {
        files::write(file, text.as_bytes())?;
    }
    Ok((was_installed, changed))
}
