//! One repo's counts over the days that are kept, in memory.

use std::collections::HashMap;
use std::sync::Arc;

use super::Notes;
use super::searches::Searches;
use crate::model::search::section_name;
use crate::server::accounts::{Counts, Day, StoredUse, UseChange};
use crate::server::index::Seq;

/// In place of a heading, this stands for the page.
pub const PAGE: &str = "";

/// By heading.
#[derive(Clone, Default)]
pub struct PageUse(pub(super) HashMap<String, Counts>);

impl PageUse {
    /// `None` is the whole page.
    pub fn of(&self, heading: Option<&str>) -> Counts {
        self.0.get(&heading.map_or(PAGE.into(), section_name)).copied().unwrap_or_default()
    }
}

pub type PageSums = HashMap<String, PageUse>;

#[derive(Default)]
pub struct Sums {
    pub loaded_on: Option<Day>,
    /// No later day has gone uncounted.
    pub since: Option<Day>,
    /// The commit as of which `pages` names pages and sections.
    pub named_at: Option<Seq>,
    pub pages: Arc<PageSums>,
    /// How many briefings and reads each day had.
    pub days: HashMap<Day, Counts>,
    pub searches: Searches,
    /// The notes that are being added.
    pub taken: Notes,
}

impl Sums {
    pub fn load(&mut self, stored: StoredUse, today: Day) {
        let mut pages = PageSums::new();
        for (path, heading, briefed, found, read) in stored.counts {
            pages.entry(path).or_default().0.insert(heading, Counts { briefed, found, read });
        }
        let day = |(day, briefed, read)| (day, Counts { briefed, found: 0, read });
        *self = Self {
            loaded_on: Some(today),
            since: stored.since,
            named_at: stored.named_at,
            pages: Arc::new(pages),
            days: stored.days.into_iter().map(day).collect(),
            searches: Searches::of(stored.searches),
            taken: std::mem::take(&mut self.taken),
        };
    }

    /// Gives the changes that the stored counts need, to stay the same as these.
    pub fn apply(&mut self, changes: Vec<UseChange>, today: Day) -> Vec<UseChange> {
        let mut to_store = Vec::new();
        for change in changes {
            match &change {
                UseChange::Counted { path, heading, counts } => {
                    let page = Arc::make_mut(&mut self.pages).entry(path.clone()).or_default();
                    page.0.entry(heading.clone()).or_default().add(*counts);
                }
                UseChange::Happened(counts) => self.days.entry(today).or_default().add(*counts),
                UseChange::Moved { from, to } => {
                    let pages = Arc::make_mut(&mut self.pages);
                    match (pages.remove(to), pages.remove(from)) {
                        (None, None) => continue,
                        (_, moved) => pages.extend(moved.map(|page| (to.clone(), page))),
                    }
                }
                UseChange::Renamed { path, from, to } => {
                    let page = Arc::make_mut(&mut self.pages).get_mut(path);
                    // A heading that has counts was renamed long ago, and `from` was another section.
                    let Some(page) = page.filter(|it| !it.0.contains_key(to)) else { continue };
                    let Some(counts) = page.0.remove(from) else { continue };
                    page.0.insert(to.clone(), counts);
                }
                UseChange::NamedAt(seq) => self.named_at = Some(*seq),
                UseChange::Searched { text, times } => {
                    to_store.extend(self.searches.add(text, *times, today));
                    continue;
                }
                UseChange::Forgot { text } => self.searches.forget(text),
            }
            to_store.push(change);
        }
        to_store
    }
}
