//! Follows each section back through a page's diffs, newest first, keeping none of their text.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    hash::{BuildHasher, RandomState},
    mem::take,
    ops::RangeInclusive,
};

use super::Mark;
use crate::{
    model::{
        api::{Commit, EvolutionEntry},
        diff::{FrontmatterDiff, PREAMBLE_HEADING, SectionChange, SectionDiff, Status},
        search::MAX_SECTIONS,
    },
    server::web::links::{Anchors, anchor},
};

const FIELDS: usize = 0;
const WHOLE_FILE: usize = 1;
/// The tracks before this one are not sections.
const FIRST_SECTION: usize = 2;

/// Revisions are numbered from the newest, which is 0.
pub struct Trace {
    pub revisions: Vec<Revision>,
    pub tracks: Vec<Track>,
    /// The tracks of the oldest version reached so far, by their headings then.
    open: HashMap<String, VecDeque<usize>>,
    /// Tracks that began at some revision, with their first body: they may have been put back.
    begun: HashMap<String, (usize, u64)>,
    hasher: RandomState,
}

pub struct Revision {
    pub commit: Commit,
    /// The sha of the version before; empty for the first.
    pub parent: String,
}

/// One section's life, under all its names.
#[derive(Default)]
pub struct Track {
    /// The latest.
    pub heading: String,
    pub is_section: bool,
    /// The newest version whose sections can be told apart does not have it.
    pub is_dropped: bool,
    /// Newest first, as are the events.
    pub former_headings: Vec<String>,
    pub events: Vec<Event>,
    presence: Vec<RangeInclusive<usize>>,
}

pub struct Event {
    pub revision: usize,
    pub mark: Mark,
    /// Where the revision's diff shows it.
    pub anchor: String,
    /// Hashes of the body before and after, if it changed.
    bodies: Option<[u64; 2]>,
}

impl Track {
    pub fn is_present(&self, revision: usize) -> bool {
        self.presence.iter().any(|span| span.contains(&revision))
    }

    fn note_presence(&mut self, revision: usize) {
        match self.presence.last_mut() {
            Some(span) if span.end() + 1 >= revision => *span = *span.start()..=revision,
            _ => self.presence.push(revision..=revision),
        }
    }

    /// As in the index, a revert is an edit back to any earlier body.
    fn find_reverts(&mut self) {
        let mut earlier = HashSet::new();
        for event in self.events.iter_mut().rev() {
            let Some([before, after]) = event.bodies else { continue };
            if event.mark == Mark::Edited && earlier.contains(&after) {
                event.mark = Mark::Reverted;
            }
            earlier.extend((event.mark != Mark::Added).then_some(before));
        }
    }
}

impl Trace {
    pub fn new() -> Self {
        let named = |heading: &str| Track { heading: heading.into(), ..Track::default() };
        Self {
            revisions: Vec::new(),
            tracks: vec![named("Frontmatter"), named("Whole file")],
            open: HashMap::new(),
            begun: HashMap::new(),
            hasher: RandomState::new(),
        }
    }

    /// Takes the next older revision.
    pub fn add(&mut self, EvolutionEntry { commit, diff }: EvolutionEntry) {
        let revision = self.revisions.len();
        let first_or_edit = if diff.from_sha.is_empty() { Mark::Added } else { Mark::Edited };
        if diff.parse_fallback {
            // The sections cannot be told apart here, and go on as they were.
            for &track in self.open.values().flatten().chain(&[WHOLE_FILE]) {
                self.tracks[track].note_presence(revision);
            }
            self.note(WHOLE_FILE, first_or_edit, anchor(PREAMBLE_HEADING), None);
        } else {
            if diff.frontmatter != FrontmatterDiff::default() {
                self.note(FIELDS, first_or_edit, "frontmatter".into(), None);
            }
            self.follow(&diff);
            self.tracks[FIELDS].note_presence(revision);
        }
        self.revisions.push(Revision { commit, parent: diff.from_sha });
    }

    pub fn finish(&mut self) {
        self.tracks[FIRST_SECTION..].iter_mut().for_each(Track::find_reverts);
    }

    fn follow(&mut self, diff: &SectionDiff) {
        let (mut newer, mut anchors) = (take(&mut self.open), Anchors::default());
        let (mut leftovers, mut begun) = (Vec::new(), Vec::new());
        for change in diff.preamble.iter().chain(diff.sections.iter().take(MAX_SECTIONS)) {
            let bodies = [&change.from, &change.to].map(|body| self.hasher.hash_one(body));
            let track = self.track_of(change, bodies[0], &mut newer);
            let anchor = anchors.next(&change.heading);
            let old_heading = change.old_heading.as_ref().unwrap_or(&change.heading);
            match change.status {
                Status::Added => begun.push((change.heading.clone(), (track, bodies[1]))),
                Status::Removed | Status::Renamed => leftovers.push((old_heading, track)),
                _ => self.open.entry(old_heading.clone()).or_default().push_back(track),
            }
            if change.status != Status::Removed {
                self.tracks[track].note_presence(self.revisions.len());
            }
            self.tracks[track].former_headings.extend(change.old_heading.clone());
            if let Some(mark) = Mark::of(change.status) {
                self.note(track, mark, anchor, (bodies[0] != bodies[1]).then_some(bodies));
            }
        }
        // Of a repeated heading the differ pairs the first ones, so these stood after them.
        for (heading, track) in leftovers {
            self.open.entry(heading.clone()).or_default().push_back(track);
        }
        self.begun.extend(begun);
    }

    fn track_of(
        &mut self,
        change: &SectionChange,
        old_body: u64,
        newer: &mut HashMap<String, VecDeque<usize>>,
    ) -> usize {
        let heading = &change.heading;
        let is_removal = change.status == Status::Removed;
        if !is_removal && let Some(track) = newer.get_mut(heading).and_then(VecDeque::pop_front) {
            return track;
        }
        // It was put back later: just as it was removed, or together with its deleted page.
        match self.begun.get(heading).copied() {
            Some((track, body)) if !is_removal || body == old_body => {
                self.begun.remove(heading);
                track
            }
            _ => {
                let heading = heading.clone();
                let is_dropped = is_removal || !self.tracks[FIELDS].presence.is_empty();
                let track = Track { heading, is_section: true, is_dropped, ..Track::default() };
                self.tracks.push(track);
                self.tracks.len() - 1
            }
        }
    }

    fn note(&mut self, track: usize, mark: Mark, anchor: String, bodies: Option<[u64; 2]>) {
        let revision = self.revisions.len();
        self.tracks[track].events.push(Event { revision, mark, anchor, bodies });
    }
}
