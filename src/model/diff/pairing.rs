//! Decides which section of one version became which section of another.

use std::collections::HashMap;
use std::hash::Hash;

use super::{renames, words};
use crate::model::page::Section;

/// How the sections of two versions correspond. A pair with different headings is a rename.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pairing {
    /// For each section of `to`, the index of the section of `from` that it continues.
    pub origins: Vec<Option<usize>>,
    /// The sections of `from` that nothing continues, in order.
    pub removed: Vec<usize>,
}

/// Beside the pairs that are `known`, pairs sections by heading and occurrence, and those left over
/// by the likeness of their bodies.
pub fn pair_sections(from: &[Section], to: &[Section], known: &[(usize, usize)]) -> Pairing {
    let mut pairing = Pairing { origins: vec![None; to.len()], removed: (0..from.len()).collect() };
    for &(old, new) in known {
        pairing.origins[new] = Some(old);
    }
    pairing.forget_paired();
    pairing.pair_equal(|old| Some(from[old].heading), |new| Some(to[new].heading));
    // Perfect scores need no search, and there may be any number of them.
    pairing.pair_equal(|old| Some(&from[old].body.text), |new| Some(&to[new].body.text));
    if pairing.removed.is_empty() || pairing.added().next().is_none() {
        return pairing;
    }

    let old_words = word_sets(from, pairing.removed.iter().copied());
    let new_words = word_sets(to, pairing.added());
    pairing.pair_equal(
        |old| Some(&old_words[old]).filter(|words| !words.is_empty()),
        |new| Some(&new_words[new]),
    );

    let added: Vec<usize> = pairing.added().collect();
    let old: Vec<&[u64]> = pairing.removed.iter().map(|&i| &*old_words[i]).collect();
    let new: Vec<&[u64]> = added.iter().map(|&i| &*new_words[i]).collect();
    for (old, new) in renames::best_pairs(&old, &new) {
        pairing.origins[added[new]] = Some(pairing.removed[old]);
    }
    pairing.forget_paired();
    pairing
}

/// The words of each section, left empty for those not wanted.
fn word_sets(sections: &[Section], wanted: impl Iterator<Item = usize>) -> Vec<Box<[u64]>> {
    let mut sets = vec![Box::default(); sections.len()];
    for index in wanted {
        sets[index] = words::set_of(&sections[index].body.text);
    }
    sets
}

impl Pairing {
    fn added(&self) -> impl Iterator<Item = usize> {
        (0..self.origins.len()).filter(|&index| self.origins[index].is_none())
    }

    /// Among unpaired sections with equal keys, pairs the first with the first, and so on.
    fn pair_equal<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(usize) -> Option<K>,
        new_key: impl Fn(usize) -> Option<K>,
    ) {
        if self.removed.is_empty() || self.added().next().is_none() {
            return;
        }
        // Each key leads to a chain of positions in `removed`.
        let mut first: HashMap<K, Option<usize>> = HashMap::new();
        let mut next = vec![None; self.removed.len()];
        for (position, &old) in self.removed.iter().enumerate().rev() {
            if let Some(key) = old_key(old) {
                next[position] = first.insert(key, Some(position)).flatten();
            }
        }
        for (new, origin) in self.origins.iter_mut().enumerate() {
            if origin.is_none()
                && let Some(chain) = new_key(new).and_then(|key| first.get_mut(&key))
                && let Some(position) = *chain
            {
                *origin = Some(self.removed[position]);
                *chain = next[position];
            }
        }
        self.forget_paired();
    }

    fn forget_paired(&mut self) {
        let mut paired: Vec<usize> = self.origins.iter().flatten().copied().collect();
        paired.sort_unstable();
        self.removed.retain(|old| paired.binary_search(old).is_err());
    }
}
