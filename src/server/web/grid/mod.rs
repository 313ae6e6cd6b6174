//! A page's evolution as a grid of sections by commits.

mod columns;

use std::ops::Range;

pub use columns::{Column, Period};

use super::links::Links;
use super::text;
use crate::model::api::Standing;
use crate::model::diff::Status;
use crate::model::lineage::{Mark, Story, Track};
use crate::model::secret::MASK;

/// Each has a sign and a word, so colour never stands alone. The word is also its class.
impl Mark {
    pub fn of(status: Status) -> Option<Self> {
        match status {
            Status::Unchanged => None,
            Status::Added => Some(Self::Added),
            Status::Modified => Some(Self::Edited),
            Status::Renamed => Some(Self::Renamed),
            Status::Removed => Some(Self::Removed),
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
    pub change: Option<CellMark>,
}

/// What a cell's commits did to its section.
pub struct CellMark {
    pub mark: Mark,
    /// More than one in a column of several commits.
    pub times: usize,
    pub url: String,
    pub label: String,
}

impl Grid {
    pub fn draw(story: &Story, to: &Links, path: &str) -> Self {
        let columns = columns::of(story, to, path);
        let row = |track: &Track| {
            let name = text::heading(&track.heading);
            let former = track.former_headings.iter().rev().map(|it| text::listed_heading(it));
            let mut former: Vec<_> = former.filter(|former| *former != name).collect();
            former.dedup();
            let cell = |Column { versions, .. }: &Column| Cell {
                line: [versions.start, versions.end].map(|at| track.presence[at]),
                change: change(story, track, versions.clone(), to, path),
            };
            Row {
                name: name.to_string(),
                former_names: former.join(", "),
                is_contested: track.standing == Some(Standing::Contested),
                is_dropped: track.standing.is_none(),
                cells: columns.iter().map(cell).collect(),
            }
        };
        let rows = story.tracks.iter().map(row).collect();
        Self { periods: columns::periods(&columns), columns, rows }
    }

    pub fn has_move(&self) -> bool {
        self.columns.iter().any(|column| column.is_move)
    }
}

fn change(
    story: &Story,
    track: &Track,
    versions: Range<usize>,
    to: &Links,
    path: &str,
) -> Option<CellMark> {
    let events = Vec::from_iter(versions.filter_map(|at| Some((at, track.events[at].as_ref()?))));
    let (&(first, _), &(last, event)) = (events.first()?, events.last()?);
    let (commit, name) = (&story.versions[last].0, text::clip(&text::heading(&track.heading), 80));
    let date = text::date(&commit.time);
    let label = match events.len() {
        1 => {
            let (what, message) = (event.mark.word(), text::clip(&text::message(commit), 120));
            format!("{name}: {what} by {}, {date}: {message}", commit.author)
        }
        times => format!(
            "{name}: {times} edits, {} to {date}",
            text::date(&story.versions[first].0.time)
        ),
    };
    // One commit's diff starts by itself at what came before, which may be the page's deletion.
    let before = first.checked_sub(1).map_or(story.earlier, |at| Some(story.versions[at].0.sha));
    let url = to.diff(path, before.filter(|_| first < last), Some(commit.sha));
    let url = if track.heading.contains(MASK) { url } else { format!("{url}#{}", event.anchor) };
    Some(CellMark { mark: event.mark, times: events.len(), url, label })
}
