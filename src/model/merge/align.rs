//! Decides which line of the base is which line of a side, wherever that has moved to.
//!
//! Lines that a text has just once are the landmarks, and repeated lines go with the landmarks
//! beside them. A line that could be either of two is left unlinked, so an edit to it conflicts.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::headings::{self, Pairing};
use super::layout::{Layout, Line};
use super::links::{Links, Pair, balanced_pairs, in_order, linked_above, unique_pairs};
use super::moves::words;
use super::votes::TELLING_WORDS;

pub struct Alignment {
    pub links: Links,
    /// By line of the base: whether it may as well be gone, and its like written anew.
    pub doubtful: Vec<bool>,
    /// By line of the base: whether text that is added there could be meant for two headings.
    pub is_closed: Vec<bool>,
    /// By line of the base: whether it is anything but a line that each text has just once.
    pub is_repeated: Vec<bool>,
}

struct Aligner<'l, 'a> {
    old: &'l Layout<'a>,
    new: &'l Layout<'a>,
    links: Links,
    doubtful: Vec<bool>,
}

/// The lines that each text has just once.
pub fn telling_lines(old: &Layout, new: &Layout) -> Vec<Pair> {
    let mut telling = unique_pairs(landmarks(old, 1..old.end()), landmarks(new, 1..new.end()));
    telling.retain(|&(from, to)| old[from].is_heading() == new[to].is_heading());
    telling
}

pub fn align(old: &Layout, new: &Layout) -> Alignment {
    let telling = telling_lines(old, new);
    let mut is_repeated = vec![true; old.len()];
    telling.iter().for_each(|&(from, _)| is_repeated[from] = false);
    let Pairing { links, doubtful: guessed, emptied } = headings::pair(old, new, &telling);
    let mut aligner = Aligner { old, new, links, doubtful: vec![false; old.len()] };
    aligner.links.extend(telling.into_iter().filter(|&(from, _)| !old[from].is_heading()));
    aligner.spread(false);
    aligner.link_under_paired_headings();
    aligner.spread(false);
    aligner.spread(true);
    aligner.link_splits_and_joins();
    aligner.cut_guessed_moves();
    aligner.link_between_neighbours();

    aligner.doubt_copies();
    aligner.doubt_twins();

    let (Aligner { links, mut doubtful, .. }, mut is_closed) = (aligner, vec![false; old.len()]);
    for heading in guessed {
        doubtful[heading..old.body(heading).end].fill(true);
    }
    for heading in emptied {
        is_closed[heading..old.descendants(heading).end].fill(true);
    }
    Alignment { links, doubtful, is_closed, is_repeated }
}

fn contents<'a>(
    layout: &Layout<'a>,
    lines: Range<usize>,
) -> impl Iterator<Item = (&'a str, usize)> {
    layout[lines.clone()].iter().map(Line::content).zip(lines)
}

fn landmarks<'a>(
    layout: &Layout<'a>,
    lines: Range<usize>,
) -> impl Iterator<Item = (&'a str, usize)> {
    contents(layout, lines).filter(|(text, _)| text.contains(char::is_alphanumeric))
}

impl Aligner<'_, '_> {
    /// A line that the page repeats is a landmark still, if its own heading has it just once.
    fn link_under_paired_headings(&mut self) {
        let (old, new) = (self.old, self.new);
        for from in std::iter::once(0).chain(old.headings()) {
            let Some(to) = self.links.to[from] else { continue };
            let pairs = unique_pairs(landmarks(old, old.body(from)), landmarks(new, new.body(to)));
            self.links.extend(in_order(&pairs));
        }
    }

    /// Links the equal lines next to linked ones, unless two links both lead to them.
    fn spread(&mut self, crosses_gaps: bool) {
        let starts = self.links.pairs().into_iter().filter(|&(from, _)| from < self.old.end());
        let mut claims: Vec<_> = starts
            .flat_map(|start| [1, -1].map(|step| self.walk(start, step, crosses_gaps)))
            .flatten()
            .collect();
        claims.sort_unstable();
        claims.dedup();
        let (mut old_claims, mut new_claims) = (vec![0; self.old.len()], vec![0; self.new.len()]);
        for &(from, to) in &claims {
            old_claims[from] += 1;
            new_claims[to] += 1;
        }
        let (sole, contested): (Vec<_>, Vec<_>) = claims
            .into_iter()
            .partition(|&(from, to)| old_claims[from] == 1 && new_claims[to] == 1);
        self.links.extend(sole);
        contested.into_iter().for_each(|(from, _)| self.doubtful[from] = true);
    }

