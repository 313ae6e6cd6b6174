//! The event that an agent's host gives a hook on standard input, and the reply that it takes.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::failure;
use crate::client::files::PathExt;
use crate::client::files::system::path_from_host;
use crate::client::hosts::COPILOT_CLI;
use crate::model::run::Json;

/// A host sends its event at once. Anything else that leaves the input open is not waited for.
const TIMEOUT: Duration = Duration::from_secs(2);
/// How long to wait for the server, unless `CONTEXO_BRIEF_TIMEOUT_MS` gives another time. A request
/// over HTTPS takes three round trips, and its marks up to two more.
const PATIENCE_MS: u32 = 3000;
/// Of a shell command, only this many words may be files.
const MAX_WORDS: usize = 200;
const FILE_FIELDS: [&str; 4] = ["file_path", "filePath", "notebook_path", "path"];
const EDITING_TOOLS: [&str; 6] =
    ["Edit", "MultiEdit", "Write", "apply_patch", "write_file", "replace"];

pub struct Event(Json);

/// When a hook runs, whatever its host calls that.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Start,
    Prompt,
    Tool,
    TurnEnd,
}

impl Event {
    /// One that cannot be read has no fields.
    pub fn read() -> Self {
        if io::stdin().is_terminal() {
            return Self(Json::Null);
        }
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(Json::first_in(io::stdin().lock())));
        Self(receiver.recv_timeout(TIMEOUT).ok().flatten().unwrap_or_default())
    }

    /// `None` if the field is missing or empty.
    pub fn text(&self, field: &str) -> Option<&str> {
        text_of(self.0.get(field))
    }

    pub fn moment(&self) -> Option<Moment> {
        match self.text("hook_event_name")?.to_lowercase().as_str() {
            "sessionstart" => Some(Moment::Start),
            "userpromptsubmit" | "beforeagent" => Some(Moment::Prompt),
            "posttooluse" | "pretooluse" | "aftertool" => Some(Moment::Tool),
            "posttoolusefailure" if !self.0.get("is_interrupt").is_true() => Some(Moment::Tool),
            "afteragent" | "stop" => Some(Moment::TurnEnd),
            _ => None,
        }
    }

    /// Whether the agent has ended its turn by itself, and could write a page if it went on. It has
    /// not if a hook made it go on before, if it was stopped, or if it may only plan.
    pub fn is_agents_own_stop(&self) -> bool {
        // Cursor counts how often a hook has made it go on, and says how the turn ended.
        let has_looped = matches!(self.0.get("loop_count"), Json::Number(count) if &**count != "0");
        self.moment() == Some(Moment::TurnEnd)
            && !self.0.get("stop_hook_active").is_true()
            && !has_looped
            && self.text("status").is_none_or(|status| status == "completed")
            && self.text("permission_mode") != Some("plan")
            && self.text("agent_id").is_none()
    }

    pub fn session(&self) -> Option<&str> {
        self.text("session_id").or(self.text("conversation_id"))
    }

    /// The one that the agent works in.
    pub fn folder(&self, start: &Path) -> PathBuf {
        let named = self.text("cwd").or(item(self.0.get("workspace_roots"), 0));
        let folder = start.join(named.and_then(path_from_host).unwrap_or_default());
        folder.real().unwrap_or(folder)
    }

    pub fn is_edit(&self) -> bool {
        self.text("tool_name").is_some_and(|tool| EDITING_TOOLS.contains(&tool))
    }

    /// What a shell command printed, if it has failed.
    pub fn failure(&self) -> Option<String> {
        failure::output(&self.0)
    }

    /// The files that a tool has read or edited, with every link resolved.
    pub fn files(&self, start: &Path) -> Vec<PathBuf> {
        let input = self.0.get("tool_input");
        let named = FILE_FIELDS.into_iter().filter_map(|field| text_of(input.get(field)));
        // The second is the script in `["bash", "-c", "…"]`.
        let command = text_of(input.get("command")).or(item(input.get("command"), 2));
        let command = command.unwrap_or_default();
        let mentioned: Vec<_> = if command.contains("*** Begin Patch") {
            let headers = command.lines().filter_map(|line| line.strip_prefix("*** "));
            headers.filter_map(|header| Some(header.split_once(": ")?.1.trim())).collect()
        } else {
            // A quoted path may have spaces in it.
            let words = command.split(|c: char| c.is_whitespace() || "\"';|&<>()".contains(c));
            command.split(['"', '\'']).skip(1).step_by(2).chain(words).collect()
        };
        let entered = command.strip_prefix("cd ").and_then(|rest| rest.split([' ', ';']).next());
        let (folder, mut files) = (
            self.folder(start).join(entered.and_then(path_from_host).unwrap_or_default()),
            Vec::new(),
        );
        for path in named.chain(mentioned).take(MAX_WORDS).filter_map(path_from_host) {
            let file = folder.join(path).real().ok().filter(|file| file.is_file());
            files.extend(file.filter(|file| !files.contains(file)));
        }
        files
    }

    /// What gives the agent this text. Each host passes over or refuses the shapes of the others.
    pub fn reply(&self, text: &str) -> Value {
        let name = self.text("hook_event_name").unwrap_or_default();
        if COPILOT_CLI.is_around() {
            json!({"additionalContext": text})
        } else if self.is_cursors() {
            json!({"additional_context": text})
        } else {
            json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
        }
    }

    /// What makes the agent go on with this text, when it was about to stop.
    pub fn go_on(&self, text: &str) -> Value {
        if self.is_cursors() {
            json!({"followup_message": text})
        } else {
            json!({"decision": "block", "reason": text})
        }
    }

    /// Only its own events start with a small letter.
    fn is_cursors(&self) -> bool {
        self.text("hook_event_name").is_some_and(|name| name.starts_with(char::is_lowercase))
    }
}

/// How long a hook waits for the server.
pub fn patience() -> Duration {
    let given = std::env::var("CONTEXO_BRIEF_TIMEOUT_MS").ok().and_then(|it| it.parse().ok());
    Duration::from_millis(given.unwrap_or(PATIENCE_MS).into())
}

fn text_of(value: &Json) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn item(list: &Json, at: usize) -> Option<&str> {
    if let Json::Array(items) = list { text_of(items.get(at)?) } else { None }
}
