//! Finds the sections that say nearly the same, and keeps up as pages change.
//!
//! Only sections that share a key are compared, and only if few do. So the work grows with the number
//! of sections, and not with that of their pairs. The order in which pages came makes no difference.

mod sketch;
#[cfg(test)]
mod tests;
mod wording;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use self::sketch::Key;
pub use self::sketch::Sketch;
use crate::model::PagePath;
use crate::model::citation::SectionRef;

/// What more sections than this say is boilerplate.
const MOST_COPIES: usize = 4;
/// A key that more sections have is crowded, and they are not compared for its sake.
const MOST_WITH_KEY: usize = 8;

type Id = u32;

/// Two sections, and their likeness.
type Match = (Id, Id, u32);

#[derive(Default)]
pub struct Duplicates {
    pages: HashMap<PagePath, Vec<Id>>,
    sketches: HashMap<Id, Sketch>,
    next_id: Id,
    holders: BTreeSet<(Key, Id)>,
    crowded: HashSet<Key>,
    /// By the key that led to them.
    matches: HashMap<Key, Vec<Match>>,
}

impl Duplicates {
    /// Takes these as all the sections that each page now has. Says whether the groups may differ.
    pub fn replace(&mut self, pages: Vec<(PagePath, Vec<Sketch>)>) -> bool {
        let mut changed = Vec::new();
        for (path, sketches) in pages {
            for id in self.pages.remove(&path).unwrap_or_default() {
                for &key in self.sketches.remove(&id).iter().flat_map(|it| it.keys.as_flattened()) {
                    self.holders.remove(&(key, id));
                    changed.push(key);
                }
            }
            for sketch in sketches {
                let id = self.next_id;
                self.next_id = id.wrapping_add(1);
                self.holders.extend(sketch.keys.as_flattened().iter().map(|&key| (key, id)));
                changed.extend(sketch.keys.as_flattened());
                self.sketches.insert(id, sketch);
                self.pages.entry(path.clone()).or_default().push(id);
            }
        }
        changed.sort_unstable();
        changed.dedup();
        let mut may_differ = false;
        for key in changed {
            let (had_matches, was_crowded) =
                (self.matches.remove(&key).is_some(), self.crowded.remove(&key));
            self.compare_holders(key);
            may_differ |= had_matches
                || self.matches.contains_key(&key)
                || was_crowded != self.crowded.contains(&key);
        }
        may_differ
    }

    fn compare_holders(&mut self, key: Key) {
        let holders = self.holders.range((key, 0)..=(key, Id::MAX)).map(|&(_, id)| id);
        let holders = Vec::from_iter(holders.take(MOST_WITH_KEY + 1));
        if holders.len() > MOST_WITH_KEY {
            self.crowded.insert(key);
            return;
        }
        for (at, one) in holders.iter().enumerate() {
            for other in &holders[..at] {
                if let Some(likeness) = self.sketches[one].likeness(&self.sketches[other]) {
                    self.matches.entry(key).or_default().push((*one, *other, likeness));
                }
            }
        }
    }

    /// Those that repeat the most come first.
    pub fn groups(&self) -> Vec<Vec<SectionRef>> {
        let mut groups = self.connected();
        groups.retain(|(_, group)| {
            group.len() <= MOST_COPIES && !group.iter().any(|it| self.is_boilerplate(it))
        });
        groups.iter_mut().for_each(|(_, group)| group.sort_by_key(|it| it.position()));
        groups.sort_by_key(|(likeness, group)| (Reverse(*likeness), group[0].position()));
        let sections = |group: &[&Sketch]| group.iter().map(|it| it.section.clone()).collect();
        groups.iter().map(|(_, group)| sections(group)).collect()
    }

    /// The sections that matches lead to from one another, with the greatest likeness among them.
    fn connected(&self) -> Vec<(u32, Vec<&Sketch>)> {
        let mut alike = HashMap::<Id, Vec<_>>::default();
        for &(one, other, likeness) in HashSet::from_iter(self.matches.values().flatten()) {
            alike.entry(one).or_default().push((other, likeness));
            alike.entry(other).or_default().push((one, likeness));
        }
        let mut groups = Vec::new();
        for first in Vec::from_iter(alike.keys().copied()) {
            let (mut waiting, mut group, mut greatest) = (vec![(first, 0)], Vec::new(), 0);
            while let Some((id, likeness)) = waiting.pop() {
                greatest = greatest.max(likeness);
                if let Some(others) = alike.remove(&id) {
                    group.push(&self.sketches[&id]);
                    waiting.extend(others);
                }
            }
            groups.extend((!group.is_empty()).then_some((greatest, group)));
        }
        groups
    }

    /// It is in a template, or much of its wording is in many other sections.
    fn is_boilerplate(&self, sketch: &Sketch) -> bool {
        let [of_pairs, _] = &sketch.keys;
        let crowded = of_pairs.iter().filter(|key| self.crowded.contains(key));
        sketch.is_template || 3 * crowded.count() > of_pairs.len()
    }
}
