//! The two deltas together: what they agree on, and the sections that their changes fall in.

use std::collections::HashMap;

use super::delta::Delta;
use super::hunk::Hunk;
use super::layout::{Layout, Line};
use super::{Side, Three};

/// Where a line is in each version.
pub type Places = Three<Option<usize>>;

pub struct Sides<'l, 'a> {
    pub base: &'l Layout<'a>,
    theirs: Delta<'l, 'a>,
    mine: Delta<'l, 'a>,
    /// By line of the base, the line that begins its section.
    section_starts: Vec<usize>,
}

/// What a clash is about, and a side is chosen for. They sort in page order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Section {
    /// The line of the base that begins it, or that a new one follows.
    pub line: usize,
    /// For a new one, who added it and at which of their lines.
    pub added: Option<(Side, usize)>,
}

impl<'l, 'a> Sides<'l, 'a> {
    pub fn new(layouts: Three<&'l Layout<'a>>) -> Self {
        let base = layouts.base;
        let (mut start, title) = (0, base.title());
        let section_starts = base.iter().enumerate().map(|(at, line)| {
            if starts_section(line) && Some(at) != title {
                start = at;
            }
            start
        });
        let mut sides = Self {
            base,
            theirs: Delta::new(base, layouts.theirs),
            mine: Delta::new(base, layouts.mine),
            section_starts: section_starts.collect(),
        };
        sides.split_off_what_follows_agreement();
        sides.mark_agreed();
        sides
    }

    pub fn of(&self, side: Side) -> &Delta<'l, 'a> {
        match side {
            Side::Theirs => &self.theirs,
            Side::Mine => &self.mine,
        }
    }

    pub fn layouts(&self) -> Three<&'l Layout<'a>> {
        Three { base: self.base, theirs: self.theirs.text, mine: self.mine.text }
    }

    /// Where a line of the base is in each version.
    pub fn places(&self, line: usize) -> Places {
        Three {
            base: Some(line),
            theirs: self.theirs.links.to[line],
            mine: self.mine.links.to[line],
        }
    }

    pub fn section_at(&self, line: usize) -> Section {
        Section { line: self.section_starts[line], added: None }
    }

    pub fn section_of(&self, side: Side, change: &Hunk) -> Section {
        let delta = self.of(side);
        if delta.lines(change).first().is_some_and(starts_section) && !delta.splits(change) {
            Section { line: change.old.start - 1, added: Some((side, change.new.start)) }
        } else {
            self.section_at(change.old.end - 1)
        }
    }

    /// The nearest heading over a side's line that the base has too.
    pub fn old_ancestor(&self, side: Side, line: usize) -> Option<usize> {
        let delta = self.of(side);
        delta.text.ancestors(line).find_map(|heading| delta.links.from[heading])
    }

    /// Where both rewrote lines alike and then went on differently, the rest is two insertions.
    fn split_off_what_follows_agreement(&mut self) {
        let split = |own: &Delta, other: &Delta| {
            let mut changes = Vec::new();
            for change in &own.changes {
                let Hunk { old, new, .. } = change.clone();
                let starts_alike = other.change_of(old.start).is_some_and(|twin| {
                    let [ours, theirs] =
                        [own.lines(change), other.lines(twin)].map(|lines| lines.get(..old.len()));
                    twin.old == old && ours.zip(theirs).is_some_and(|(a, b)| same(a, b))
                });
                let cut = new.start + old.len();
                let is_reworded_later = || {
                    let rest = Hunk::new(old.end..old.end, cut..new.end);
                    old.clone().any(|line| own.rewords(line, &rest))
                };
                if starts_alike && change.grows() && !is_reworded_later() {
                    changes.push(Hunk::new(old.clone(), new.start..cut));
                    changes.push(Hunk::new(old.end..old.end, cut..new.end));
                } else {
                    changes.push(change.clone());
                }
            }
            changes
        };
        (self.theirs.changes, self.mine.changes) =
            (split(&self.theirs, &self.mine), split(&self.mine, &self.theirs));
    }

    fn mark_agreed(&mut self) {
        let key = |side: Side, change: &Hunk| {
            (change.old.clone(), Vec::from_iter(self.of(side).text.texts(change.new.clone())))
        };
        let mut theirs = HashMap::<_, Vec<usize>>::new();
        for (at, change) in self.theirs.changes.iter().enumerate().rev() {
            theirs.entry(key(Side::Theirs, change)).or_default().push(at);
        }
        let mine = self.mine.changes.iter().enumerate();
        let twins: Vec<_> = mine
            .filter_map(|(at, change)| Some((theirs.get_mut(&key(Side::Mine, change))?.pop()?, at)))
            .collect();
        for (theirs, mine) in twins {
            self.theirs.changes[theirs].is_agreed = true;
            self.mine.changes[mine].is_agreed = true;
        }
    }
}

/// Deeper headings are part of the section that they stand in, as they are in a diff.
pub fn starts_section(line: &Line) -> bool {
    matches!(line.level, Some(1 | 2))
}

fn same(a: &[Line], b: &[Line]) -> bool {
    a.iter().map(Line::text).eq(b.iter().map(Line::text))
}
