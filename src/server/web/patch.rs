//! A line diff as rows to draw: changed words marked, and long unchanged stretches folded.

use std::ops::Range;

use askama::Template;

use super::text;
use crate::model::render::{highlights, realigned};

const CONTEXT_LINES: usize = 3;
/// A fold takes a row itself, so hiding fewer lines than this gains nothing.
const MIN_FOLDED_LINES: usize = 3;

/// How many more changed lines one view may draw.
pub struct Allowance(usize);

impl Default for Allowance {
    fn default() -> Self {
        Self(10_000)
    }
}

#[derive(Template)]
#[template(path = "patch.html")]
pub struct Patch {
    rows: Vec<Row>,
    /// Lines past the allowance.
    omitted: usize,
}

enum Row {
    Added(Vec<Piece>),
    Removed(Vec<Piece>),
    Same(String),
    Folded(usize, String),
    /// Lines that the diff itself left out.
    Gap,
}

pub struct Piece {
    pub text: String,
    pub is_marked: bool,
}

impl Patch {
    /// `line_diff` has lines marked `- `, `+ ` or with two spaces.
    pub fn new(line_diff: &str, allowance: &mut Allowance) -> Self {
        let mut all = line_diff.lines();
        let mut lines = Vec::new();
        while allowance.0 > 0
            && let Some(line) = all.next()
        {
            allowance.0 -= usize::from(!line.starts_with(' '));
            lines.push(line);
        }
        let lines = realigned(&lines);
        let lines = Vec::from_iter(lines.iter().map(|line| &**line));
        let (marks, mut rows, mut at) = (highlights(&lines), Vec::new(), 0);
        for run in lines.chunk_by(|one, next| one.starts_with(' ') && next.starts_with(' ')) {
            let words = || pieces(run[0], 2, &marks[at]);
            match run[0].get(..2) {
                Some("+ ") => rows.push(Row::Added(words())),
                Some("- ") => rows.push(Row::Removed(words())),
                Some("  ") => rows.extend(unchanged(run, at == 0, at + run.len() == lines.len())),
                _ => rows.push(Row::Gap),
            }
            at += run.len();
        }
        Self { rows, omitted: all.count() }
    }
}

/// Context is shown only on a side that has a change.
fn unchanged(run: &[&str], is_first: bool, is_last: bool) -> Vec<Row> {
    let join = |lines: &[&str]| {
        lines.iter().flat_map(|line| [line.get(2..).unwrap_or_default(), "\n"]).collect::<String>()
    };
    let [head, tail] = [is_first, is_last].map(|is_end| if is_end { 0 } else { CONTEXT_LINES });
    if run.len() < head + MIN_FOLDED_LINES + tail {
        return vec![Row::Same(join(run))];
    }
    let (head, rest) = run.split_at(head);
    let (hidden, tail) = rest.split_at(rest.len() - tail);
    let shown = |lines: &[&str]| (!lines.is_empty()).then(|| Row::Same(join(lines)));
    [shown(head), Some(Row::Folded(hidden.len(), join(hidden))), shown(tail)]
        .into_iter()
        .flatten()
        .collect()
}

/// Cuts `text`, from `start` on, at the edges of `marks`. Those are in order and may overlap.
pub fn pieces(text: &str, start: usize, marks: &[Range<usize>]) -> Vec<Piece> {
    let (mut pieces, mut done) = (Vec::new(), start);
    let edges = marks.iter().flat_map(|mark| [(mark.start, false), (mark.end, true)]);
    for (end, is_marked) in edges.chain([(text.len(), false)]) {
        if let Some(piece) = text.get(done..end).filter(|piece| !piece.is_empty()) {
            pieces.push(Piece { text: piece.to_owned(), is_marked });
            done = end;
        }
    }
    pieces
}
