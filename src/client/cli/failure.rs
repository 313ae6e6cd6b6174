//! How each host tells a hook that a shell command has failed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use crate::model::run::{Json, ShellResult, is_failing};

/// How much of the end of Codex's transcript is searched for a command's record.
const TRANSCRIPT_TAIL_BYTES: u64 = 2 << 20;

/// What the command printed, if the event is about one that has failed.
pub fn output(event: &Json) -> Option<String> {
    // Another tool's error may quote a file.
    if event.get("tool_input").get("command").is_null() {
        return None;
    }
    [own_event, gemini, copilot, cursor, codex].iter().find_map(|read| read(event))
}

/// Claude Code and Cursor have an event for failures.
fn own_event(event: &Json) -> Option<String> {
    event.get("error").as_str().or(event.get("error_message").as_str()).map(str::to_owned)
}

/// It adds a line with the exit code, unless that is 0.
fn gemini(event: &Json) -> Option<String> {
    let text = event.get("tool_response").get("llmContent").as_str()?;
    let (output, rest) = text.rsplit_once("\nExit Code: ")?;
    let output = output.split_once("Output: ")?.1;
    (is_failing(rest.lines().next()?) && output != "(empty)").then(|| output.to_owned())
}

/// The result ends with `<shellId: 0 completed with exit code 3>`.
fn copilot(event: &Json) -> Option<String> {
    let text = event.get("tool_result").get("text_result_for_llm").as_str()?;
    ShellResult::copilots(text).filter(|result| result.has_failed).map(|result| result.output)
}

/// The result is JSON within a string.
fn cursor(event: &Json) -> Option<String> {
    let result = Json::parse(event.get("tool_output").as_str()?).ok()?;
    let streams = ["output", "stdout", "stderr"].map(|name| result.get(name).as_str());
    has_failing(result.get("exitCode"))
        .then(|| Vec::from_iter(streams.into_iter().flatten()).join("\n"))
}

/// The event has only the output. The exit code is in the transcript by then.
fn codex(event: &Json) -> Option<String> {
    let (output, id) = (event.get("tool_response").as_str()?, event.get("tool_use_id").as_str()?);
    let path = std::path::Path::new(event.get("transcript_path").as_str()?);
    let (mut file, mut tail) = (path.is_file().then(|| File::open(path))?.ok()?, Vec::new());
    let start = file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL_BYTES);
    file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut tail)).ok()?;
    let tail = String::from_utf8_lossy(&tail);
    let records = tail.lines().filter(|line| line.contains(id));
    let mut items =
        records.filter_map(|line| Some(Json::parse(line).ok()?.take("payload").take("item")));
    let item = items.rfind(|item| item.get("id").as_str() == Some(id))?;
    has_failing(item.get("exit_code")).then(|| output.to_owned())
}

fn has_failing(code: &Json) -> bool {
    matches!(code, Json::Number(code) if is_failing(code))
}
