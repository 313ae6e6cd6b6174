//! Changed lines with a little context, and in colour, the changed words within them.

use std::ops::Range;

use anstyle::{AnsiColor, Style};

use super::{clean, highlights, paint, realigned};
use crate::model::diff::near_changes;

const CONTEXT_LINES: usize = 2;

/// Renders lines marked `- `, `+ ` or with two spaces.
pub fn patch(line_diff: &str, colour: bool) -> String {
    let cleaned = clean(line_diff);
    let lines = realigned(&Vec::from_iter(cleaned.lines()));
    let lines = Vec::from_iter(lines.iter().map(|line| &**line));
    let marks = if colour { highlights(&lines) } else { vec![Vec::new(); lines.len()] };
    let line = |at: usize| painted(lines[at].trim_end_matches(' '), &marks[at], colour) + "\n";
    near_changes(&lines, CONTEXT_LINES)
        .into_iter()
        .map(|at| at.map_or("  …\n".into(), line))
        .collect()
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
