//! The shell commands among a run's steps, whichever host ran them.

use std::collections::HashMap;

use super::shell::{self, Jobs};
use crate::model::run::{Digest, Json, ShellResult, Step, commands_in_script};

/// Only the latest steps are read, so that a turn's end costs no more in a long conversation.
const MAX_STEPS: usize = 1000;
const FILE_FIELDS: [&str; 3] = ["file_path", "notebook_path", "path"];
const PATCH_HEADERS: [&str; 2] = ["*** Update File: ", "*** Add File: "];
/// These hold one person's settings, so a fix in them reaches nobody else.
const PERSONAL_FILES: [&str; 5] = [".env", ".envrc", ".local", ".bashrc", ".zshrc"];

pub struct Command {
    pub line: String,
    pub jobs: Jobs,
    pub output: String,
    /// `None` if its end is not known.
    pub has_failed: Option<bool>,
    /// How often files had been edited by the time that it ran.
    pub edits: usize,
    /// How many of those edits were to files that the team shares.
    pub shared_edits: usize,
    pub time: Option<String>,
}

/// Those that do some work. What a subagent met is left out, since the agent knows nothing of it.
pub fn among<E>(
    steps: &[Step],
    read: &mut impl FnMut(Digest) -> Result<String, E>,
) -> Result<Vec<Command>, E> {
    let (mut commands, mut running, mut edits) = (Vec::<Command>::new(), HashMap::new(), 0);
    let mut shared_edits = 0;
    for step in &steps[steps.len().saturating_sub(MAX_STEPS)..] {
        let mut parameters = step.parameters.to_json();
        let line = command_line(step, &parameters);
        if is_edit(step) || line.as_deref().is_some_and(shell::edits_files) {
            edits += 1;
            shared_edits += usize::from(!is_personal_edit(step, line.as_deref()));
        }
        let Some(result) = step.output_ref.filter(|_| !step.subagent && !step.rewound) else {
            continue;
        };
        let at = match line.map(|line| (Jobs::of(&line), line)) {
            Some((jobs, _)) if jobs.is_idle() => continue,
            Some((jobs, line)) => {
                let (output, time) = (String::new(), step.timestamp.clone());
                commands.push(Command {
                    line,
                    jobs,
                    output,
                    has_failed: None,
                    edits,
                    shared_edits,
                    time,
                });
                commands.len() - 1
            }
            // Codex gives the rest of a slow command's output to the calls that ask after it.
            None => match running.remove(&parameters.take("session_id").into_text()) {
                Some(at) => at,
                None => continue,
            },
        };
        let ShellResult { output, has_failed, process } = ShellResult::of(&read(result)?);
        commands[at].output += &output;
        match process {
            Some(process) => drop(running.insert(process, at)),
            None => commands[at].has_failed = Some(step.failed || has_failed),
        }
    }
    Ok(commands)
}

fn command_line(step: &Step, parameters: &Json) -> Option<String> {
    if let Some(script) = parameters.get("input").as_str().filter(|_| step.tool.starts_with("exec"))
    {
        return commands_in_script(script);
    }
    let command = [parameters.get("command"), parameters.get("cmd")].into_iter();
    command.filter(|_| !is_edit(step)).find_map(|command| match command {
        Json::Array(words) => match Vec::from_iter(words.iter().filter_map(Json::as_str))[..] {
            [_, "-c" | "-lc", script] => Some(script.to_owned()),
            ref words => Some(words.join(" ")),
        },
        line => line.as_str().map(str::to_owned),
    })
}

fn is_edit(step: &Step) -> bool {
    let tool = step.tool.to_lowercase();
    ["write", "create", "write_file"].contains(&tool.as_str())
        || ["edit", "patch", "replace"].iter().any(|word| tool.contains(word))
}

/// A command that edits a file names it last.
fn is_personal_edit(step: &Step, line: Option<&str>) -> bool {
    let files = line.map_or_else(|| edited_files(step), |line| vec![line.trim_end().to_owned()]);
    let is_personal = |file: &String| PERSONAL_FILES.iter().any(|name| file.ends_with(name));
    !files.is_empty() && files.iter().all(is_personal)
}

/// Those that a host's own tool for editing names.
pub fn edited_files(step: &Step) -> Vec<String> {
    if !is_edit(step) {
        return Vec::new();
    }
    let parameters = step.parameters.to_json();
    let named = FILE_FIELDS.iter().filter_map(|field| parameters.get(field).as_str());
    // In JSON, a patch's lines end with a backslash.
    let patch = step.parameters.as_str();
    let patched = PATCH_HEADERS.iter().flat_map(|header| patch.split(header).skip(1));
    named.chain(patched.filter_map(|rest| rest.split('\\').next())).map(str::to_owned).collect()
}
