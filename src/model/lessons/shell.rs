//! What a shell command is for, as far as its words tell.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::search::pattern;

/// Of a longer command, the rest is a script or a message.
const MAX_BYTES: usize = 2000;
/// With more programs than this, there is no telling which of them a failure is about.
const MAX_JOBS: usize = 4;
/// These look around or set the stage, and whether they fail says nothing of the project.
const IDLE: &[&str] = &[
    "[", "awk", "cat", "cd", "command", "diff", "do", "done", "echo", "else", "exit", "false",
    "fd", "fi", "file", "find", "for", "grep", "head", "if", "jq", "ls", "mv", "nl", "printf",
    "ps", "pwd", "rg", "sed", "set", "sleep", "stat", "tail", "test", "then", "tree", "true",
    "type", "wc", "which",
];
const IDLE_IN_GIT: [&str; 5] = ["blame", "diff", "log", "show", "status"];
const WRAPPERS: [&str; 5] = ["env", "exec", "sudo", "time", "timeout"];
/// After one of these, the next word says what is run.
const RUNNERS: [&str; 6] = ["compose", "exec", "pr", "run", "tool", "x"];

/// A quoted text, or a here-document.
static TEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)<<.*|"(?:[^"\\]|\\.)*"|'[^']*'"#).expect("the pattern is valid")
});
static EDIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"apply_patch|\b(?:sed|perl) -\w*i|\b(?:cat|echo|printf) (?:(?u:.*) )?>|\btee |<<|fmt\b|\bformat\b|\bblack ",
        r"|--(?:write|fix)\b|:fix\b|\bgit (?:apply|checkout|merge|pull|rebase|reset|restore|stash|switch)",
    ))
});

/// The programs of a command line that do some work, each with its arguments less the options.
pub struct Jobs(Vec<Vec<String>>);

impl Jobs {
    pub fn of(line: &str) -> Self {
        let bare = TEXT.replace_all(start_of(line), "=").replace("&&", ";").replace("||", ";");
        let job = |part: &str| {
            let words = part.split('|').next()?.split_whitespace();
            let words = words.map(|word| word.trim_matches(['(', ')'])).filter(|word| {
                !word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                    && !word.contains(['=', '>'])
            });
            let words = words.skip_while(|word| WRAPPERS.contains(word));
            let mut words = Vec::from_iter(words.map(str::to_owned));
            let program = words.first()?.rsplit('/').next()?.to_owned();
            let is_idle = IDLE.contains(&program.as_str())
                || program.starts_with('#')
                || program == "git" && words.get(1).is_some_and(|it| IDLE_IN_GIT.contains(&&**it));
            words[0] = program;
            (!is_idle).then_some(words)
        };
        Self(bare.split([';', '\n']).filter_map(job).collect())
    }

    pub fn is_idle(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_script(&self) -> bool {
        self.0.len() > MAX_JOBS
    }

    pub fn runs(&self, program: &str) -> bool {
        self.0.iter().any(|job| job[0] == program)
    }

    /// Whether it does what an earlier command set out to do, with or without a program before it.
    pub fn repeats(&self, earlier: &Self) -> bool {
        let has = |job: &[String], name: &[String]| job.windows(name.len()).any(|it| it == name);
        earlier.0.last().is_some_and(|aim| {
            self.0.iter().any(|job| has(job, name(aim)) || job.len() > 1 && has(aim, name(job)))
        })
    }

    /// Whether it does all that an earlier command did, and not just some of its tests, say.
    pub fn repeats_in_full(&self, earlier: &Self) -> bool {
        earlier.0.last().is_some_and(|aim| self.0.iter().any(|job| job.ends_with(aim)))
    }
}

/// As in `cargo test` or `npm run build`.
fn name(job: &[String]) -> &[String] {
    let is_runner = job.get(1).is_some_and(|word| RUNNERS.contains(&word.as_str()));
    &job[..job.len().min(2 + usize::from(is_runner))]
}

pub fn edits_files(line: &str) -> bool {
    EDIT.is_match(start_of(line))
}

/// Whether it is one command whose output goes through a filter, and neither a longer script nor
/// one that starts a server, whose log it may print.
pub fn is_piped(line: &str) -> bool {
    let bare = TEXT.replace_all(start_of(line), "");
    bare.contains('|') && !bare.contains([';', '\n']) && !bare.contains(" & ")
}

/// The command without what only trims its output.
pub fn before_pipe(line: &str) -> &str {
    line.split(" | ").next().unwrap_or(line).trim_end_matches("2>&1").trim()
}

fn start_of(line: &str) -> &str {
    &line[..line.floor_char_boundary(MAX_BYTES)]
}
