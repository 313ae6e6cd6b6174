//! Finds the removed and added sections that share enough words to be renames.

use std::cmp::Reverse;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// The Jaccard similarity that makes a rename, in tenths.
const THRESHOLD_TENTHS: usize = 7;

/// The work that a page's search may take, in words compared, shared among its added sections.
/// It covers every pair of 300 by 300 sections of 200 words. A section that spends its share has
/// tried the likeliest partners: those with its rarest words and signatures, nearest first.
const MAX_WORK: usize = 48_000_000;

/// What a comparison costs besides its words. This bounds the candidates held in memory.
const COMPARISON_WORK: usize = 64;

/// Ordered best first: by score, then by how little the section moved.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    score: Reverse<u32>,
    distance: u32,
    new: u32,
    old: u32,
}

/// Pairs whole texts as renamed sections are paired, by their positions.
pub fn alike_texts(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    let words = |text: &&str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut set = Vec::from_iter(words.map(|word| hasher.hash_one(word)));
        set.sort_unstable();
        set.dedup();
        set
    };
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let sets = [old, new].map(|texts| Vec::from_iter(texts.iter().map(words)));
    let [old, new] = sets.each_ref().map(|sets| Vec::from_iter(sets.iter().map(Vec::as_slice)));
    best_pairs(&old, &new)
}

/// Pairs positions in `old` with positions in `new`, best scores first. Each set is sorted.
pub(super) fn best_pairs(old: &[&[u64]], new: &[&[u64]]) -> Vec<(usize, usize)> {
    let mut candidates = candidates(old, new);
    candidates.sort_unstable();
    let (mut old_taken, mut new_taken) = (vec![false; old.len()], vec![false; new.len()]);
    let mut pairs = Vec::new();
    for candidate in candidates {
        let (old, new) = (candidate.old as usize, candidate.new as usize);
        if !old_taken[old] && !new_taken[new] {
            (old_taken[old], new_taken[new]) = (true, true);
            pairs.push((old, new));
        }
    }
    pairs
}

fn candidates(old: &[&[u64]], new: &[&[u64]]) -> Vec<Candidate> {
    let index = WordIndex::new(old);
    let mut candidates = Vec::new();
    let mut last_compared_with = vec![None; old.len()];
    let mut work_left = MAX_WORK;
    for (position, words) in (0..).zip(new) {
        let share = work_left / (new.len() - position as usize);
        let mut spent = 0;
        for partner in index.likely_partners(words, position) {
            spent += 1;
            let partner_words = old[partner as usize];
            let is_untried =
                last_compared_with[partner as usize].replace(position) != Some(position);
            let (ours, theirs) = (words.len(), partner_words.len());
            if is_untried && clears_threshold(ours.min(theirs), ours.max(theirs)) {
                spent += COMPARISON_WORK + ours + theirs;
                candidates.extend(score(words, partner_words).map(|score| Candidate {
                    score: Reverse(score),
                    distance: partner.abs_diff(position),
                    new: position,
                    old: partner,
                }));
            }
            if spent >= share {
                break;
            }
        }
        work_left -= spent.min(share);
    }
    candidates
}

fn clears_threshold(shared: usize, all: usize) -> bool {
    shared * 10 >= all * THRESHOLD_TENTHS
}

/// The Jaccard similarity as a fraction of `u32::MAX`, if it is high enough.
fn score(left: &[u64], right: &[u64]) -> Option<u32> {
    let (mut i, mut j, mut shared) = (0, 0, 0);
    while let (Some(a), Some(b)) = (left.get(i), right.get(j)) {
        shared += usize::from(a == b);
        i += usize::from(a <= b);
        j += usize::from(b <= a);
    }
    let all = left.len() + right.len() - shared;
    clears_threshold(shared, all).then(|| (shared as u64 * u64::from(u32::MAX) / all as u64) as u32)
}

/// Hashes of a few runs of neighbours in a sorted set. Where sections draw on one small
/// vocabulary no word is rare, but a run still is, and alike sets mostly share theirs. Tiny
/// sets have none: their runs would be no rarer than their words.
fn signatures(words: &[u64]) -> impl Iterator<Item = u64> {
    let count = words.len().saturating_sub(16) / 4;
    let runs = words.windows(6).take(count.min(64));
    runs.map(|run| run.iter().fold(0, |signature, word| signature ^ word))
}

/// Each word and signature with each removed section that has it, sorted.
struct WordIndex(Vec<(u64, u32)>);

impl WordIndex {
    fn new(sets: &[&[u64]]) -> Self {
        let mut entries = Vec::new();
        for (position, words) in (0..).zip(sets) {
            let keys = words.iter().copied().chain(signatures(words));
            entries.extend(keys.map(|key| (key, position)));
        }
        entries.sort_unstable();
        Self(entries)
    }

    /// Every section that could clear the threshold with `words`, some more than once. Such a
    /// section lacks at most three tenths of them, so it has one of any larger sample, and the
    /// rarest words make the sample with the fewest holders.
    fn likely_partners(&self, words: &[u64], near: u32) -> impl Iterator<Item = u32> {
        let mut holders: Vec<_> = words.iter().map(|&word| self.holders(word)).collect();
        holders.sort_by_key(|holders| holders.len());
        holders.truncate(words.len() * (10 - THRESHOLD_TENTHS) / 10 + 1);
        holders.extend(signatures(words).map(|signature| self.holders(signature)));
        holders.sort_by_key(|holders| holders.len());
        holders.into_iter().flat_map(move |holders| {
            let (before, after) = holders.split_at(holders.partition_point(|&(_, at)| at < near));
            (0..before.len().max(after.len()))
                .flat_map(move |step| [after.get(step), before.iter().nth_back(step)])
                .flatten()
                .map(|&(_, position)| position)
        })
    }

    fn holders(&self, word: u64) -> &[(u64, u32)] {
        let rest = &self.0[self.0.partition_point(|&(other, _)| other < word)..];
        // Most words have few holders, so look close by first.
        let mut reach = 1;
        while rest.get(reach).is_some_and(|&(other, _)| other == word) {
            reach *= 2;
        }
        let close = &rest[..reach.min(rest.len())];
        &close[..close.partition_point(|&(other, _)| other == word)]
    }
}
