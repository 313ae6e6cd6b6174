//! Which section is which from one version of a page to the next, and what that adds up to.

mod dropped;
mod ledger;
mod origins;
mod pairing;
mod standing;
mod step;
mod story;

pub use dropped::{Dropped, dropped};
pub use ledger::{Ledger, Reviser, RevisionKey, SectionDeed, SectionLife};
pub use origins::Tracer;
pub use pairing::diff_by_lineage;
pub use standing::{DATING_COMMITS, DisputeTally, RECENT_REVISIONS, month_before};
pub use step::{Fate, Fates, Removal, Step};
pub use story::{Event, Story, Track};

/// What a commit did to a part of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Added,
    Edited,
    Reverted,
    Renamed,
    Removed,
}

impl Mark {
    pub const ALL: [Self; 5] =
        [Self::Added, Self::Edited, Self::Reverted, Self::Renamed, Self::Removed];

    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Edited => "edited",
            Self::Reverted => "reverted",
            Self::Renamed => "renamed",
            Self::Removed => "removed",
        }
    }

    /// For two versions of a part that differ.
    fn between(is_empty: [bool; 2]) -> Self {
        match is_empty {
            [true, _] => Self::Added,
            [_, true] => Self::Removed,
            _ => Self::Edited,
        }
    }
}

/// What is kept of a heading among a section's former ones.
pub fn short_heading(heading: &str) -> &str {
    &heading[..heading.floor_char_boundary(512)]
}