    /// The free and equal lines that follow a pair, or precede it, under the same heading.
    fn walk(&self, start: Pair, step: isize, crosses_gaps: bool) -> Vec<Pair> {
        let onward = |layout: &Layout, at: usize| {
            let next = at.checked_add_signed(step)?;
            let lower = &layout[at.max(next)];
            let is_open = !lower.is_heading() && (crosses_gaps || lower.gap.is_empty());
            (is_open && !layout[next].is_heading()).then_some(next)
        };
        let next = |&(from, to): &Pair| {
            let pair = (onward(self.old, from)?, onward(self.new, to)?);
            let is_equal = self.old[pair.0].content() == self.new[pair.1].content();
            (is_equal && self.links.is_free(pair)).then_some(pair)
        };
        std::iter::successors(next(&start), next).collect()
    }

    /// Links the lines between two links, if all that has changed there is that headings came or went.
    fn link_splits_and_joins(&mut self) {
        let (old, new) = (self.old, self.new);
        let free = |layout: &Layout, links: &[Option<usize>], after: usize| {
            let lines = (after + 1..layout.len()).take_while(|&at| links[at].is_none());
            Vec::from_iter(lines.filter(|&at| !layout[at].is_heading()))
        };
        for (from, to) in self.links.pairs() {
            let (olds, news) = (free(old, &self.links.to, from), free(new, &self.links.from, to));
            if olds.iter().map(|&at| old[at].content()).eq(news.iter().map(|&at| new[at].content()))
            {
                self.links.extend(olds.into_iter().zip(news));
            }
        }
    }

    /// The links of the headings, and of the text that is still in order under its own.
    fn unmoved(&self) -> Links {
        let (old, new) = (self.old, self.new);
        let mut unmoved = Links::between(old.end(), new.end());
        for pairs in self.links.pairs().chunk_by(|_, &(next, _)| !old[next].is_heading()) {
            let (heading, successor) = pairs[0];
            let is_at_home =
                |&(from, to): &Pair| (old[from].parent, new[to].parent) == (heading, successor);
            unmoved.extend([pairs[0]]);
            unmoved
                .extend(in_order(&Vec::from_iter(pairs[1..].iter().copied().filter(is_at_home))));
        }
        unmoved
    }

