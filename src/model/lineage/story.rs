//! What was done to each part of a page over a stretch of its versions.

use super::Mark;
use crate::model::api::{Commit, Standing};
use crate::model::{PagePath, Sha};

pub struct Story {
    /// Oldest first, each with the name that it moved the page from.
    pub versions: Vec<(Commit, Option<PagePath>)>,
    /// The version before those.
    pub earlier: Option<Sha>,
    /// How many versions the page has in all.
    pub total: usize,
    pub moved_to: Option<PagePath>,
    /// Each commit that deleted the page, with the place of the version before it.
    pub deletions: Vec<(usize, Commit)>,
    /// The frontmatter, the preamble and the sections in page order, then what was dropped.
    pub tracks: Vec<Track>,
    pub omitted_tracks: usize,
}

/// One part of the page, under all its names.
pub struct Track {
    pub heading: String,
    pub former_headings: Vec<String>,
    /// `None` once it is dropped.
    pub standing: Option<Standing>,
    /// For each of the story's versions, what that did to it.
    pub events: Vec<Option<Event>>,
    /// Whether it was there before the first version, and then whether each version has it.
    pub presence: Vec<bool>,
}

pub struct Event {
    /// Its commit's place in the repo's history.
    pub seq: i64,
    pub mark: Mark,
    /// Where that commit's diff shows the part.
    pub anchor: String,
}

impl Story {
    pub fn is_deleted_after(&self, version: usize) -> bool {
        self.deletions.iter().any(|(before, _)| *before == version)
    }
}

impl Track {
    /// `versions` are the story's, by place. `all_events` are oldest first, and may also be of the
    /// commits before and between those. `None` if the part has no share in the story.
    pub fn new(
        heading: String,
        former_headings: Vec<String>,
        standing: Option<Standing>,
        versions: &[i64],
        all_events: Vec<Event>,
    ) -> Option<Self> {
        let mut pending = all_events.into_iter().peekable();
        let (mut events, mut presence, mut is_there) = (Vec::new(), Vec::new(), false);
        let before = versions.first()? - 1;
        for &seq in [before].iter().chain(versions) {
            let mut own = None;
            while let Some(event) = pending.next_if(|event| event.seq <= seq) {
                is_there = event.mark != Mark::Removed;
                own = Some(event).filter(|event| event.seq == seq);
            }
            events.push(own);
            presence.push(is_there);
        }
        events.remove(0);
        let has_share = presence[1..].contains(&true) || events.iter().any(Option::is_some);
        has_share.then_some(Self { heading, former_headings, standing, events, presence })
    }
}
