//! The lines of a command's output that say what went wrong, and the text that quotes one.

use std::sync::LazyLock;

use regex::Regex;

use super::bearing::Prompt;
use super::passage::Passage;
use super::terms::words;
use crate::model::api::MAX_STRETCHES;
use crate::model::lines::lines_of;

/// Of a longer text, this many lines at each end are read.
const LINES_AT_EACH_END: usize = 2000;
/// This many lines or paragraphs are tried in search of one that is telling.
pub(super) const MOST_TRIED: usize = 50;
const MAX_LINE_BYTES: usize = 400;
/// A quotation is a whole clause of at least the first number of words, or the second in a row.
const QUOTED_WORDS: [usize; 2] = [3, 6];

/// As in `error[E0432]:`, `KeyError:`, `npm ERR!` or Node's `code: 'ENOENT'`.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:error|exception|fatal|panic)(?: ?\[\w+\]| \w+\d)?:|\berr!|^\[?(?:error|fatal)\b|^code: '",
    )
});
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:errors?|fatal|panicked|fail(?:s|ed|ure)?|cannot|can't|could not|couldn't|unable|not found|no such|denied|refused|missing|invalid|undefined|unknown|unexpected|expired|exceeded|timed out|caused by)\b",
    )
});
/// Progress, warnings, passed tests and stack frames, and what tools say of any failure.
static ROUTINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"^(?:compiling |checking |download|collecting |warn|npm warn|pass\b|ok\b|(?u:✓|✔)|at |file ")"#,
        r"|(?:\.\.\. ok|\bpassed)$|(?:^|[[:punct:]] *)\d+ (?:failed|passed)|^failures:$",
        r"|exit(?:ed with)? (?:code|status)|\d exit status|\*\*\* \[|^command timed out",
        r"|most recent call last|the above exception|previous errors?|rust_backtrace",
        r"|for more information|a complete log|to rerun pass",
    ))
});
/// What differs from one run or machine to the next, and what any error says.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"[\w./\\-]+(?::\d+){2}|[\w./\\-]+\.\w+:\d+|\b\d+(?:[.:T-]\d+)+Z?|\b0x[0-9a-f]+|\b[0-9a-f-]{12,}\b",
        r"|\B(?:/[\w.@+-]+)+/|\b(?:error|fatal|note)[:!]|^\[?(?:npm )?(?:err|error|fatal)\b[:!\]]?",
        r"|no such file or directory|\(os error \d+\)|\[errno \d+\]",
    ))
});

/// For ASCII in any letter case, which is much quicker to compile than Unicode's.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i-u){source}")).expect("a valid pattern")
}

/// What is worth looking up of a failed command's output. An error that does not call itself one
/// is taken to be the last line.
pub fn error_stretches(output: &str) -> Vec<String> {
    let lines = lines_at_ends(output);
    let last = lines.iter().rev().map(|line| line.trim()).find(|line| says_more(line));
    let errors = errors_among(&lines);
    if errors.is_empty() { Vec::from_iter(last.and_then(telling)) } else { errors }
}

pub(super) fn lines_at_ends(text: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(lines_of(text));
    if lines.len() > 2 * LINES_AT_EACH_END {
        lines.drain(LINES_AT_EACH_END..lines.len() - LINES_AT_EACH_END);
    }
    lines
}

/// Whether a tool has written this line to report an error, or to go with one.
pub(super) fn is_from_a_tool(line: &str) -> bool {
    line.starts_with("Traceback (")
        || LABEL.find(line).is_some_and(|label| !line[..label.start()].contains(' '))
}