    /// Text that is now elsewhere, or under another heading, is followed where that is no guess.
    fn cut_guessed_moves(&mut self) {
        let (old, new, unmoved) = (self.old, self.new, self.unmoved());
        let (old_above, new_above) = (linked_above(&unmoved.to), linked_above(&unmoved.from));
        let (old_loose, new_loose) =
            (loose_lines(old, &unmoved.to), loose_lines(new, &unmoved.from));
        let mut moved = self.links.pairs();
        moved.retain(|&(from, _)| unmoved.to[from].is_none());

        let (mut left, mut came) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
        for &(from, to) in &moved {
            *left.entry(old[from].parent).or_default() += 1;
            *came.entry(new[to].parent).or_default() += 1;
        }
        // Text that took the place of other text, or whose own place was taken, was more likely
        // copied: from the settings for staging, say, to those for production.
        let displaces = |moving: usize, own_loose: usize, other_loose: usize| {
            other_loose.saturating_sub(own_loose - moving) * 2 >= moving
        };
        let is_followed = |run: &[Pair]| {
            let (from, to) = run[0];
            let (source, target) = (old[from].parent, new[to].parent);
            let words = || run.iter().map(|&(from, _)| old[from].words().len()).sum::<usize>();
            let is_in_place = unmoved.to[old_above[from]] == Some(new_above[to]);
            let (successor, origin) = (self.links.to[source], self.links.from[target]);
            let was_replaced = successor.is_some_and(|successor| {
                displaces(left[&source], old_loose[source], new_loose[successor])
            });
            let replaces = origin.is_some_and(|origin| {
                displaces(came[&target], new_loose[target], old_loose[origin])
            });
            let is_clear = successor == Some(target)
                || successor.or(origin).is_some() && !was_replaced && !replaces;
            is_clear && (is_in_place || words() >= TELLING_WORDS)
        };
        let runs = moved.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b);
        let guesses: Vec<_> = runs.filter(|run| !is_followed(run)).collect();
        for run in guesses {
            run.iter().for_each(|&pair| self.links.cut(pair));
            // Of two short runs that changed places, it is chance which one seems to have stayed.
            let ((from, to), (last, _)) = (run[0], run[run.len() - 1]);
            let landing = unmoved.from[new_above[to]].unwrap_or(0);
            let passed = if landing < from { landing + 1..from } else { last + 1..landing + 1 };
            let is_near = passed.len() <= run.len() + 2
                && old[passed.clone()].iter().all(|line| !line.is_heading());
            if is_near
                && old[passed.clone()].iter().map(|line| line.words().len()).sum::<usize>()
                    < TELLING_WORDS
            {
                self.doubtful[passed].fill(true);
            }
        }
    }

    /// Between two links, repeated lines pair in order unless one of them came or went.
    fn link_between_neighbours(&mut self) {
        let (old, new) = (self.old, self.new);
        let free = |layout: &Layout, links: &[Option<usize>], after: usize| {
            let is_free = |&at: &usize| links[at].is_none() && !layout[at].is_heading();
            after + 1..after + 1 + (after + 1..layout.len()).take_while(is_free).count()
        };
        for (from, to) in self.links.pairs() {
            let (olds, news) = (free(old, &self.links.to, from), free(new, &self.links.from, to));
            if !olds.is_empty() && !news.is_empty() {
                let pairs = balanced_pairs(contents(old, olds), contents(new, news));
                self.links.extend(in_order(&pairs));
            }
        }
    }

    /// `state: open` may have become `state: done`, with a new record below it that is open. So a
    /// line is in doubt if new lines have come in above it, and one of them is of its form.
    fn doubt_copies(&mut self) {
        let (mut forms, mut copy_end, mut next) = (HashSet::new(), 0, (0, 0));
        for (from, to) in self.links.pairs() {
            let new_lines = (next.1..to)
                .take_while(|&at| self.links.from[at].is_none() && !self.new[at].is_heading());
            let new_lines: Vec<_> = new_lines.map(|at| form(&self.new[at])).collect();
            if self.old[from].is_heading() || next != (from, to) || from >= copy_end {
                forms.clear();
            }
            // Those that stand in for lines of the base are edits of those.
            if new_lines.len() > 1 + from - next.0 {
                copy_end = next.0 + new_lines.len();
                forms.extend(new_lines);
            }
            self.doubtful[from] |= !forms.is_empty() && forms.contains(&form(&self.old[from]));
            next = (from + 1, to + 1);
        }
    }

    /// A line is in doubt if one that seems new says the same, unless it has stayed where it was
    /// and the new one is under another heading. Lines of code repeat too often to say so.
    fn doubt_twins(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut homes = HashMap::<_, HashSet<_>>::new();
        for at in (1..new.end()).filter(|&at| self.links.from[at].is_none()) {
            homes.entry(words(&new[at])).or_default().insert(new[at].parent);
        }
        homes.retain(|words, _| !words.is_empty());
        for from in (1..old.end()).filter(|&at| !old[at].is_heading() && !old[at].is_verbatim) {
            let Some(homes) = homes.get(&words(&old[from])) else { continue };
            let home = self.links.to[from].map(|to| new[to].parent);
            let has_stayed = home.is_some() && home == self.links.to[old[from].parent];
            self.doubtful[from] |= !has_stayed || home.is_some_and(|home| homes.contains(&home));
        }
    }
}

/// What a line has in common with itself once its value is changed or its box is ticked.
fn form(line: &Line) -> String {
    let text = line.content();
    let label = text.split_once(": ").or(text.split_once('=')).map_or(text, |(label, _)| label);
    label.replace("[x]", "[ ]").replace("[X]", "[ ]")
}

/// By heading, how many of the lines right under it are not linked.
fn loose_lines(layout: &Layout, links: &[Option<usize>]) -> Vec<usize> {
    let mut counts = vec![0; layout.len()];
    for (line, link) in layout.iter().zip(links) {
        counts[line.parent] += usize::from(link.is_none() && !line.is_heading());
    }
    counts
}
