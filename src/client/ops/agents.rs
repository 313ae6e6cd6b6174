//! The entry in each agent's settings that starts `ctx mcp`.

use std::env;
use std::path::{Path, PathBuf};

use jsonc_parser::json;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::client::error::{Error, Result};
use crate::client::{files, jsonc};

const NAME: &str = "contexo";
const JSON_GROUP: &str = "mcpServers";
const TOML_GROUP: &str = "mcp_servers";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Cursor,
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
        let edit = if self == Self::Codex { wire_toml } else { wire_json };
        let was_installed = edit(&file, wanted)?;
        let installed = wanted.unwrap_or(was_installed);
        Ok(Wiring { agent: self, file, installed, changed: installed != was_installed })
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

/// These two say whether the entry was there.
fn wire_json(file: &Path, wanted: Option<bool>) -> Result<bool> {
    let mut was_installed = false;
    jsonc::edit(file, |settings| {
        let servers = jsonc::get_or_add(settings, JSON_GROUP, json!({})).object_value();
        let servers = servers
            .ok_or_else(|| files::unreadable(file, format!("{JSON_GROUP} is not an object")))?;
        was_installed = servers.get(NAME).is_some();
        if was_installed {
            jsonc::named(&servers, NAME).into_iter().for_each(|entry| entry.remove());
            jsonc::remove_if_empty(settings, JSON_GROUP);
        } else {
            servers.append(NAME, json!({"command": "ctx", "args": ["mcp"]}));
        }
        Ok(wanted == Some(!was_installed))
    })?;
    Ok(was_installed)
}

fn wire_toml(file: &Path, wanted: Option<bool>) -> Result<bool> {
    let document = files::read_text(file)?.parse::<DocumentMut>();
    let mut document = document.map_err(|cause| files::unreadable(file, cause))?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(TOML_GROUP).or_insert(Item::Table(implicit)).as_table_like_mut();
    let servers =
        servers.ok_or_else(|| files::unreadable(file, format!("{TOML_GROUP} is not a table")))?;
    let was_installed = servers.remove(NAME).is_some();
    if !was_installed {
        let entry = [("command", value("ctx")), ("args", value(Array::from_iter(["mcp"])))];
        servers.insert(NAME, Item::Table(Table::from_iter(entry)));
    }
    if wanted == Some(!was_installed) {
        files::write(file, document.to_string().as_bytes())?;
    }
    Ok(was_installed)
}
