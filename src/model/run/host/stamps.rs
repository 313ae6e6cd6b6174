//! The ids, timings and dates that hosts stamp on a run. A pack keeps them, and a comparison
//! looks past them. Each pattern takes in the host's own words, so that no tool's output fits it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// In every pattern, the groups are the stamps.
///
/// These name something that goes on running, and that a later call may ask after.
const HANDLES: &[&str] = &[
    r"(?:^|\n|\[)agentId: ([0-9a-z-]{6,})",
    r"(?:running in background|backgrounded by user|moved to the background)(?: with | \()ID: ([0-9a-z_]+)",
    r"(?:SendMessage with to: '|Monitor started \(task |Successfully (?:stopped task|killed shell): )([0-9a-z_]+)",
    r#""(?:task|shell)_id":"([ab][0-9a-z]{6,16})""#,
    r"<(?:task_id|task-id|shell_id)>([0-9a-z_]+)</",
    r"\nProcess running with session ID ([0-9]+)\n",
    r#""wall_time_seconds": ?[0-9.e-]+,\s*"session_id": ?([0-9]+)"#,
    r"\AScript running with cell ID ([0-9]+)",
    r#"\A\{"agent_id":"([0-9a-f-]{36})""#,
];

/// Where Claude Code keeps a session's plan, its long results, and the output of what runs in the background.
const FILES: &[&str] = &[
    r"/\.claude/plans/([a-z-]+)\.md",
    r"/([0-9a-f-]{36})/tool-results/([0-9A-Za-z_-]+)",
    r"/claude[^/ ]*/[^/ ]+/(?:([0-9a-f-]{36})/)?tasks/([0-9a-z]+)\.output",
];

const OTHERS: &[&str] = &[
    r"\A(?:Chunk ID: ([0-9a-f]+)\n|Exit code: -?[0-9]+\n|Script [a-z]+(?: with cell ID ([0-9]+))?\n)?Wall time:? ([0-9.]+) seconds\n(?:Process running with session ID ([0-9]+)\n)?",
    r#""chunk_id": ?"([0-9a-f]+)",\s*"wall_time_seconds": ?([0-9.e-]+)(?:,\s*"session_id": ?([0-9]+))?"#,
    r#""duration_seconds":([0-9.]+)(?:,"exit_code":-?[0-9]+)?\}"#,
    r"(?:\A|\n)aborted by user after ([0-9.]+)s",
    r"<usage>([^<]*duration_ms[^<]*)</usage>",
    r"</status>\s*(?:<[a-z_]+>(?s:.*?)</[a-z_]+>\s*)*<timestamp>([0-9TZ:.-]+)</timestamp>\s*\z",
    r"(\n+<system-reminder>(?s:.*?)</system-reminder>\n*)",
    r"(\n*<turn_aborted>(?s:.*?)</turn_aborted>)",
    r"(\n*<command_sessions>[^<]*</command_sessions>)",
    r"<current_date>([^<]*)</current_date>",
];

static STAMP: LazyLock<Regex> = LazyLock::new(|| any_of(&[OTHERS, FILES, HANDLES].concat()));
static HANDLE: LazyLock<Regex> = LazyLock::new(|| any_of(HANDLES));
static FILE: LazyLock<Regex> = LazyLock::new(|| any_of(FILES));
/// In a call's JSON, or in a script within that.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r#"(?:(?:_id|Id|"id|"ids|"to|"resume|"target|"targets)\\?"?: ?\[?\\?"?|/tasks/)([0-9a-z_-]+)"#,
    ])
});

pub fn without_stamps(text: &str) -> Cow<'_, str> {
    replace(&STAMP, text, |_| Some(String::new()))
}

/// Numbers a run's handles in the order in which they appear.
#[derive(Default)]
pub struct Handles(HashMap<String, usize>);

impl Handles {
    pub fn learn(&mut self, result: &str) {
        for found in HANDLE.captures_iter(result) {
            for handle in found.iter().skip(1).flatten() {
                let number = self.0.len() + 1;
                self.0.entry(handle.as_str().to_owned()).or_insert(number);
            }
        }
    }

    /// A call's parameters with each handle as its number, so that asking after another still differs.
    pub fn numbered(&self, parameters: &str) -> String {
        let numbered =
            replace(&REFERENCE, parameters, |handle| Some(self.0.get(handle)?.to_string()));
        let is_number = |stamp: &str| stamp.bytes().all(|byte| byte.is_ascii_digit());
        replace(&FILE, &numbered, |stamp| (!is_number(stamp)).then(String::new)).into_owned()
    }
}

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
}

/// Replaces the groups for which `with` has another text.
fn replace<'t>(
    pattern: &Regex,
    text: &'t str,
    with: impl Fn(&str) -> Option<String>,
) -> Cow<'t, str> {
    pattern.replace_all(text, |found: &Captures| {
        let (mut replaced, mut done) = (String::new(), found.get_match().start());
        for group in found.iter().skip(1).flatten() {
            if let Some(new) = with(group.as_str()) {
                replaced.extend([&text[done..group.start()], &new]);
                done = group.end();
            }
        }
        replaced + &text[done..found.get_match().end()]
    })
}
