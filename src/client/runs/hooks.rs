//! The hook that each agent runs after a turn, in that agent's own settings file.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstObject, CstObjectProp};
use jsonc_parser::json;

use crate::client::error::Result;
use crate::client::ops::agents::Agent;
use crate::client::{files, jsonc};

const COMMAND: &str = "ctx capture turn";

impl Agent {
    pub const HOOKED: [Self; 3] = [Self::Claude, Self::Codex, Self::Cursor];

    /// Claude Code, and each other agent that has a folder in the project.
    pub fn used_in(root: &Path) -> Vec<Self> {
        let has_folder = |agent: &Self| agent.path(root).parent().is_some_and(Path::is_dir);
        Self::HOOKED
            .into_iter()
            .filter(|agent| *agent == Self::Claude || has_folder(agent))
            .collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
        }
    }

    pub fn hook_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Cursor => ".cursor/hooks.json",
        }
    }

    pub fn is_installed(self, root: &Path) -> Result<bool> {
        let mut found = false;
        jsonc::edit(&self.path(root), |settings| {
            found = has_ours(settings);
            Ok(false)
        })?;
        Ok(found)
    }

    /// Returns whether the file had to change.
    pub fn install(self, root: &Path) -> Result<bool> {
        let for_agent = format!("{COMMAND} --agent {}", self.name());
        let group = |command: &str| json!({"hooks": [{"type": "command", "command": command}]});
        let (event, entry) = match self {
            Self::Claude => ("Stop", group(COMMAND)),
            Self::Codex => ("Stop", group(&for_agent)),
            Self::Cursor => ("stop", json!({"command": for_agent})),
        };
        let path = self.path(root);
        jsonc::edit(&path, |settings| {
            if has_ours(settings) {
                return Ok(false);
            }
            if self == Self::Cursor && settings.get("version").is_none() {
                settings.append("version", json!(1));
            }
            let events = jsonc::get_or_add(settings, "hooks", json!({})).object_value();
            let unexpected = || files::unreadable(&path, format!("hooks.{event} is not a list"));
            events
                .and_then(|it| jsonc::get_or_add(&it, event, json!([])).array_value())
                .ok_or_else(unexpected)?
                .append(entry);
            Ok(true)
        })
    }

    /// Removes our hook from every event, and whatever held nothing else. Returns whether there
    /// was one.
    pub fn uninstall(self, root: &Path) -> Result<bool> {
        let path = self.path(root);
        let removed = jsonc::edit(&path, |settings| {
            let had_ours = has_ours(settings);
            for event in events(settings) {
                if event.array_value().is_some_and(remove_ours) {
                    event.remove();
                }
            }
            jsonc::remove_if_empty(settings, "hooks");
            if let (Self::Cursor, Some(version), 1) =
                (self, settings.get("version"), settings.properties().len())
                && !path.is_symlink()
            {
                version.remove();
            }
            Ok(had_ours)
        })?;
        if removed {
            // This fails, as it should, if the folder holds anything else.
            path.parent().map(std::fs::remove_dir);
        }
        Ok(removed)
    }

    fn path(self, root: &Path) -> PathBuf {
        root.join(self.hook_file())
    }
}

/// By its command, which may name the program by a path: Contexo's hooks count too.
fn is_ours(handler: &CstObject) -> bool {
    let command =
        handler.get("command").and_then(|it| it.value()?.as_string_lit()?.decoded_value().ok());
    let words = command.as_ref().and_then(|command| command.split_once(COMMAND));
    words.is_some_and(|(folder, arguments)| {
        (folder.is_empty() || folder.ends_with('/') && !folder.contains(' '))
            && (arguments.is_empty() || arguments.starts_with(' '))
            && !arguments.contains([';', '&', '|'])
    })
}

fn objects(list: &CstArray) -> Vec<CstObject> {
    list.elements().iter().filter_map(|element| element.as_object()).collect()
}

fn has_ours(settings: &CstObject) -> bool {
    fn among(list: CstArray) -> bool {
        objects(&list).iter().any(|it| is_ours(it) || it.array_value("hooks").is_some_and(among))
    }
    events(settings).iter().any(|event| event.array_value().is_some_and(among))
}

fn events(settings: &CstObject) -> Vec<CstObjectProp> {
    let hooks = jsonc::named(settings, "hooks").pop().and_then(|it| it.object_value());
    hooks.iter().flat_map(CstObject::properties).collect()
}

/// Returns whether that emptied the list.
fn remove_ours(list: CstArray) -> bool {
    let was_empty = list.elements().is_empty();
    for entry in objects(&list) {
        if is_ours(&entry) || entry.array_value("hooks").is_some_and(remove_ours) {
            entry.remove();
        }
    }
    !was_empty && list.elements().is_empty()
}
