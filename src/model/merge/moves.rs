//! Moves that the alignment did not follow, since the line was short or was reworded on its way.
//!
//! Such a move reads as a removal and an addition. No edit travels with it, but its two halves
//! must stand or fall together, or the line would be lost, revived or said twice.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::hunk::Hunk;
use super::layout::{Layout, Line};
use crate::model::diff::word_set;

/// A removed line is looked for by this many of its rarest words, in this many lines for each.
const CLUES: usize = 4;
const LINES_PER_CLUE: usize = 8;

pub struct Move {
    /// The line of the base.
    pub from: usize,
    /// The side's line, which has at least half of its words.
    pub to: usize,
    /// Whether the two are too alike for the side's line to be a new one.
    pub is_sure: bool,
}

/// In the base's order. A line that was reworded in its place has not moved.
pub fn find(base: &Layout, text: &Layout, changes: &[Hunk]) -> Vec<Move> {
    let written = changes.iter().flat_map(|change| change.new.clone());
    let mut written: Vec<_> = written.map(|at| (at, words(&text[at]))).collect();
    written.sort_unstable_by_key(|line| line.0);
    let mut holders = HashMap::<u64, Vec<usize>>::new();
    for (index, (_, words)) in written.iter().enumerate() {
        words.iter().for_each(|&word| holders.entry(word).or_default().push(index));
    }
    let mut candidates = Vec::new();
    for (change, from) in
        changes.iter().flat_map(|change| change.old.clone().map(move |at| (change, at)))
    {
        let old = words(&base[from]);
        let mut clues = Vec::from_iter(old.iter().filter_map(|word| holders.get(word)));
        clues.sort_by_key(|lines| lines.len());
        let in_place = written
            .binary_search_by_key(&(change.new.start + from - change.old.start), |line| line.0);
        let suspects = clues.iter().take(CLUES).flat_map(|lines| lines.iter().take(LINES_PER_CLUE));
        for (to, new) in suspects.copied().chain(in_place.ok()).map(|index| &written[index]) {
            let kept = old.iter().filter(|word| new.binary_search(word).is_ok()).count();
            if kept * 2 >= old.len().max(1) && base[from].is_heading() == text[*to].is_heading() {
                let is_sure = kept == old.len() && kept * 2 >= new.len()
                    || kept * 4 >= old.len() * 3 && kept * 5 >= new.len() * 3;
                let percent_alike = kept * 200 / (old.len() + new.len());
                candidates.push((
                    percent_alike,
                    change.new.contains(to),
                    Move { from, to: *to, is_sure },
                ));
            }
        }
    }
    candidates.sort_by_key(|&(alike, stayed, _)| Reverse((alike, stayed)));
    let (mut left, mut came, mut moves) = (HashSet::new(), HashSet::new(), Vec::new());
    for (_, stayed, found) in candidates {
        if !left.contains(&found.from) && came.insert(found.to) {
            left.insert(found.from);
            moves.extend((!stayed).then_some(found));
        }
    }
    moves.sort_unstable_by_key(|found| found.from);
    moves
}

/// The bars of a table's row are no words.
pub fn words(line: &Line) -> Box<[u64]> {
    word_set(&line.content().trim_start_matches(|c: char| !c.is_alphanumeric()).replace('|', " "))
}
