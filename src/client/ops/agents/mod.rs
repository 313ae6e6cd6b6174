//! The entry in each agent's settings that starts `ctx mcp`.

mod json;

use std::{
    env,
    fmt::Display,
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::json;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::client::{
    error::{Error, Result},
    files,
};

const NAME: &str = "contexo";
const JSON_GROUP: &str = "mcpServers";
const TOML_GROUP: &str = "mcp_servers";

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    /// .mcp.json in the project
    Claude,
    /// .cursor/mcp.json in the project
    Cursor,
    /// ~/.codex/config.toml, which serves every project
    Codex,
}

#[derive(Serialize)]
pub struct Wiring {
    pub agent: Agent,
    pub file: PathBuf,
    pub installed: bool,
    pub changed: bool,
}

impl Agent {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Cursor, Self::Codex];
    /// Those whose settings are in the project.
    pub const LOCAL: [Self; 2] = [Self::Claude, Self::Cursor];

    /// The agents to wire up when none is named. Nothing outside the project is touched unasked.
    pub fn usual(root: &Path) -> Vec<Self> {
        let homes = env::home_dir().into_iter().chain([root.to_owned()]);
        let uses_cursor = homes.into_iter().any(|home| home.join(".cursor").is_dir());
        Self::LOCAL.into_iter().filter(|agent| *agent == Self::Claude || uses_cursor).collect()
    }

    /// Makes the entry present or absent, or given `None`, only looks.
    pub fn wire(self, root: &Path, wanted: Option<bool>) -> Result<Wiring> {
        let file = self.file(root)?;
        let unreadable = |cause: &dyn Display| {
            Error::config(format!(
                "{} was left alone, since it cannot be read: {cause}",
                file.display()
            ))
            .hint("correct it, then run 'ctx mcp install' or 'ctx mcp uninstall'")
        };
        let text = String::from_utf8(files::read(&file)?.unwrap_or_default())
            .map_err(|cause| unreadable(&cause))?;
        let (was_installed, toggled) = match self {
            Self::Codex => toggle_toml(&text).map_err(|cause| unreadable(&cause))?,
            Self::Claude | Self::Cursor => {
                toggle_json(&text).map_err(|cause| unreadable(&cause))?
            }
        };
        let installed = wanted.unwrap_or(was_installed);
        let changed = installed != was_installed;
        if changed && toggled.trim() == "{}" && !file.is_symlink() {
            files::remove(&file)?;
        } else if changed {
            files::write(&file, toggled.as_bytes())?;
        }
        Ok(Wiring { agent: self, file, installed, changed })
    }

    fn file(self, root: &Path) -> Result<PathBuf> {
        Ok(match self {
            Self::Claude => root.join(".mcp.json"),
            Self::Cursor => root.join(".cursor/mcp.json"),
            Self::Codex => {
                let home = env::var_os("CODEX_HOME")
                    .map(PathBuf::from)
                    .or_else(|| Some(env::home_dir()?.join(".codex")));
                home.ok_or_else(|| Error::config("there is no home folder to find Codex in"))?
                    .join("config.toml")
            }
        })
    }
}

/// Whether the entry is there, and the text with that reversed.
fn toggle_json(text: &str) -> serde_json::Result<(bool, String)> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    Ok(if json::contains(text, JSON_GROUP, NAME)? {
        (true, json::remove(text, JSON_GROUP, NAME)?)
    } else {
        (false, json::insert(text, JSON_GROUP, NAME, &json!({"command": "ctx", "args": ["mcp"]}))?)
    })
}

fn toggle_toml(text: &str) -> Result<(bool, String), String> {
    let mut document = text.parse::<DocumentMut>().map_err(|cause| cause.to_string())?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let group = document.entry(TOML_GROUP).or_insert(Item::Table(implicit));
    let servers = group.as_table_like_mut().ok_or(format!("{TOML_GROUP} is not a table"))?;
    let was_installed = servers.remove(NAME).is_some();
    if !was_installed {
        let entry = [("command", value("ctx")), ("args", value(Array::from_iter(["mcp"])))];
        servers.insert(NAME, Item::Table(Table::from_iter(entry)));
    }
    Ok((was_installed, document.to_string()))
}
