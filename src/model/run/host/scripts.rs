//! Codex gives most models one tool, `exec`, whose JavaScript calls the others.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::run::json::Json;

const MAX_NAMED: usize = 8;

/// A call, or a string or comment in which one would be only text.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    let text =
        r#"(?s)"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`|//[^\n]*|/\*.*?\*/"#;
    Regex::new(&format!(r"{text}|(?-u:\b)tools\.([A-Za-z0-9_]+)[ \t]*\("))
        .expect("the pattern is valid")
});

static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:\b)cmd"?: *(?:("(?:[^"\\\n]|\\.)*")|'([^'\n]*)'|`([^`]*)`)"#)
        .expect("the pattern is valid")
});

/// The shell commands that a script spells out, one a line.
pub fn commands_in_script(script: &str) -> Option<String> {
    let command = |found: regex::Captures| match found.get(1) {
        Some(string) => Json::parse(string.as_str()).ok().map(Json::into_text),
        None => Some(found.get(2).or(found.get(3))?.as_str().to_owned()),
    };
    let commands = Vec::from_iter(COMMAND.captures_iter(script).filter_map(command));
    (!commands.is_empty()).then(|| commands.join("\n"))
}

/// As in `exec(exec_command, apply_patch)`. `None` for another tool, or if no call is plain to see.
pub fn tool_name(tool: &str, parameters: &Json) -> Option<String> {
    let script = parameters.get("input").as_str().filter(|_| tool == "exec")?;
    let mut called = Vec::new();
    for name in CALL.captures_iter(script).filter_map(|found| Some(found.get(1)?.as_str())) {
        if called.len() < MAX_NAMED && !called.contains(&name) {
            called.push(name);
        }
    }
    (!called.is_empty()).then(|| format!("exec({})", called.join(", ")))
}
