//! A longest common subsequence in linear memory: Hirschberg's divide and conquer over the
//! bit-parallel recurrence, which fills 64 cells of the table per step.
//!
//! Its cost is bounded by the two lengths whatever the content, so a limit on size is a limit on
//! time. Myers' algorithm is exact in seconds, not milliseconds, on long shuffled texts.

use std::ops::Range;

const WORD: usize = u64::BITS as usize;

/// Calls `common` with the positions of each common item, in order. Items are below `distinct`.
/// The result is a longest one unless both sides differ over more than `exact_length` items.
pub(super) fn find(
    old: &[u32],
    new: &[u32],
    distinct: usize,
    exact_length: usize,
    common: impl FnMut(usize, usize),
) {
    let mut search = Search { old, new, exact_length, masks: vec![0; distinct], common };
    search.solve(0..old.len(), 0..new.len());
}

struct Search<'a, F> {
    old: &'a [u32],
    new: &'a [u32],
    exact_length: usize,
    /// For each item, where it occurs in the word of `old` at hand. All zero between uses.
    masks: Vec<u64>,
    common: F,
}

impl<F: FnMut(usize, usize)> Search<'_, F> {
    /// Each level halves `old`, so the recursion is shallow.
    fn solve(&mut self, mut old: Range<usize>, mut new: Range<usize>) {
        while !old.is_empty() && !new.is_empty() && self.old[old.start] == self.new[new.start] {
            (self.common)(old.start, new.start);
            old.start += 1;
            new.start += 1;
        }
        let (old_items, new_items) = (&self.old[old.clone()], &self.new[new.clone()]);
        let backwards = old_items.iter().rev().zip(new_items.iter().rev());
        let tail = backwards.take_while(|(old, new)| old == new).count();
        old.end -= tail;
        new.end -= tail;

        if !old.is_empty() && !new.is_empty() {
            if old.len() <= WORD {
                self.solve_word(old.clone(), new.clone());
            } else {
                let middle = old.start + old.len().div_ceil(WORD) / 2 * WORD;
                let cut = new.start + self.cut(old.start..middle, middle..old.end, new.clone());
                self.solve(old.start..middle, new.start..cut);
                self.solve(middle..old.end, cut..new.end);
            }
        }
        for offset in 0..tail {
            (self.common)(old.end + offset, new.end + offset);
        }
    }

    /// How many items of `new` go with the `left` part of `old`.
    fn cut(&mut self, left: Range<usize>, right: Range<usize>, new: Range<usize>) -> usize {
        let (left, right, new) = (&self.old[left], &self.old[right], &self.new[new]);
        let old_length = left.len() + right.len();
        if old_length.min(new.len()) > self.exact_length {
            return (new.len() as u64 * left.len() as u64 / old_length as u64) as usize;
        }
        let forward = self.gains(left.chunks(WORD).map(<[u32]>::iter), new.iter());
        let words = right.rchunks(WORD).map(|word| word.iter().rev());
        let backward = self.gains(words, new.iter().rev());

        let (mut score, mut best_score, mut best_cut) = (0, 0, 0);
        for (index, (&won, &lost)) in forward.iter().zip(backward.iter().rev()).enumerate() {
            score += isize::from(won) - isize::from(lost);
            if score > best_score {
                (best_score, best_cut) = (score, index + 1);
            }
        }
        best_cut
    }

    /// For each item of `new`, whether it lengthens the subsequence in common with all of `words`.
    /// That is the carry out of the last word, and each word's carries feed the next.
    fn gains<'i>(
        &mut self,
        words: impl Iterator<Item = impl Iterator<Item = &'i u32> + Clone>,
        new: impl ExactSizeIterator<Item = &'i u32> + Clone,
    ) -> Vec<bool> {
        let mut carries = vec![false; new.len()];
        for word in words {
            self.toggle_masks(word.clone());
            let mut row = u64::MAX;
            for (&item, carry) in new.clone().zip(&mut carries) {
                (row, *carry) = next_row(row, self.masks[item as usize], *carry);
            }
            self.toggle_masks(word);
        }
        carries
    }

    /// Solves a part whose `old` fits one word. The table is filled from the end, so that walking
    /// it finds the common items in order.
    fn solve_word(&mut self, old: Range<usize>, new: Range<usize>) {
        let word = self.old[old.clone()].iter().rev();
        self.toggle_masks(word.clone());
        let mut rows = vec![0; new.len()];
        let mut row = u64::MAX;
        for (slot, &item) in rows.iter_mut().zip(&self.new[new.clone()]).rev() {
            row = next_row(row, self.masks[item as usize], false).0;
            *slot = row;
        }
        self.toggle_masks(word);

        let (mut i, mut j) = (old.start, new.start);
        while i < old.end && j < new.end {
            if self.old[i] == self.new[j] {
                (self.common)(i, j);
                (i, j) = (i + 1, j + 1);
            } else if (rows[j - new.start] >> (old.end - 1 - i)) & 1 == 1 {
                i += 1;
            } else {
                j += 1;
            }
        }
    }

    fn toggle_masks<'i>(&mut self, word: impl Iterator<Item = &'i u32>) {
        for (bit, &item) in word.enumerate() {
            self.masks[item as usize] ^= 1 << bit;
        }
    }
}

/// One row of the table from the last. A set bit is an item of `old` that adds no length.
fn next_row(row: u64, matches: u64, carry: bool) -> (u64, bool) {
    let (sum, carry) = row.carrying_add(row & matches, carry);
    (sum | (row & !matches), carry)
}
