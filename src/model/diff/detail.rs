//! Shorter forms of a diff, for readers who pay by the token.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{SectionChange, SectionDiff, Status, line_diff};

/// Stands for unchanged lines that were left out between two changes.
const GAP: &str = "@@";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    #[default]
    Full,
    /// Changed sections only, and of those the changed lines with one line of context.
    Changes,
    /// Statuses and line counts.
    Summary,
}

impl SectionDiff {
    /// Drops detail. A diff may be reduced again, from `Changes` to `Summary`.
    pub fn reduce(&mut self, detail: Detail) {
        if detail == Detail::Full {
            return;
        }
        if detail == Detail::Changes {
            self.preamble.take_if(|preamble| preamble.status == Status::Unchanged);
            self.sections.retain(|section| section.status != Status::Unchanged);
        }
        self.preamble
            .iter_mut()
            .chain(&mut self.sections)
            .for_each(|section| section.reduce(detail));
    }
}

impl SectionChange {
    fn reduce(&mut self, detail: Detail) {
        let (from, to) = (std::mem::take(&mut self.from), std::mem::take(&mut self.to));
        if self.status != Status::Unchanged && self.lines_added.is_none() {
            if matches!(self.status, Status::Added | Status::Removed) {
                self.line_diff = line_diff(&from, &to).into();
            }
            let count = |mark| {
                Some(self.line_diff.split('\n').filter(|line| line.starts_with(mark)).count())
            };
            (self.lines_added, self.lines_removed) = (count('+'), count('-'));
        }
        self.line_diff = if detail == Detail::Changes {
            near_changes(&self.line_diff).into()
        } else {
            Arc::default()
        };
    }
}

fn near_changes(line_diff: &str) -> String {
    let lines: Vec<_> = line_diff.split('\n').collect();
    let is_change = |at: usize| lines.get(at).is_some_and(|line| line.starts_with(['+', '-']));
    let (mut shown, mut last) = (Vec::new(), None);
    for at in (0..lines.len()).filter(|&at| (at.saturating_sub(1)..=at + 1).any(is_change)) {
        shown.extend(last.replace(at).filter(|last| last + 1 < at).map(|_| GAP));
        shown.push(lines[at]);
    }
    shown.join("\n")
}
