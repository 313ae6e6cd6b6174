//! From notes of use to counts of the pages and sections that exist, under their present names.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::searches::masked;
use super::sums::{PAGE, Sums};
use crate::model::PagePath;
use crate::model::api::{UseKind, UsedPlace};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::search::section_name;
use crate::server::accounts::{Counts, UseChange};
use crate::server::error::Result;
use crate::server::index::{Headings, Seq};
use crate::server::service::View;
use crate::server::service::trail::LATEST;

/// A live page's path, and the present name for each that its sections have had.
struct LivePage {
    path: PagePath,
    sections: HashMap<String, String>,
}

impl LivePage {
    fn new(path: PagePath, headings: &Headings) -> Self {
        let former = headings.iter().flat_map(|(now, all)| all.iter().map(move |it| (it, now)));
        // These come last, and so go before another section's former heading.
        let present = headings.iter().map(|(now, _)| (now, now));
        let names = former.chain(present).map(|(it, now)| (section_name(it), section_name(now)));
        let preamble = (PREAMBLE_HEADING.to_owned(), PREAMBLE_HEADING.to_owned());
        Self { path, sections: names.chain([preamble]).collect() }
    }

    /// The headings under which a use counts. A read of all of it counts for every section.
    fn counted(&self, heading: Option<&str>) -> Vec<&str> {
        let sections = match heading {
            Some(heading) => Vec::from_iter(self.sections.get(&section_name(heading))),
            None => self.sections.values().collect(),
        };
        sections.into_iter().map(String::as_str).chain([PAGE]).collect()
    }
}

impl View {
    /// What the pushes since the last time, and the notes that have been taken, do to the sums.
    pub(super) async fn placed(&self, sums: &Sums) -> Result<Vec<UseChange>> {
        let head = self.head().map_or(0, |head| head.seq);
        let (named_at, mut changes) = (sums.named_at.unwrap_or(head), Vec::new());
        let oldest = sums.taken.keys().map(|(seq, _)| *seq).fold(named_at, Seq::min);
        let moves = if oldest < head { self.index.moves(oldest, head).await? } else { Vec::new() };
        if named_at < head {
            let new = Vec::from_iter(moves.iter().filter(|(seq, ..)| *seq > named_at));
            changes.extend(new.iter().map(|(_, from, to)| UseChange::Moved {
                from: from.to_string(),
                to: to.to_string(),
            }));
            let arrived = HashSet::<_>::from_iter(new.iter().map(|(.., to)| to));
            let mut changed = self.index.paths_changed_after(named_at).await?;
            changed.retain(|path| sums.pages.contains_key(path.as_str()) || arrived.contains(path));
            changes.extend(self.renames(&changed).await?);
        }
        if sums.named_at != Some(head) {
            changes.push(UseChange::NamedAt(head));
        }
        if !sums.taken.is_empty() {
            changes.extend(self.counted(sums, &moves).await?);
        }
        Ok(changes)
    }

    async fn renames(&self, paths: &[PagePath]) -> Result<Vec<UseChange>> {
        let mut renames = Vec::new();
        for page in self.live_pages(paths.iter()).await?.into_values() {
            let renamed = page.sections.into_iter().filter(|(from, to)| from != to);
            let change = |(from, to)| UseChange::Renamed { path: page.path.to_string(), from, to };
            renames.extend(renamed.map(change));
        }
        Ok(renames)
    }

    async fn counted(
        &self,
        sums: &Sums,
        moves: &[(Seq, PagePath, PagePath)],
    ) -> Result<Vec<UseChange>> {
        let mut departures = HashMap::<_, Vec<_>>::new();
        moves
            .iter()
            .for_each(|(seq, from, to)| departures.entry(from).or_default().push((*seq, to)));
        let path_now = |place: &UsedPlace, mut seen: Seq| {
            let mut path = &place.path;
            while let Some(&(seq, to)) =
                departures.get(path).and_then(|all| all.iter().find(|(seq, _)| *seq > seen))
            {
                (seen, path) = (seq, to);
            }
            path.clone()
        };
        let paths = sums.taken.keys().flat_map(|(seq, note)| {
            note.used.places.iter().map(move |place| path_now(place, *seq))
        });
        let paths = BTreeSet::from_iter(paths);
        let pages = self.pages_meant(&paths).await?;

        let (mut happened, mut all) = (Counts::default(), HashMap::<_, Counts>::new());
        let (purged, mut changes) = (self.purged_since(0), Vec::new());
        for ((seq, note), &times) in &sums.taken {
            let mut counts = Counts::default();
            match note.used.kind {
                UseKind::Briefed => counts.briefed = times,
                UseKind::Found => counts.found = times,
                UseKind::Read => counts.read = times,
            }
            // One use counts once for a section, however many of its passages it gave.
            let mut places = HashSet::new();
            for place in HashSet::<_>::from_iter(&note.used.places) {
                let Some(page) = pages.get(&path_now(place, *seq)) else { continue };
                let headings = page.counted(place.heading.as_deref());
                places.extend(headings.into_iter().map(|heading| (&page.path, heading)));
            }
            // A briefing at a session's start may give no section.
            if !places.is_empty() || note.used.kind == UseKind::Briefed {
                happened.add(counts);
            }
            places.into_iter().for_each(|place| all.entry(place).or_default().add(counts));
            let text = note.unanswered.as_ref().and_then(|typed| masked(typed, &purged));
            changes.extend(text.map(|text| UseChange::Searched { text, times }));
        }
        changes.extend(all.into_iter().map(|((path, heading), counts)| UseChange::Counted {
            path: path.to_string(),
            heading: heading.to_owned(),
            counts,
        }));
        changes.push(UseChange::Happened(happened));
        Ok(changes)
    }

    /// A checkout that is behind knows a page by a path that it has left.
    async fn pages_meant(&self, paths: &BTreeSet<PagePath>) -> Result<HashMap<PagePath, LivePage>> {
        let mut pages = self.live_pages(paths.iter()).await?;
        let others = Vec::from_iter(paths.iter().filter(|path| !pages.contains_key(*path)));
        if others.is_empty() {
            return Ok(pages);
        }
        for last in self.index.last_revisions(others.into_iter()).await? {
            let place = self.follow(&last.path, last.seq - 1, LATEST).await?.place;
            let page = self.live_pages([&place].into_iter()).await?.remove(&place);
            pages.extend(page.map(|page| (last.path, page)));
        }
        Ok(pages)
    }

    async fn live_pages(
        &self,
        paths: impl Iterator<Item = &PagePath>,
    ) -> Result<HashMap<PagePath, LivePage>> {
        let found = self.index.headings_of(paths.map(PagePath::as_str).collect()).await?;
        Ok(found.into_iter().map(|(path, it)| (path.clone(), LivePage::new(path, &it))).collect())
    }
}
