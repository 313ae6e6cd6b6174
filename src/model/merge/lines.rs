//! Three-way merge by line, for a part that both sides changed.

use super::{Side, Three, items};
use crate::model::diff::{LineEdit, line_edits};

/// A line less its line end.
pub fn bare(line: &str) -> &str {
    line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}

/// Appends lines, first ending the last one there if it was the end of its file.
pub fn append(text: &mut String, lines: &str) {
    if !(lines.is_empty() || text.is_empty() || text.ends_with('\n')) {
        let crlf = text.rfind('\n').map_or(lines.contains("\r\n"), |at| text[..at].ends_with('\r'));
        text.push_str(if crlf { "\r\n" } else { "\n" });
    }
    text.push_str(lines);
}

/// If one side converted the whole file's line ends, the other's new lines are converted too.
pub fn with_agreed_endings(merged: String, texts: Three<&str>) -> String {
    let uses_crlf = |text: &str| match text.matches("\r\n").count() {
        0 => Some(false),
        count => (count == text.matches('\n').count()).then_some(true),
    };
    match texts.map(uses_crlf).all().map(Three::either) {
        Some(true) => merged.replace("\r\n", "\n").replace('\n', "\r\n"),
        Some(false) => merged.replace("\r\n", "\n"),
        None => merged,
    }
}

/// `None` if the two sides' changes overlap.
pub fn merge(texts: Three<&str>) -> Option<String> {
    if let Some(text) = texts.agreed() {
        return Some(text.to_owned());
    }
    let lines = texts.map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let compared =
        lines.as_ref().map(|lines| lines.iter().map(|line| bare(line)).collect::<Vec<_>>());
    let mut theirs = line_edits(&compared.base, &compared.theirs).into_iter().peekable();
    let mut mine = line_edits(&compared.base, &compared.mine).into_iter().peekable();
    let mut merger = Merger {
        lines: lines.as_ref().map(Vec::as_slice),
        at: Three::default(),
        text: String::new(),
    };
    loop {
        let first = match (theirs.peek(), mine.peek()) {
            (None, None) => break,
            (Some(t), Some(m)) if t.old == m.old => {
                merger.apply_both(&theirs.next()?, &mine.next()?)?;
                continue;
            }
            (Some(t), Some(m)) if t.old.end <= m.old.start => {
                merger.may_precede((Side::Theirs, t), (Side::Mine, m))?
            }
            (Some(t), Some(m)) if m.old.end <= t.old.start => {
                merger.may_precede((Side::Mine, m), (Side::Theirs, t))?
            }
            (Some(_), Some(_)) => return None,
            (Some(_), None) => Side::Theirs,
            (None, Some(_)) => Side::Mine,
        };
        merger.apply(first, &if first == Side::Theirs { theirs.next() } else { mine.next() }?);
    }
    merger.keep_until(lines.base.len());
    Some(merger.text)
}

struct Merger<'a> {
    lines: Three<&'a [&'a str]>,
    /// The next line to read in each version.
    at: Three<usize>,
    text: String,
}

impl<'a> Merger<'a> {
    fn new_lines(&self, side: Side, edit: &LineEdit) -> &'a [&'a str] {
        &self.lines.side(side)[edit.new.clone()]
    }

    /// Copies the lines that neither side changed, but perhaps for their line ends.
    fn keep_until(&mut self, end: usize) {
        while self.at.base < end {
            append(&mut self.text, self.lines.zip(self.at).map(|(lines, at)| lines[at]).either());
            self.at = self.at.map(|at| at + 1);
        }
    }

    fn write(&mut self, lines: &[&str]) {
        lines.iter().for_each(|line| append(&mut self.text, line));
    }

    fn apply(&mut self, side: Side, edit: &LineEdit) {
        self.keep_until(edit.old.start);
        self.write(self.new_lines(side, edit));
        self.at = self.at.map(|at| at + edit.old.len());
        match side {
            Side::Theirs => self.at.theirs = edit.new.end,
            Side::Mine => self.at.mine = edit.new.end,
        }
    }

    /// Two edits of the very same lines combine if they agree but for items that they append.
    fn apply_both(&mut self, theirs: &LineEdit, mine: &LineEdit) -> Option<()> {
        let (their_lines, my_lines) =
            (self.new_lines(Side::Theirs, theirs), self.new_lines(Side::Mine, mine));
        self.keep_until(theirs.old.start);
        self.at = Three { base: theirs.old.end, theirs: theirs.new.end, mine: mine.new.end };
        if same(their_lines, my_lines) {
            self.write(their_lines);
            return Some(());
        }
        let (replacement, their_items) = their_lines.split_at_checked(theirs.old.len())?;
        let (my_replacement, my_items) = my_lines.split_at_checked(mine.old.len())?;
        same(replacement, my_replacement).then_some(())?;
        self.write(replacement);
        let items = items::combine(self.text.lines().next_back(), their_items, my_items)?;
        self.write(&items);
        Some(())
    }

    /// Edits of neighbouring lines both apply, unless it takes a guess to say how they fit together.
    fn may_precede(
        &self,
        (side, first): (Side, &LineEdit),
        (other, second): (Side, &LineEdit),
    ) -> Option<Side> {
        if first.old.end < second.old.start {
            return Some(side);
        }
        let (first_lines, second_lines) =
            (self.new_lines(side, first), self.new_lines(other, second));
        let grows = |edit: &LineEdit| edit.new.len() > edit.old.len();
        let both_add_here =
            grows(first) && grows(second) && !items::are_distinct(first_lines, second_lines);
        // What was added below a line that is gone would end up below another.
        let orphaned = first.new.is_empty()
            && second.old.is_empty()
            && second_lines[0].starts_with([' ', '\t']);
        (!both_add_here && !orphaned).then_some(side)
    }
}

pub fn same(a: &[&str], b: &[&str]) -> bool {
    a.iter().map(|line| bare(line)).eq(b.iter().map(|line| bare(line)))
}