/// The likeliest causes first. A compiler puts the cause first, and a traceback puts it last.
pub(super) fn errors_among(lines: &[&str]) -> Vec<String> {
    let (mut labelled, mut all, mut is_announced) = (Vec::new(), Vec::new(), false);
    for line in lines.iter().map(|line| line.trim()).filter(|line| says_more(line)) {
        let has_label = LABEL.is_match(line);
        let is_error = has_label || is_announced || COMPLAINT.is_match(line);
        // As after `Caused by:`, the message is on the next line.
        is_announced = is_error && line.ends_with(':');
        if is_error && !is_announced {
            labelled.extend(has_label.then_some(line));
            all.push(line);
        }
    }
    let ends = [labelled.first(), labelled.last(), all.last()].into_iter().flatten();
    let mut errors = Vec::new();
    for error in ends.chain(&labelled).chain(&all).take(MOST_TRIED).filter_map(|line| telling(line))
    {
        if errors.len() < MAX_STRETCHES && !errors.contains(&error) {
            errors.push(error);
        }
    }
    errors
}

fn says_more(line: &str) -> bool {
    line.contains(char::is_alphabetic) && !ROUTINE.is_match(line)
}

/// The line without its incidentals, if that leaves anything to look for.
fn telling(line: &str) -> Option<String> {
    let bare = INCIDENTAL.replace_all(&line[..line.floor_char_boundary(4 * MAX_LINE_BYTES)], " ");
    let bare = Vec::from_iter(bare.split_whitespace()).join(" ");
    let bare = bare[..bare.floor_char_boundary(MAX_LINE_BYTES)].trim_matches([' ', ':', '=']);
    Prompt::parse(bare).map(|_| bare.to_owned())
}

impl Passage {
    /// Whether it has some of this error word for word. Whoever notes a trap quotes the clause
    /// that matters, which may be too little of the line to bear on all of it.
    pub fn quotes(&self, error: &str) -> bool {
        let spaced =
            |text: &str| Vec::from_iter(words(text).map(|(_, word)| word.to_lowercase() + " "));
        let texts = self.fields().into_iter().map(|(_, text)| text);
        let shown = format!(" {}", String::from_iter(texts.flat_map(spaced)));
        let [fewest, most] = QUOTED_WORDS;
        error.split(": ").map(spaced).any(|clause| {
            let mut runs = clause.windows(clause.len().clamp(fewest, most)).map(<[_]>::concat);
            runs.any(|run| shown.contains(&format!(" {run}")) && Prompt::parse(&run).is_some())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_picked_from_what_tools_print() {
        let cargo = "Exit code 101\n   Compiling error-chain v0.1.0\nwarning: unknown lint\n\
            error: linking with `cc` failed\n  = note: /usr/bin/ld: cannot find -lpq: No such file or directory\n\
            collect2: error: ld returned 1 exit status\nerror: could not compile `app` due to 1 previous error";
        let python = "Traceback (most recent call last):\r\n  File \"/app/error.py\", line 3\r\n    import yaml\r\n\
            ModuleNotFoundError: No module named 'yaml'\r\n";
        let panic = "test invalid_cards ... ok\nthread 'a' panicked at src/a.rs:4:9:\nthe ledger is sealed\n\
            test result: FAILED. 1 passed; 1 failed";
        let node = "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at onError (node:net:1:2)";
        for (output, expected) in [
            (cargo, &["linking with `cc` failed", "ld: cannot find -lpq"][..]),
            (python, &["ModuleNotFoundError: No module named 'yaml'"]),
            (panic, &["the ledger is sealed"]),
            (node, &["connect ECONNREFUSED"]),
            (
                "Error: unsupported {\n  code: 'ERR_OSSL_EVP'\n}",
                &["unsupported {", "code: 'ERR_OSSL_EVP'"],
            ),
            ("exec /app/server: exec format error", &["exec server: exec format error"]),
            ("opening\nthe vault is sealed\nmake: *** [all] Error 2", &["the vault is sealed"]),
            ("Exit code 1\nError: tests failed\n\n", &[]),
            ("", &[]),
        ] {
            assert_eq!(error_stretches(output), expected, "{output}");
        }
    }
}
