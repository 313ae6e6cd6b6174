//! Reads from a commit's pages all that the index keeps of them. Runs off the async workers.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::iter::zip;

use super::RepoIndex;
use super::packed::{Blocks, Spot, pack};
use super::passage::{self, Rows, Stored};
use crate::model::api::{Commit, Labels};
use crate::model::lineage::{Dropped, Fates, Removal, Step};
use crate::model::page::{Page, Retirement};
use crate::model::search::{Passage, SearchableText};
use crate::model::secret::{MASK, cue_in};
use crate::model::{Sha, TextHash, lineage, search};
use crate::server::blocking::spread;
use crate::server::store::{CommitRecord, PageChange};

/// The old and the new text of a change. A moved page has both at its new path, and two empty ones
/// at the path that it left.
#[derive(Default)]
pub struct Texts {
    pub sides: [String; 2],
    /// A blob that git could not supply. Its side is empty.
    pub unreadable: Option<Sha>,
}

/// A commit, or one part of a large one.
pub struct ParsedCommit {
    pub record: CommitRecord,
    /// One for each of the record's changes.
    pub(super) revisions: Vec<ParsedRevision>,
    pub(super) is_last_part: bool,
    /// Those of its message, if this is its last part.
    pub(super) terms: String,
}

pub(super) struct ParsedRevision {
    /// Those that the revision before did not offer to blame.
    pub new_headings: Vec<String>,
    pub falls_back: bool,
    pub labels: Labels,
    pub retirement: Option<Retirement>,
    pub fates: Fates,
    /// Each with its length.
    pub outdated_passages: Vec<(TextHash, usize)>,
    pub new_passages: Vec<Rows>,
    /// The text that it removed.
    pub blocks: Vec<Vec<u8>>,
    /// One for each of the removals among its fates.
    pub removed_sections: Vec<Spot>,
    pub unreadable: Option<Sha>,
    /// The revision before could not be read, so all of its passages are outdated.
    pub follows_gap: bool,
}

impl RepoIndex {
    /// `texts` has one for each of the record's changes.
    pub fn parse(
        &self,
        mut record: CommitRecord,
        texts: &[Texts],
        is_last_part: bool,
    ) -> ParsedCommit {
        let bytes = texts.iter().flat_map(|texts| &texts.sides).map(String::len).sum();
        let pages = spread(bytes, texts, |texts| texts.sides.each_ref().map(|it| Page::parse(it)));
        let steps = spread(bytes, &pages, |[old, new]| Step::between(old, new));
        let cue = cue_in(&record.subject).max(cue_in(&record.provenance.body));
        let mut dropped = lineage::dropped(&steps, cue);
        // Nobody knows what a version that cannot be read has kept.
        zip(&mut dropped, texts).for_each(|(it, texts)| it.retain(|_| texts.unreadable.is_none()));
        let removed_secret =
            dropped.iter().flatten().any(|it| it.text.contains(MASK) || it.heading.contains(MASK));
        let prefixes = &[false, true].map(|removed| self.term_prefix(removed));
        let revisions = spread(bytes, dropped.into_iter().enumerate(), |(at, dropped)| {
            let revision =
                parse_revision(prefixes, &record.changes[at], &pages[at], &steps[at], dropped);
            let unreadable = texts[at].unreadable;
            let follows_gap = unreadable.is_some() && texts[at].sides[0].is_empty();
            ParsedRevision { unreadable, follows_gap, ..revision }
        });
        record.provenance.removed_secret = removed_secret;
        // A commit that only keeps pictures is in no list of commits.
        let terms = (is_last_part && record.picture_note.is_none()).then(|| {
            let [subject, body] =
                Commit::masked_message(&record.subject, &record.provenance.body, removed_secret);
            passage::terms(&self.reason_prefix(), &Passage::of_message(&subject, &body), Vec::new())
        });
        ParsedCommit { record, revisions, is_last_part, terms: terms.unwrap_or_default() }
    }
}

