//! Which line of the base is which line of a side, and the means to find out.

use std::collections::HashMap;
use std::hash::Hash;

/// A line of the base, and a line of a side.
pub type Pair = (usize, usize);

pub struct Links {
    /// By line of the base.
    pub to: Vec<Option<usize>>,
    /// By line of the side.
    pub from: Vec<Option<usize>>,
}

impl Links {
    /// With only the two ends of the texts linked.
    pub fn between(old_end: usize, new_end: usize) -> Self {
        let mut links = Self { to: vec![None; old_end + 1], from: vec![None; new_end + 1] };
        links.extend([(0, 0), (old_end, new_end)]);
        links
    }

    pub fn is_free(&self, (old, new): Pair) -> bool {
        self.to[old].is_none() && self.from[new].is_none()
    }

    /// Links those of the pairs whose lines are both still free.
    pub fn extend(&mut self, pairs: impl IntoIterator<Item = Pair>) {
        for (old, new) in pairs {
            if self.is_free((old, new)) {
                (self.to[old], self.from[new]) = (Some(new), Some(old));
            }
        }
    }

    pub fn cut(&mut self, (old, new): Pair) {
        (self.to[old], self.from[new]) = (None, None);
    }

    /// In the base's order.
    pub fn pairs(&self) -> Vec<Pair> {
        self.to.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?))).collect()
    }
}

/// For each line, the last linked one before it.
pub fn linked_above(links: &[Option<usize>]) -> Vec<usize> {
    let mut last = 0;
    let step = |(at, link): (usize, &Option<usize>)| {
        let above = last;
        if link.is_some() {
            last = at;
        }
        above
    };
    links.iter().enumerate().map(step).collect()
}

/// The lines whose key each text has exactly once, in the base's order.
pub fn unique_pairs<K: Hash + Eq>(
    old: impl Iterator<Item = (K, usize)>,
    new: impl Iterator<Item = (K, usize)>,
) -> Vec<Pair> {
    pairs_where(old, new, |count| count == 1)
}

/// The nth with the nth, of the lines whose key both texts have equally often.
pub fn balanced_pairs<K: Hash + Eq>(
    old: impl Iterator<Item = (K, usize)>,
    new: impl Iterator<Item = (K, usize)>,
) -> Vec<Pair> {
    pairs_where(old, new, |_| true)
}

fn pairs_where<K: Hash + Eq>(
    old: impl Iterator<Item = (K, usize)>,
    new: impl Iterator<Item = (K, usize)>,
    allows: fn(usize) -> bool,
) -> Vec<Pair> {
    let mut groups = HashMap::<K, (Vec<usize>, Vec<usize>)>::new();
    for (key, at) in old {
        groups.entry(key).or_default().0.push(at);
    }
    for (key, at) in new {
        groups.entry(key).and_modify(|group| group.1.push(at));
    }
    let even =
        groups.into_values().filter(|(old, new)| old.len() == new.len() && allows(old.len()));
    let mut pairs: Vec<_> = even.flat_map(|(old, new)| old.into_iter().zip(new)).collect();
    pairs.sort_unstable();
    pairs
}

/// As many of the pairs as can keep their order in both texts. They come in the base's order.
pub fn in_order(pairs: &[Pair]) -> Vec<Pair> {
    let (mut run_ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (at, (_, new)) in pairs.iter().enumerate() {
        let length = run_ends.partition_point(|&end| pairs[end].1 < *new);
        previous.push(length.checked_sub(1).map(|shorter| run_ends[shorter]));
        match run_ends.get_mut(length) {
            Some(end) => *end = at,
            None => run_ends.push(at),
        }
    }
    let longest = std::iter::successors(run_ends.last().copied(), |&at| previous[at]);
    let mut kept: Vec<_> = longest.map(|at| pairs[at]).collect();
    kept.reverse();
    kept
}
