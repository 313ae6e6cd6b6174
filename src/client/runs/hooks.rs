//! The hook that each agent runs after a turn, in that agent's own settings file.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::client::{
    error::{Error, Result},
    files,
};

const COMMAND: &str = "ctx capture turn";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
}

type Settings = Map<String, Value>;

impl Agent {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Cursor];

    /// Claude Code, and each other agent that has a folder in the project.
    pub fn used_in(root: &Path) -> Vec<Self> {
        let has_folder = |agent: &Self| agent.path(root).parent().is_some_and(Path::is_dir);
        Self::ALL.into_iter().filter(|agent| *agent == Self::Claude || has_folder(agent)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
        }
    }

    pub fn file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Cursor => ".cursor/hooks.json",
        }
    }

    pub fn is_installed(self, root: &Path) -> Result<bool> {
        Ok(has_ours(&files::read_json(&self.path(root))?))
    }

    /// Returns whether the file had to change.
    pub fn install(self, root: &Path) -> Result<bool> {
        let path = self.path(root);
        let mut settings: Settings = files::read_json(&path)?;
        if has_ours(&settings) {
            return Ok(false);
        }
        let for_agent = format!("{COMMAND} --agent {}", self.name());
        let group = |command: &str| json!({"hooks": [{"type": "command", "command": command}]});
        let (event, entry) = match self {
            Self::Claude => ("Stop", group(COMMAND)),
            Self::Codex => ("Stop", group(&for_agent)),
            Self::Cursor => {
                settings.entry("version").or_insert(json!(1));
                ("stop", json!({"command": for_agent}))
            }
        };
        let events = settings.entry("hooks").or_insert(json!({})).as_object_mut();
        let entries =
            events.and_then(|events| events.entry(event).or_insert(json!([])).as_array_mut());
        let unexpected = || {
            Error::config(format!("in {}, hooks.{event} is not a list", path.display()))
                .hint("correct the file; nothing in it was changed")
        };
        entries.ok_or_else(unexpected)?.push(entry);
        files::write_json(&path, &settings).map(|()| true)
    }

    /// Removes our hook from every event, and whatever held nothing else. Returns whether there
    /// was one.
    pub fn uninstall(self, root: &Path) -> Result<bool> {
        let path = self.path(root);
        let mut settings: Settings = files::read_json(&path)?;
        if !has_ours(&settings) {
            return Ok(false);
        }
        if let Some(Value::Object(events)) = settings.get_mut("hooks") {
            events.retain(|_, entries| !remove_ours(entries));
            if events.is_empty() {
                settings.shift_remove("hooks");
            }
        }
        if settings.keys().all(|key| self == Self::Cursor && key == "version") && !path.is_symlink()
        {
            files::remove(&path)?;
            // This fails, as it should, if the folder holds anything else.
            path.parent().map(std::fs::remove_dir);
        } else {
            files::write_json(&path, &settings)?;
        }
        Ok(true)
    }

    fn path(self, root: &Path) -> PathBuf {
        root.join(self.file())
    }
}

/// By its command, which may name the program by a path: Contexo's hooks count too.
fn is_ours(handler: &Value) -> bool {
    let words = handler["command"].as_str().and_then(|command| command.split_once(COMMAND));
    words.is_some_and(|(folder, arguments)| {
        (folder.is_empty() || folder.ends_with('/') && !folder.contains(' '))
            && (arguments.is_empty() || arguments.starts_with(' '))
            && !arguments.contains([';', '&', '|'])
    })
}

fn has_ours(settings: &Settings) -> bool {
    fn among(entries: &Value) -> bool {
        entries
            .as_array()
            .into_iter()
            .flatten()
            .any(|entry| is_ours(entry) || among(&entry["hooks"]))
    }
    settings
        .get("hooks")
        .and_then(Value::as_object)
        .is_some_and(|events| events.values().any(among))
}

/// Returns whether that emptied the list.
fn remove_ours(entries: &mut Value) -> bool {
    let Some(entries) = entries.as_array_mut().filter(|entries| !entries.is_empty()) else {
        return false;
    };
    entries.retain_mut(|entry| !is_ours(entry) && !entry.get_mut("hooks").is_some_and(remove_ours));
    entries.is_empty()
}
