//! The hook that tells an agent what the team's pages say, before it has thought to ask.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::Ui;
use super::hook::Event;
use crate::client::checkout::{Project, is_set};
use crate::client::error::{Kind, Result};
use crate::client::ops::brief::Briefer;
use crate::client::ops::first_use;
use crate::model::api::MAX_BRIEF_FILES;

/// For the server, unless `CONTEXO_BRIEF_TIMEOUT_MS` gives another. The rest of 300 ms is ours.
const PATIENCE_MS: u64 = 270;
/// Of a shell command, only this many words may be files.
const MAX_WORDS: usize = 200;

pub fn run(ui: &Ui) -> Result<()> {
    // Read even if it is not wanted, so that the host's write does not fail.
    let event = Event::read();
    let project = Project::find(&event.folder(&ui.start)).or_else(|| Project::find(&ui.start));
    let Some(Ok(project)) = project.map(|it| first_use::prepare(&it.root)) else { return Ok(()) };
    if let Some(session) = event.session() {
        project.note_session_of_host(session);
    }
    if !is_set("CONTEXO_BRIEF_DISABLE")
        && let Err(error) = brief(&event, &project, ui)
    {
        ui.warn(format_args!("brief: {error}"));
    }
    Ok(())
}

fn brief(event: &Event, project: &Project, ui: &Ui) -> Result<()> {
    let (folder, Some(name)) = (event.folder(&ui.start), event.text(&["/hook_event_name"])) else {
        return Ok(());
    };
    let given = env::var("CONTEXO_BRIEF_TIMEOUT_MS").ok().and_then(|it| it.parse::<u32>().ok());
    let patience = Duration::from_millis(given.map_or(PATIENCE_MS, u64::from));
    // A subagent shares its parent's session, but not what its parent was told.
    let agent = event.text(&["/agent_id"]).unwrap_or_default();
    let session = event.session().map(|session| format!("{session} {agent}"));
    let briefer = Briefer::new(project, session.as_deref(), patience);
    let text = match name.to_lowercase().as_str() {
        "sessionstart" => briefer.at_start(|wait| pull_apart(project, wait))?,
        "userpromptsubmit" | "beforeagent" => {
            briefer.on_prompt(event.text(&["/prompt"]).unwrap_or_default())?
        }
        "posttooluse" | "pretooluse" | "aftertool" => {
            briefer.on_files(files(event, &folder, project))?
        }
        _ => None,
    };
    let Some(text) = text else { return Ok(()) };
    // Cursor's own events start with a small letter.
    ui.line(if name.starts_with(char::is_lowercase) {
        json!({"additional_context": text})
    } else {
        json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
    })
}

/// In a process of its own, which goes on if it takes long. Says whether it has ended.
fn pull_apart(project: &Project, patience: Duration) -> bool {
    let started = env::current_exe().and_then(|ctx| {
        let mut pull = Command::new(ctx);
        pull.arg("pull").current_dir(&project.root).process_group(0);
        pull.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    });
    let Ok(mut pull) = started else { return false };
    let (sender, receiver) = mpsc::channel();
    let is_done =
        |status: ExitStatus| status.success() || status.code() == Some(Kind::Conflict as i32);
    thread::spawn(move || sender.send(pull.wait().is_ok_and(is_done)));
    receiver.recv_timeout(patience).unwrap_or(false)
}

/// The project's files that a tool has read or edited, from the project's folder.
fn files(event: &Event, folder: &Path, project: &Project) -> Vec<String> {
    let named = ["file_path", "notebook_path", "path"]
        .map(|name| event.text(&[&format!("/tool_input/{name}")]));
    // The second is the script in `["bash", "-c", "…"]`.
    let command = event.text(&["/tool_input/command", "/tool_input/command/2"]).unwrap_or_default();
    let mentioned: Vec<_> = if command.contains("*** Begin Patch") {
        let headers = command.lines().filter_map(|line| line.strip_prefix("*** "));
        headers.filter_map(|header| Some(header.split_once(": ")?.1.trim())).collect()
    } else {
        // A quoted path may have spaces in it.
        let words = command.split(|c: char| c.is_whitespace() || "\"';|&<>()".contains(c));
        command.split(['"', '\'']).skip(1).step_by(2).chain(words).collect()
    };
    let entered = command.strip_prefix("cd ").and_then(|rest| rest.split([' ', ';']).next());
    let (folder, mut files) = (folder.join(entered.unwrap_or_default()), Vec::new());
    let root = project.root.canonicalize().unwrap_or_default();
    for path in named.into_iter().flatten().chain(mentioned).take(MAX_WORDS) {
        let file = folder.join(path).canonicalize().ok().filter(|file| file.is_file());
        let inside = file.as_deref().and_then(|file| file.strip_prefix(&root).ok()?.to_str());
        let is_new = |path: &&str| !files.iter().any(|known| known == path);
        files.extend(inside.filter(is_new).map(str::to_owned));
    }
    files.truncate(MAX_BRIEF_FILES);
    files
}
