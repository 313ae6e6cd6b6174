//! Which failures were traps, as against the slips and the red tests of ordinary work.

use std::collections::HashMap;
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
        r"|certificate (?:verif|has expired)|self[ -]signed|issuer certificate|x509:|not (?:logged in|authenticated|trusted)",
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
/// A test's expectation reads alike whatever the cause, and one that comes right by itself is flaky.
static EXPECTATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"assert|\bexpect(?:ed)?\b"));
/// A program complains of something, and goes on without it.
static NOTICE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bdisabled$|\bskipping\b|falling back"));
static VERDICT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bbuild fail"));
/// The agent mistyped something or was in the wrong place, or it was stopped.
static SLIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"tool use was rejected|tool_use_error|request interrupted|aborted by user|permission to use",
        r"|requires approval|timed out|timeout (?:of|waiting)|no matches found|parse error|syntax error|unexpected eof",
        r"|\bcd:|:\d+: no such file or directory|did not match any|\.lock': operation not permitted",
    ))
});

/// One that is not the code's fault.
#[derive(Debug)]
pub struct Failure {
    pub command: String,
    /// The line that says what went wrong, less what differs from one run to the next.
    pub error: String,
    pub times: usize,
    /// How often the command had met other traps, which were out of the way when it passed.
    pub other_times: usize,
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
    let mut failures = Vec::new();
    // The failures so far that each passing command put an end to.
    let mut ended = HashMap::<usize, usize>::new();
    for met in all {
        let pass = met.overcome_at(commands);
        let add = |count: &mut usize| std::mem::replace(count, *count + met.failure.times);
        let other_times = pass.map_or(0, |pass| add(ended.entry(pass).or_default()));
        failures.push(Failure { is_overcome: pass.is_some(), other_times, ..met.failure });
    }
    failures.reverse();
    failures
}

impl Met {
    fn by(command: &Command, at: usize) -> Option<Self> {
        let has_failed = command.has_failed.filter(|_| !command.jobs.is_script())?;
        // After `| tail`, the exit code is that of `tail`.
        let may_have_failed =
            || shell::is_piped(&command.line) && OBSTACLE.is_match(&command.output);
        // The shell runs what stands in backticks, even if that was meant as markdown.
        let is_misquoted = command.line.contains('`') && command.output.contains("not found");
        if !has_failed && !may_have_failed() || is_misquoted || SLIP.is_match(&command.output) {
            return None;
        }
        let output = clean(&command.output);
        let mut errors = error_stretches(&output);
        if errors.is_empty() {
            // A bare "BUILD FAILED" hides an error that does not call itself one.
            let rest = Vec::from_iter(output.lines().filter(|it| !VERDICT.is_match(it)));
            errors = error_stretches(&rest.join("\n"));
        }
        errors.retain(|error| !NOTICE.is_match(error));
        let obstacle = errors.iter().find(|error| OBSTACLE.is_match(error));
        let (is_obstacle, is_in_code) = (obstacle.is_some(), FAULT_IN_CODE.is_match(&output));
        // A conflict, or a branch that is behind, is all in a day's work. So is a mistake in a
        // script that the agent wrote on the spot.
        let is_routine =
            command.jobs.runs("git") || command.jobs.runs("gh") || command.line.contains('\n');
        let may_be_trap = |error: &&String| {
            has_failed && !is_routine && !(is_in_code && EXPECTATION.is_match(error))
        };
        let error = obstacle.or(errors.first().filter(may_be_trap))?.clone();
        let (command, time) = (command.line.clone(), command.time.clone());
        let failure =
            Failure { command, error, times: 1, other_times: 0, time, is_overcome: false };
        Some(Self { failure, last: at, is_obstacle, is_in_code })
    }

    /// The place of the command that passed, if the agent got around a trap. If an edit came
    /// between, the fix is most likely in the code, where everyone gets it. If the command was
    /// reworded, it was most likely mistyped. Neither is so of an obstacle.
    fn overcome_at(&self, commands: &[Command]) -> Option<usize> {
        let (failed, later) = (&commands[self.last], &commands[self.last + 1..]);
        let is_again = |it: &Command| it.jobs.repeats(&failed.jobs);
        let at = later.iter().position(|it| it.has_failed == Some(false) && is_again(it))?;
        let (between, passed) = (&later[..at], &later[at]);
        let [before, after] = [failed, passed].map(|it| shell::before_pipe(&it.line));
        let is_unedited = passed.shared_edits == failed.shared_edits;
        let is_mere_retry =
            passed.edits == failed.edits && before == after && between.iter().all(is_again);
        let is_same = is_unedited && after.contains(before);
        let is_trap = match (self.is_obstacle, self.is_in_code) {
            (true, is_in_code) => is_unedited || !is_in_code,
            (false, false) => is_same,
            // The same code now passes, so it was not at fault after all.
            (false, true) => {
                is_same && passed.jobs.repeats_in_full(&failed.jobs) && !hides_fault(passed)
            }
        };
        (is_trap && !is_mere_retry).then_some(self.last + 1 + at)
    }
}

/// Whether it only seems to have passed, because a filter hid its exit code.
fn hides_fault(command: &Command) -> bool {
    command.line.contains('|') && FAULT_IN_CODE.is_match(&command.output)
}
