//! Changed lines with a little context, and in colour, the changed words within them.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use dissimilar::Chunk;

use super::{clean, paint};
use crate::model::diff::near_changes;

const CONTEXT_LINES: usize = 2;
/// The character differ has no deadline, so it gets only short lines, and only so many.
const MAX_LINE_BYTES: usize = 2048;
const MAX_HIGHLIGHTED_BYTES: usize = 256 << 10;

/// Renders lines marked `- `, `+ ` or with two spaces.
pub fn patch(line_diff: &str, colour: bool) -> String {
    let cleaned = clean(line_diff);
    let lines: Vec<_> = cleaned.lines().collect();
    let marks = if colour { highlights(&lines) } else { vec![Vec::new(); lines.len()] };
    let line = |at: usize| painted(lines[at].trim_end_matches(' '), &marks[at], colour) + "\n";
    near_changes(&lines, CONTEXT_LINES)
        .into_iter()
        .map(|at| at.map_or("  …\n".into(), line))
        .collect()
}

/// For each line, the spans in which it differs from its counterpart.
pub fn highlights(lines: &[&str]) -> Vec<Vec<Range<usize>>> {
    let mut marks = vec![Vec::new(); lines.len()];
    let run =
        |from: usize, sign| lines[from..].iter().take_while(|line| line.starts_with(sign)).count();
    let (mut at, mut spent) = (0, 0);
    while at < lines.len() {
        let removed = run(at, "- ");
        let added = run(at + removed, "+ ");
        for old in at..at + removed.min(added) {
            let (before, after) =
                (lines[old].trim_end_matches(' '), lines[old + removed].trim_end_matches(' '));
            let longest = before.len().max(after.len());
            if longest <= MAX_LINE_BYTES && spent < MAX_HIGHLIGHTED_BYTES {
                spent += longest;
                (marks[old], marks[old + removed]) = changed_words(before, after);
            }
        }
        at += (removed + added).max(1);
    }
    marks
}

/// Both lines start with their one-byte sign.
fn changed_words(old: &str, new: &str) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let (mut in_old, mut in_new, mut old_at, mut new_at) = (Vec::new(), Vec::new(), 1, 1);
    for chunk in dissimilar::diff(&old[1..], &new[1..]) {
        let (removed, added) = match chunk {
            Chunk::Equal(text) => {
                (old_at, new_at) = (old_at + text.len(), new_at + text.len());
                continue;
            }
            Chunk::Delete(text) => (text.len(), 0),
            Chunk::Insert(text) => (0, text.len()),
        };
        mark(&mut in_old, old, old_at..old_at + removed);
        mark(&mut in_new, new, new_at..new_at + added);
        (old_at, new_at) = (old_at + removed, new_at + added);
    }
    (in_old, in_new)
}

/// Adds a span, widened to whole words in the scripts that space them.
fn mark(marks: &mut Vec<Range<usize>>, line: &str, span: Range<usize>) {
    let in_word = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
    let changed = &line[span.clone()];
    let start = if changed.starts_with(in_word) {
        line[..span.start].trim_end_matches(in_word).len()
    } else {
        span.start
    };
    let end = if changed.ends_with(in_word) {
        line.len() - line[span.end..].trim_start_matches(in_word).len()
    } else {
        span.end
    };
    match marks.last_mut() {
        Some(last) if start <= last.end => last.end = last.end.max(end),
        _ if start < end => marks.push(start..end),
        _ => {}
    }
}

fn painted(line: &str, marks: &[Range<usize>], colour: bool) -> String {
    let style = match line.as_bytes().first() {
        Some(b'+') => AnsiColor::Green.on_default(),
        Some(b'-') => AnsiColor::Red.on_default(),
        _ => Style::new(),
    };
    let (mut text, mut at) = (String::new(), 0);
    for span in marks {
        text += &paint(&line[at..span.start], style, colour);
        text += &paint(&line[span.clone()], style.invert(), colour);
        at = span.end;
    }
    text + &paint(&line[at..], style, colour)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_are_highlighted() {
        let (old, new) = ("- Bill them monthly, in März", "+ Bill them yearly, in März");
        let (in_old, in_new) = changed_words(old, new);
        assert_eq!((&old[in_old[0].clone()], &new[in_new[0].clone()]), ("monthly", "yearly"));
    }

    #[test]
    fn distant_context_is_left_out() {
        assert_eq!(patch("  a\n  b\n  c\n  d\n- e\n+ f", false), "  …\n  c\n  d\n- e\n+ f\n");
    }

    #[test]
    fn colour_never_changes_the_text() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut line = || -> String {
            (0..random.usize(0..12))
                .map(|_| random.choice(["a", "b", " ", "é", "è", "語", "."]).unwrap())
                .collect()
        };
        for _ in 0..2000 {
            let lines = format!("- {}\n+ {}", line(), line());
            assert_eq!(clean(&patch(&lines, true)), patch(&lines, false));
        }
    }
}
