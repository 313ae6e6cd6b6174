//! What one side did to the base: changes at places in the base, and a new order for its lines.
//!
//! Keeping the two apart is what lets one side's change travel with text that the other moved.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::align::{Alignment, align};
use super::hunk::Hunk;
use super::items;
use super::layout::{Layout, Line};
use super::links::{Links, in_order};
use super::moves::{self, Move};

/// Which of its two neighbours a change belongs with.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaning {
    Above,
    Below,
    Both,
}

pub struct Delta<'l, 'a> {
    pub base: &'l Layout<'a>,
    pub text: &'l Layout<'a>,
    pub links: Links,
    pub doubtful: Vec<bool>,
    pub is_closed: Vec<bool>,
    pub is_repeated: Vec<bool>,
    /// In the base's order.
    pub changes: Vec<Hunk>,
    /// By line of the base, the one that follows it in this side's order.
    pub next: Vec<usize>,
    /// By line of the base: whether it is among the fewest whose moving explains that order.
    pub moved: Vec<bool>,
    /// The moves that `changes` have as a removal and an addition.
    pub unfollowed: Vec<Move>,
    /// The lines that those moves added.
    arrivals: HashSet<usize>,
    new_words: OnceCell<HashMap<u64, usize>>,
}

impl<'l, 'a> Delta<'l, 'a> {
    pub fn new(base: &'l Layout<'a>, text: &'l Layout<'a>) -> Self {
        let Alignment { links, doubtful, is_closed, is_repeated } = align(base, text);
        let (mut changes, mut next) = (Vec::new(), Vec::from_iter(1..=base.len()));
        let pairs = links.pairs();
        let (staying, mut moved) = (in_order(&pairs), vec![false; base.len()]);
        for (&(from, to), &(end, _)) in pairs.iter().zip(&pairs[1..]) {
            let follower = (to + 1..text.len()).find_map(|at| Some((links.from[at]?, at)));
            let (follower, new_end) = follower.unwrap_or((base.end(), text.end()));
            changes.extend(changes_between(base, from + 1..end, text, to + 1..new_end));
            // Lines that are gone go along with the last one before them that is not.
            next[end - 1] = follower;
            moved[from..end].fill(staying.binary_search(&(from, to)).is_err());
        }
        let unfollowed = moves::find(base, text, &changes);
        Self {
            base,
            text,
            links,
            doubtful,
            is_closed,
            is_repeated,
            arrivals: unfollowed.iter().map(|found| found.to).collect(),
            unfollowed,
            changes,
            next,
            moved,
            new_words: OnceCell::new(),
        }
    }

