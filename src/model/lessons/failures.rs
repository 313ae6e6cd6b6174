//! Which failures were traps, as against the slips and the red tests of ordinary work.

use std::sync::LazyLock;

use regex::Regex;

use super::commands::Command;
use super::shell;
use crate::model::render::clean;
use crate::model::search::{error_stretches, pattern};

/// What stands in any newcomer's way: a tool, a library, a setting, a right or a service.
static OBSTACLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)command not found|(?-i:: not found$)|not installed|not recognized as|executable file not found",
        r"|could not (?:locate|find) (?:the )?(?:executable|system library|native)|cannot find -l",
        r"|shared (?:object|librar)|library not (?:found|loaded)|\.h'? file not found|pkg-config",
        r"|permission denied|not permitted|read-only file system|\beacces\b|\beperm\b",
        r"|connection refused|econnrefused|(?:cannot|could not|unable to) connect|already in use",
        r"|certificate|x509|not (?:logged in|authenticated|trusted)",
        r"|authentication failed|out of memory|no space left|too many open files",
        r"|environment variable|env var|(?:is not|must be) set\b|(?-i:[Mm]issing [A-Z]+_[A-Z_]+)",
        r"|requires (?:\w+ )?(?:version|node|python|go|rustc|java)\b|unsupported (?:engine|platform)",
        r"|externally[ -]managed|\beresolve\b|exec format error|unrecognized subcommand",
    ))
});
/// A compiler, a linter or a test has found fault with the code.
static FAULT_IN_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)^(?:[!-~]+ | *--> )?[!-~]+\.\w+:\d+:\d+|error\[E\d|error TS\d|syntaxerror|typeerror|assert",
        r"|(?-i:\bFAIL(?:ED)?\b)|\(fail\)|\b[1-9]\d* (?:fail|issue|problem)|found \d+ error",
    ))
});
/// The agent mistyped something or was in the wrong place, or it was stopped.
static SLIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"tool use was rejected|tool_use_error|request interrupted|aborted by user|permission to use",
        r"|requires approval|timed out|timeout waiting|no matches found|parse error|syntax error|unexpected eof",
        r"|\bcd:|:\d+: no such file or directory|did not match any",
    ))
});

/// One that is not the code's fault.
#[derive(Debug)]
pub struct Failure {
    pub command: String,
    /// The line that says what went wrong, less what differs from one run to the next.
    pub error: String,
    pub times: usize,
    /// When it was first met.
    pub time: Option<String>,
    /// The agent did something about it, and the command then passed.
    pub is_overcome: bool,
}

/// A failure, with the place of the last command that met it.
struct Met {
    failure: Failure,
    last: usize,
    is_obstacle: bool,
    is_in_code: bool,
}

/// The latest first.
pub fn among(commands: &[Command]) -> Vec<Failure> {
    let mut all = Vec::<Met>::new();
    for (at, command) in commands.iter().enumerate() {
        let Some(met) = Met::by(command, at) else { continue };
        let earlier = all.iter().position(|it| it.failure.error == met.failure.error);
        let failure = match earlier.map(|earlier| all.remove(earlier).failure) {
            Some(Failure { times, time, .. }) => Failure { times: times + 1, time, ..met.failure },
            None => met.failure,
        };
        all.push(Met { failure, ..met });
    }
    let judged = |met: Met| Failure { is_overcome: met.is_overcome(commands), ..met.failure };
    all.into_iter().rev().map(judged).collect()
}

impl Met {
    fn by(command: &Command, at: usize) -> Option<Self> {
        let has_failed = command.has_failed.filter(|_| !command.jobs.is_script())?;
        // After `| tail`, the exit code is that of `tail`.
        let may_have_failed =
            || shell::is_piped(&command.line) && OBSTACLE.is_match(&command.output);
        if !has_failed && !may_have_failed() || SLIP.is_match(&command.output) {
            return None;
        }
        let output = clean(&command.output);
        let errors = error_stretches(&output);
        let obstacle = errors.iter().find(|error| OBSTACLE.is_match(error));
        let (is_obstacle, is_in_code) = (obstacle.is_some(), FAULT_IN_CODE.is_match(&output));
        // A conflict, or a branch that is behind, is all in a day's work.
        let is_routine = is_in_code || command.jobs.runs("git") || command.jobs.runs("gh");
        let error = obstacle.or(errors.first().filter(|_| has_failed && !is_routine))?.clone();
        let (command, time) = (command.line.clone(), command.time.clone());
        let failure = Failure { command, error, times: 1, time, is_overcome: false };
        Some(Self { failure, last: at, is_obstacle, is_in_code })
    }

    /// If an edit came between, the fix is most likely in the code, where everyone gets it. If the
    /// command was reworded, it was most likely mistyped. Neither is so of an obstacle.
    fn is_overcome(&self, commands: &[Command]) -> bool {
        let (failed, later) = (&commands[self.last], &commands[self.last + 1..]);
        let is_pass = |it: &Command| it.has_failed == Some(false) && it.jobs.repeats(&failed.jobs);
        let Some(between) = later.iter().position(is_pass) else { return false };
        let passed = &later[between];
        let is_unedited = passed.edits == failed.edits;
        let is_mere_retry =
            is_unedited && later[..=between].iter().all(|it| it.line == failed.line);
        let is_trap = match self.is_obstacle {
            true => is_unedited || !self.is_in_code,
            false => is_unedited && passed.line.contains(shell::before_pipe(&failed.line)),
        };
        is_trap && !is_mere_retry
    }
}