/// The prefixes are those of current and of removed terms.
fn parse_revision(
    [current, removed]: &[String; 2],
    change: &PageChange,
    [old, new]: &[Page<'_>; 2],
    step: &Step<'_>,
    dropped: Vec<Dropped>,
) -> ParsedRevision {
    // A diff's blame is by path, so a moved page starts it anew.
    let [old_diffed, new_diffed] = [old, new].map(Page::for_protocol);
    let falls_back = new_diffed.falls_back();
    let goes_on = change.moved_from.is_none() && old_diffed.falls_back() == falls_back;
    let mut seen: HashSet<_> = blamed_headings(&old_diffed).filter(|_| goes_on).collect();
    let new_headings = blamed_headings(&new_diffed)
        .filter(|heading| seen.insert(heading))
        .map(str::to_owned)
        .collect();

    let old_path = change.moved_from.as_ref().unwrap_or(&change.path);
    let before = search::parts(old_path, old).into_iter();
    let mut outdated: HashMap<_, _> =
        before.map(|it| (passage::digest(&it), it.text.len())).collect();
    let (mut new_passages, mut now) = (Vec::new(), HashSet::new());
    for part in search::parts(&change.path, new) {
        let digest = passage::digest(&part);
        if now.insert(digest) && outdated.remove(&digest).is_none() {
            new_passages.push(Rows::of(current, digest, part, None, |it| Stored::Packed(pack(it))));
        }
    }
    let named = LazyCell::new(|| SearchableText::named_masked(old_path, old));
    let (fates, mut blocks) = (step.fates(), Blocks::default());
    let mut sections = SectionSpots::of(&fates.removed);
    for Dropped { heading, place, text, vanished } in dropped {
        let has_vanished = |term: &str| vanished.contains(term);
        let part = SearchableText { place, ..named.beside(&heading, &text) };
        blocks.begin_part();
        let (digest, store) =
            (passage::digest(&part), |it: &_| Stored::InBlock(blocks.add_passage(it)));
        new_passages.push(Rows::of(removed, digest, part, Some(&has_vanished), store));
        sections.store(&heading, &mut blocks);
    }
    let removed_sections = sections.finish(&mut blocks);

    ParsedRevision {
        new_headings,
        falls_back,
        labels: Labels::of(change.path.as_str(), if change.blob.is_some() { new } else { old }),
        retirement: new.retirement(),
        fates,
        outdated_passages: outdated.into_iter().collect(),
        new_passages,
        blocks: blocks.finish(),
        removed_sections,
        unreadable: None,
        follows_gap: false,
    }
}

/// Puts the body of each removed section right after its passages, which have mostly the same text.
struct SectionSpots<'r> {
    removals: &'r [Removal],
    /// Those that are in no block yet, by heading.
    waiting: HashMap<&'r str, usize>,
    spots: Vec<Option<Spot>>,
}

impl<'r> SectionSpots<'r> {
    fn of(removals: &'r [Removal]) -> Self {
        let waiting = removals.iter().map(|it| it.name.heading.as_str()).zip(0..).collect();
        Self { removals, waiting, spots: vec![None; removals.len()] }
    }

    fn store(&mut self, heading: &str, blocks: &mut Blocks) {
        if let Some(at) = self.waiting.remove(heading) {
            self.spots[at] = Some(blocks.add_text(&self.removals[at].text));
        }
    }

    /// Stores those that gave no passage, as one does whose text only moved.
    fn finish(self, blocks: &mut Blocks) -> Vec<Spot> {
        let mut store = |removal: &Removal| {
            blocks.begin_part();
            blocks.add_text(&removal.text)
        };
        zip(self.spots, self.removals).map(|(spot, it)| spot.unwrap_or_else(|| store(it))).collect()
    }
}

/// A revision that is never compared by section introduces no heading.
fn blamed_headings<'p>(page: &'p Page<'_>) -> impl Iterator<Item = &'p str> {
    let sections = if page.is_unwieldy() { &[] } else { page.sections.as_slice() };
    sections.iter().map(|section| section.heading)
}