    pub fn lines(&self, change: &Hunk) -> &'l [Line<'a>] {
        &self.text[change.new.clone()]
    }

    pub fn adds_section(&self, change: &Hunk) -> bool {
        self.lines(change).first().is_some_and(Line::is_heading)
    }

    /// Whether a new heading has old text under it.
    pub fn splits(&self, change: &Hunk) -> bool {
        self.adds_section(change) && !self.text[change.new.end].is_heading()
    }

    /// Whether a line of the base no longer follows the one above it.
    pub fn parts_above(&self, line: usize) -> bool {
        self.next[line - 1] != line
    }

    pub fn renames(&self, line: usize) -> bool {
        self.links.to[line].is_some_and(|to| self.text[to].text() != self.base[line].text())
    }

    /// Whether a line is under another heading, be it by a move, a split or a join.
    pub fn rehomed(&self, line: usize) -> bool {
        let parent = self.links.to[self.base[line].parent];
        self.links.to[line].is_some_and(|to| parent != Some(self.text[to].parent))
    }

    /// Whether old text has left a heading or come to it. A new name may then no longer fit.
    pub fn regroups(&self, heading: usize) -> bool {
        let now = self.links.to[heading];
        let is_elsewhere = |found: &Move| Some(self.text[found.to].parent) != now;
        let has_left =
            |at| self.rehomed(at) || self.unfollowed_move_of(at).is_some_and(is_elsewhere);
        let has_come =
            |at: usize| self.links.from[at].is_some_and(|from| self.base[from].parent != heading);
        self.base.body(heading).any(has_left)
            || now.is_some_and(|to| self.text.body(to).any(has_come))
    }

    /// Whether a line was moved to another heading.
    pub fn took_away(&self, line: usize) -> bool {
        self.moved[line] && self.rehomed(line)
    }

    pub fn unfollowed_move_of(&self, line: usize) -> Option<&Move> {
        let at = self.unfollowed.binary_search_by_key(&line, |found| found.from).ok()?;
        Some(&self.unfollowed[at])
    }

    /// Whether this side's line is an old one that came by an unfollowed move.
    pub fn has_arrived(&self, line: usize) -> bool {
        self.arrivals.contains(&line)
    }

    /// Whether what a change writes is its old lines rewritten, and not other text in their place.
    pub fn is_edit(&self, change: &Hunk) -> bool {
        let ends = |lines: &[Line]| [lines.first(), lines.last()].map(|line| items::shape(line?));
        ends(&self.base[change.old.clone()]) == ends(self.lines(change))
            && (!change.grows() || self.rewords(change.old.start, change))
            && change.old.clone().all(|line| self.unfollowed_move_of(line).is_none())
            && change.new.clone().all(|line| !self.has_arrived(line))
    }

    /// By line of this side, the change that wrote it.
    pub fn writers(&self) -> HashMap<usize, &Hunk> {
        self.changes
            .iter()
            .flat_map(|change| change.new.clone().map(move |at| (at, change)))
            .collect()
    }

    /// The changes that replace or remove any of these lines, or stand between two of them.
    pub fn changes_in(&self, lines: &Range<usize>) -> &[Hunk] {
        let rest =
            &self.changes[self.changes.partition_point(|change| change.old.end <= lines.start)..];
        &rest[..rest.partition_point(|change| change.old.start < lines.end)]
    }

    /// The change that replaces or removes a line.
    pub fn change_of(&self, line: usize) -> Option<&Hunk> {
        self.changes_in(&(line..line + 1)).first()
    }

    /// What is put in above a line of the base.
    pub fn insertions_above(&self, line: usize) -> &[Hunk] {
        let rest = &self.changes[self
            .changes
            .partition_point(|change| (change.old.start, change.old.end) < (line, line))..];
        &rest[..rest.partition_point(|change| change.old.end == line)]
    }

    pub fn splits_above(&self, line: usize) -> bool {
        self.insertions_above(line).last().is_some_and(|last| self.splits(last))
    }

    /// Whether this side's line has no blank line and no heading between it and the one above.
    pub fn is_joined(&self, line: usize) -> bool {
        self.text[line].gap.is_empty() && !self.text[line].is_heading()
    }

    /// Which of its neighbours inserted text belongs with.
    pub fn leaning(&self, change: &Hunk) -> Leaning {
        let ends_section =
            self.base[change.old.end].is_heading() || self.text[change.new.end].is_heading();
        match (self.is_joined(change.new.start), self.is_joined(change.new.end)) {
            _ if ends_section => Leaning::Above,
            (true, false) => Leaning::Above,
            (false, true) if !self.hangs_under_item(change) => Leaning::Below,
            _ => Leaning::Both,
        }
    }

    /// A blank line does not part an item from what is indented under it.
    fn hangs_under_item(&self, change: &Hunk) -> bool {
        let Range { start, end } = change.new;
        items::is_listed(&self.text[start - 1])
            && items::indent(&self.text[start]) > items::indent(&self.text[end])
    }

    /// Whether what `change` puts in place of a line is that line in other words.
    pub fn rewords(&self, line: usize, change: &Hunk) -> bool {
        const FEW_WORDS: usize = 2;
        let words = self.base[line].words();
        let new_words = count_words(self.lines(change).iter());
        let kept = words.iter().filter(|word| new_words.contains_key(word)).count();
        change.old.len() == change.new.len() && words.len() <= FEW_WORDS
            || kept * 2 >= words.len().max(1)
    }

    /// Whether, of all that `change` wrote, the last line is the one that is most like this one.
    pub fn ends_like(&self, line: usize, change: &Hunk) -> bool {
        let words = self.base[line].words();
        let likeness = |new: &Line| {
            new.words().iter().filter(|word| words.binary_search(word).is_ok()).count()
        };
        self.lines(change).split_last().is_some_and(|(last, others)| {
            let best = likeness(last);
            best * 2 >= words.len() && others.iter().all(|other| likeness(other) < best)
        })
    }

    /// Whether a line that `change` took out lives on elsewhere, more than in what replaced it.
    pub fn may_have_moved(&self, line: usize, change: &Hunk) -> bool {
        let all = self
            .new_words
            .get_or_init(|| count_words(self.changes.iter().flat_map(|change| self.lines(change))));
        let own = count_words(self.lines(change).iter());
        let words = self.base[line].words();
        let here = words.iter().filter(|word| own.contains_key(word)).count();
        let elsewhere = words.iter().filter(|word| all.get(word) > own.get(word)).count();
        elsewhere > here && elsewhere * 2 > words.len()
    }
}

fn count_words<'l>(lines: impl Iterator<Item = &'l Line<'l>>) -> HashMap<u64, usize> {
    let mut counts = HashMap::new();
    for word in lines.flat_map(Line::words) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

/// The lines between two links: text for text, then headings that went, then headings that came.
fn changes_between(
    base: &Layout,
    old: Range<usize>,
    text: &Layout,
    new: Range<usize>,
) -> Vec<Hunk> {
    let first_heading = |layout: &Layout, lines: &Range<usize>| {
        lines.clone().find(|&at| layout[at].is_heading()).unwrap_or(lines.end)
    };
    let (old_cut, new_cut) = (first_heading(base, &old), first_heading(text, &new));
    let whole = Hunk::new(old.start..old_cut, new.start..new_cut);
    let (olds, news) = (base.paragraphs(whole.old.clone()), text.paragraphs(whole.new.clone()));
    let mut changes = if olds.len() == news.len() {
        olds.into_iter().zip(news).map(|(old, new)| Hunk::new(old, new)).collect()
    } else {
        vec![whole]
    };
    let removed = base.split(old_cut..old.end, Line::is_heading);
    changes.extend(removed.into_iter().map(|old| Hunk::new(old, new_cut..new_cut)));
    let mut top = u8::MAX;
    let added = text.split(new_cut..new.end, |line| {
        let starts = line.level.filter(|&level| level <= top);
        top = starts.unwrap_or(top);
        starts.is_some()
    });
    changes.extend(added.into_iter().map(|new| Hunk::new(old.end..old.end, new)));
    changes
}
