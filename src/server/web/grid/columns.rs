//! Fits a long history into few columns: plain edits share one, and all else keeps its own.

use std::ops::Range;

use chrono::{DateTime, Datelike, Utc};

use crate::model::lineage::{Mark, Story};
use crate::server::web::links::Links;
use crate::server::web::text;

/// What fits beside the headings on a laptop's screen.
const FITTING_COLUMNS: usize = 36;
/// Coarser and coarser names for a column's time.
const CALENDARS: [&str; 3] = ["%-d %b %Y", "%b %Y", "%Y"];
/// A period's name needs about this many columns.
const PERIOD_COLUMNS: usize = 4;

pub struct Column {
    /// Among the story's.
    pub versions: Range<usize>,
    /// Of its oldest and its newest commit.
    times: [DateTime<Utc>; 2],
    /// Of its newest commit.
    pub author: String,
    pub is_move: bool,
    /// The page was deleted after it.
    pub ends_in_deletion: bool,
    /// One commit's diff, or the grid of several.
    pub url: String,
    pub label: String,
}

pub struct Period {
    pub name: String,
    /// What of it there is room for.
    pub label: String,
    pub columns: usize,
}

pub(super) fn of(story: &Story, to: &Links, path: &str) -> Vec<Column> {
    let is_plain = |&at: &usize| {
        let mut events = story.tracks.iter().filter_map(|track| track.events[at].as_ref());
        story.versions[at].1.is_none() && events.all(|event| event.mark == Mark::Edited)
    };
    let year = |at: usize| story.versions[at].0.time.year();
    let versions = Vec::from_iter(0..story.versions.len());
    let runs: Vec<_> = versions
        .chunk_by(|a, b| {
            is_plain(a) && is_plain(b) && year(*a) == year(*b) && !story.is_deleted_after(*a)
        })
        .collect();
    let width = |size: usize| runs.iter().map(|run| run.len().div_ceil(size)).sum::<usize>();
    // Where the notable commits alone overflow, the grid scrolls and may as well say more.
    let room = if runs.len() < FITTING_COLUMNS { FITTING_COLUMNS } else { runs.len() * 5 / 4 };
    let size = (1..versions.len()).find(|&size| width(size) <= room).unwrap_or(1);
    let even = |run: &[usize]| run.len().div_ceil(run.len().div_ceil(size));
    let groups = runs.iter().flat_map(|run| run.chunks(even(run)));
    groups.map(|group| column(story, group[0]..group[0] + group.len(), to, path)).collect()
}

fn column(story: &Story, versions: Range<usize>, to: &Links, path: &str) -> Column {
    let ((first, _), (last, moved_from)) =
        (&story.versions[versions.start], &story.versions[versions.end - 1]);
    let date = text::date(&last.time);
    let (url, label) = if versions.len() == 1 {
        let moved =
            moved_from.as_ref().map(|from| format!(" (moved from {from})")).unwrap_or_default();
        (
            to.change(path, &last.sha),
            format!("{}, {date}: {}{moved}", last.author, text::message(last)),
        )
    } else {
        let label = format!("{} commits, {} to {date}", versions.len(), text::date(&first.time));
        (to.stretch(path, Some(first.sha), last.sha), label)
    };
    let (times, author, is_move) =
        ([first.time, last.time], last.author.clone(), moved_from.is_some());
    let ends_in_deletion = story.is_deleted_after(versions.end - 1);
    Column { versions, times, author, is_move, ends_in_deletion, url, label }
}

/// The time axis, in the finest unit whose names have room.
pub(super) fn periods(columns: &[Column]) -> Vec<Period> {
    // `None` if a column spans two of them.
    let by = |format: &str| {
        let name = |column: &Column| {
            let [first, last] = column.times.map(|time| time.format(format).to_string());
            (first == last).then_some(last)
        };
        let names = columns.iter().map(name).collect::<Option<Vec<_>>>()?;
        let period = |run: &[String]| Period {
            name: run[0].clone(),
            label: label(&run[0], run.len()),
            columns: run.len(),
        };
        Some(Vec::from_iter(names.chunk_by(String::eq).map(period)))
    };
    let [days, months, years] = CALENDARS.map(by);
    let fits = |periods: &Vec<Period>| periods.len() <= (columns.len() / PERIOD_COLUMNS).max(1);
    [days, months].into_iter().flatten().find(fits).or(years).unwrap_or_default()
}

/// A name that does not fit loses its century, and then its year.
fn label(name: &str, columns: usize) -> String {
    match (name.rsplit_once(' '), columns) {
        (None, 1) => format!("’{}", &name[name.len() - 2..]),
        (Some((start, _)), 1 | 2) => start.into(),
        _ => name.into(),
    }
}
