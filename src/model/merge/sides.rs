//! The two revisions together: what they agree on, and the sections that their changes fall in.

use std::collections::HashMap;

use super::{
    Side, Three,
    layout::{Layout, Line},
    revision::{Change, Revision},
};

pub struct Sides<'l, 'a> {
    pub base: &'l Layout<'a>,
    theirs: Revision<'l, 'a>,
    mine: Revision<'l, 'a>,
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
        let mut start = 0;
        let section_starts = base.iter().enumerate().map(|(at, line)| {
            if starts_section(line) {
                start = at;
            }
            start
        });
        let mut sides = Self {
            base,
            theirs: Revision::new(base, layouts.theirs),
            mine: Revision::new(base, layouts.mine),
            section_starts: section_starts.collect(),
        };
        sides.split_off_what_follows_agreement();
        sides.mark_agreed();
        sides
    }

    pub fn of(&self, side: Side) -> &Revision<'l, 'a> {
        match side {
            Side::Theirs => &self.theirs,
            Side::Mine => &self.mine,
        }
    }

    pub fn layouts(&self) -> Three<&'l Layout<'a>> {
        Three { base: self.base, theirs: self.theirs.text, mine: self.mine.text }
    }

    /// Where a line of the base is in each version.
    pub fn places(&self, line: usize) -> Three<Option<usize>> {
        Three {
            base: Some(line),
            theirs: self.theirs.links.to[line],
            mine: self.mine.links.to[line],
        }
    }

    pub fn section_at(&self, line: usize) -> Section {
        Section { line: self.section_starts[line], added: None }
    }

    pub fn section_of(&self, side: Side, change: &Change) -> Section {
        let revision = self.of(side);
        let is_section = |line: &Line| line.level.is_some_and(|level| level <= 2);
        if revision.lines(change).first().is_some_and(is_section) && !revision.splits(change) {
            Section { line: change.old.start - 1, added: Some((side, change.new.start)) }
        } else {
            self.section_at(change.old.end - 1)
        }
    }

    /// The nearest heading over a side's line that the base has too.
    pub fn old_ancestor(&self, side: Side, line: usize) -> Option<usize> {
        let revision = self.of(side);
        revision.text.ancestors(line).find_map(|heading| revision.links.from[heading])
    }

    /// Where both rewrote lines alike and then went on differently, the rest is two insertions.
    fn split_off_what_follows_agreement(&mut self) {
        let split = |own: &Revision, other: &Revision| {
            let mut changes = Vec::new();
            for change in &own.changes {
                let Change { old, new, .. } = change.clone();
                let starts_alike = other.change_of(old.start).is_some_and(|twin| {
                    let [ours, theirs] =
                        [own.lines(change), other.lines(twin)].map(|lines| lines.get(..old.len()));
                    twin.old == old && ours.zip(theirs).is_some_and(|(a, b)| same(a, b))
                });
                if starts_alike && change.grows() {
                    let cut = new.start + old.len();
                    changes.push(Change::new(old.clone(), new.start..cut));
                    changes.push(Change::new(old.end..old.end, cut..new.end));
                } else {
                    changes.push(change.clone());
                }
            }
            changes
        };
        (self.theirs.changes, self.mine.changes) =
            (split(&self.theirs, &self.mine), split(&self.mine, &self.theirs));
    }

    /// A new section is the same one wherever under its parent each side put it.
    fn mark_agreed(&mut self) {
        let key = |side: Side, change: &Change| {
            let revision = self.of(side);
            let stands_alone = revision.adds_section(change) && !revision.splits(change);
            let parent = stands_alone.then(|| self.old_ancestor(side, change.new.start));
            let place = (!stands_alone).then(|| change.old.clone());
            (parent, place, Vec::from_iter(revision.text.texts(change.new.clone())))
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

/// A clash is named as a diff names sections.
pub fn starts_section(line: &Line) -> bool {
    line.is_heading() && line.raw.starts_with("## ")
}

fn same(a: &[Line], b: &[Line]) -> bool {
    a.iter().map(Line::text).eq(b.iter().map(Line::text))
}
