//! A page's evolution as a grid of sections by commits.

mod columns;
mod trace;

use std::{collections::HashMap, ops::RangeInclusive};

pub use columns::{Column, Period};
pub use trace::Trace;

use self::trace::{Event, Track};
use super::{links::Links, text};
use crate::model::diff::Status;

const MAX_ROWS: usize = 200;

/// What a commit did to a section. Each has a sign and a word, so colour never stands alone.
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

    pub fn of(status: Status) -> Option<Self> {
        match status {
            Status::Unchanged => None,
            Status::Added => Some(Self::Added),
            Status::Modified => Some(Self::Edited),
            Status::Renamed => Some(Self::Renamed),
            Status::Removed => Some(Self::Removed),
        }
    }

    /// Also its class in the style sheet.
    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Edited => "edited",
            Self::Reverted => "reverted",
            Self::Renamed => "renamed",
            Self::Removed => "removed",
        }
    }

    pub fn sign(self) -> &'static str {
        match self {
            Self::Added => "+",
            Self::Edited => "~",
            Self::Reverted => "↺",
            Self::Renamed => "→",
            Self::Removed => "×",
        }
    }
}

pub struct Grid {
    pub periods: Vec<Period>,
    /// Oldest first.
    pub columns: Vec<Column>,
    /// The page's sections in order, then those that it dropped.
    pub rows: Vec<Row>,
    pub omitted_rows: usize,
}

impl Grid {
    pub fn has_move(&self) -> bool {
        self.columns.iter().any(|column| column.is_move)
    }
}

pub struct Row {
    pub name: String,
    pub former_names: String,
    pub is_contested: bool,
    pub is_dropped: bool,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    /// Whether the section's line comes in from the left, and goes on to the right.
    pub line: [bool; 2],
    pub change: Option<Change>,
}

pub struct Change {
    pub mark: Mark,
    /// More than one in a column of several commits.
    pub times: usize,
    pub url: String,
    pub label: String,
}

/// All that a grid is drawn from.
pub struct Sheet<'a> {
    pub trace: &'a Trace,
    pub to: &'a Links,
    pub path: &'a str,
    /// The revisions to draw.
    pub range: RangeInclusive<usize>,
    /// The name that the page had before each commit that moved it, by sha.
    pub moves: HashMap<&'a str, &'a str>,
    pub contested: Vec<&'a str>,
}

impl Sheet<'_> {
    pub fn draw(&self) -> Grid {
        let shown = |track: &&Track| {
            self.range.clone().any(|revision| track.is_present(revision))
                && (track.is_section || !track.events.is_empty())
                || !self.events(track, &self.range).is_empty()
        };
        let mut tracks: Vec<_> = self.trace.tracks.iter().filter(shown).collect();
        tracks.sort_by_key(|track| track.is_dropped);
        let columns = columns::of(self, &tracks);
        Grid {
            periods: columns::periods(&columns),
            rows: tracks.iter().take(MAX_ROWS).map(|track| self.row(track, &columns)).collect(),
            omitted_rows: tracks.len().saturating_sub(MAX_ROWS),
            columns,
        }
    }

    fn row(&self, track: &Track, columns: &[Column]) -> Row {
        let name = text::heading(&track.heading);
        let former = track.former_headings.iter().map(|heading| text::heading(heading));
        let mut former: Vec<_> = former.filter(|former| *former != name).collect();
        former.dedup();
        let cell = |column: &Column| Cell {
            line: [column.range.end() + 1, *column.range.start()].map(|at| track.is_present(at)),
            change: self.change(name, self.events(track, &column.range)),
        };
        Row {
            name: name.to_owned(),
            former_names: former.join(", "),
            is_contested: !track.is_dropped && self.contested.contains(&track.heading.as_str()),
            is_dropped: track.is_dropped,
            cells: columns.iter().map(cell).collect(),
        }
    }

    fn change(&self, name: &str, events: &[Event]) -> Option<Change> {
        let (newest, oldest) = (events.first()?, events.last()?);
        let [last, first] = [newest, oldest].map(|event| &self.trace.revisions[event.revision]);
        let (commit, name) = (&last.commit, text::clip(name, 80));
        let date = text::date(&commit.time);
        let label = match events.len() {
            1 => {
                let (what, message) = (newest.mark.word(), text::clip(&commit.message, 120));
                format!("{name}: {what} by {}, {date}: {message}", commit.author)
            }
            times => format!("{name}: {times} edits, {} to {date}", text::date(&first.commit.time)),
        };
        let url =
            format!("{}#{}", self.to.diff(self.path, &first.parent, &commit.sha), newest.anchor);
        Some(Change { mark: newest.mark, times: events.len(), url, label })
    }

    fn events<'t>(&self, track: &'t Track, range: &RangeInclusive<usize>) -> &'t [Event] {
        let start = track.events.partition_point(|event| event.revision < *range.start());
        let end = track.events.partition_point(|event| event.revision <= *range.end());
        &track.events[start..end]
    }
}
