//! Shorter forms of a diff, for readers who pay by the token.

use std::collections::HashSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{SectionChange, SectionDiff, Status, near_changes};
use crate::model::Heading;

/// Stands for unchanged lines that were left out between two changes.
const GAP: &str = "@@";

/// `Changes` has the changed sections only, and of those the changed lines with one line of context.
/// `Summary` has statuses and line counts.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Serialize,
    Deserialize,
    JsonSchema,
    ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    #[default]
    Full,
    Changes,
    Summary,
}

impl SectionDiff {
    /// Leaves only the sections that have this heading on either side, and says if there are any.
    pub fn narrow(&mut self, typed: &str) -> bool {
        // With no sections to tell apart, the whole file is the answer.
        if self.parse_fallback {
            return true;
        }
        let names = |part: &SectionChange| {
            part.old_heading.clone().into_iter().chain([part.heading.clone()])
        };
        let all: Vec<_> = self.preamble.iter().chain(&self.sections).flat_map(names).collect();
        let found = Heading::parse(typed).find(all.iter().map(|name| Heading::parse(name)));
        let found: HashSet<_> = found.into_iter().map(|at| &all[at]).collect();
        let is_named = |part: &SectionChange| names(part).any(|name| found.contains(&name));
        (self.frontmatter, self.form) = Default::default();
        self.preamble.take_if(|preamble| !is_named(preamble));
        self.sections.retain(is_named);
        !found.is_empty()
    }

    /// Drops detail. A diff may be reduced again, from `Changes` to `Summary`.
    pub fn reduce(&mut self, detail: Detail) {
        if detail == Detail::Full {
            return;
        }
        if detail == Detail::Changes {
            self.preamble.take_if(|preamble| preamble.status == Status::Unchanged);
            self.sections.retain(SectionChange::is_changed);
        } else {
            self.form.iter_mut().for_each(|change| change.line_diff = Arc::default());
        }
        self.preamble
            .iter_mut()
            .chain(&mut self.sections)
            .for_each(|section| section.reduce(detail));
    }
}

impl SectionChange {
    fn reduce(&mut self, detail: Detail) {
        if self.status != Status::Unchanged && self.lines_added.is_none() {
            self.line_diff = self.marked_lines();
            let count = |mark| {
                Some(self.line_diff.split('\n').filter(|line| line.starts_with(mark)).count())
            };
            (self.lines_added, self.lines_removed) = (count('+'), count('-'));
        }
        (self.from, self.to) = Default::default();
        self.line_diff = if detail == Detail::Changes {
            shortened(&self.line_diff).into()
        } else {
            Arc::default()
        };
    }
}

pub(super) fn shortened(line_diff: &str) -> String {
    let lines: Vec<_> = line_diff.split('\n').collect();
    let mut shown = near_changes(&lines, 1);
    shown.pop_if(|last| last.is_none());
    let shown = shown.into_iter().skip_while(Option::is_none);
    Vec::from_iter(shown.map(|at| at.map_or(GAP, |at| lines[at]))).join("\n")
}
