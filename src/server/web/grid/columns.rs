//! Fits a long history into few columns: plain edits share one, and all else keeps its own.

use std::{collections::HashSet, ops::RangeInclusive};

use chrono::{DateTime, Utc};

use super::{Mark, Sheet, trace::Track};
use crate::server::web::text;

/// What fits beside the headings on a laptop's screen.
const FITTING_COLUMNS: usize = 36;
/// Coarser and coarser names for a column's time.
const CALENDARS: [&str; 3] = ["%-d %b %Y", "%b %Y", "%Y"];
/// A period's name needs about this many columns.
const PERIOD_COLUMNS: usize = 4;

pub struct Column {
    pub(super) range: RangeInclusive<usize>,
    time: DateTime<Utc>,
    pub commits: usize,
    /// Of its newest commit.
    pub author: String,
    pub is_move: bool,
    /// One commit's diff, or the grid of several.
    pub url: String,
    pub label: String,
}

pub struct Period {
    pub name: String,
    pub columns: usize,
}

pub(super) fn of(sheet: &Sheet<'_>, tracks: &[&Track]) -> Vec<Column> {
    let events = tracks.iter().flat_map(|track| &track.events);
    let mut notable: HashSet<_> =
        events.filter(|event| event.mark != Mark::Edited).map(|event| event.revision).collect();
    let is_move = |at: &usize| sheet.moves.contains_key(&*sheet.trace.revisions[*at].commit.sha);
    notable.extend(sheet.range.clone().filter(is_move));

    let revisions: Vec<_> = sheet.range.clone().rev().collect();
    let runs: Vec<_> =
        revisions.chunk_by(|a, b| !notable.contains(a) && !notable.contains(b)).collect();
    let width = |size: usize| runs.iter().map(|run| run.len().div_ceil(size)).sum::<usize>();
    // Where the notable commits alone overflow, the grid scrolls and may as well say more.
    let room = if runs.len() < FITTING_COLUMNS { FITTING_COLUMNS } else { runs.len() * 5 / 4 };
    let size = (1..revisions.len()).find(|&size| width(size) <= room).unwrap_or(1);
    let even = |run: &[usize]| run.len().div_ceil(run.len().div_ceil(size));
    let groups = runs.iter().flat_map(|run| run.chunks(even(run)));
    groups.map(|group| column(sheet, group[group.len() - 1]..=group[0])).collect()
}

fn column(sheet: &Sheet<'_>, range: RangeInclusive<usize>) -> Column {
    let [last, first] = [range.start(), range.end()].map(|&at| &sheet.trace.revisions[at].commit);
    let (commits, date) = (range.clone().count(), text::date(&last.time));
    let moved_from = sheet.moves.get(&*last.sha);
    let (url, label) = if commits == 1 {
        let moved = moved_from.map(|from| format!(" (moved from {from})")).unwrap_or_default();
        let label = format!("{}, {date}: {}{moved}", last.author, last.message);
        (sheet.to.diff(sheet.path, "", &last.sha), label)
    } else {
        let label = format!("{commits} commits, {} to {date}", text::date(&first.time));
        (sheet.to.stretch(sheet.path, &first.sha, &last.sha), label)
    };
    let (time, author, is_move) = (last.time, last.author.clone(), moved_from.is_some());
    Column { range, time, commits, author, is_move, url, label }
}

/// The time axis, in the finest unit whose names have room.
pub(super) fn periods(columns: &[Column]) -> Vec<Period> {
    let by = |format: &str| {
        let names: Vec<_> = columns.iter().map(|one| one.time.format(format).to_string()).collect();
        let period = |run: &[String]| Period { name: run[0].clone(), columns: run.len() };
        names.chunk_by(String::eq).map(period).collect::<Vec<_>>()
    };
    let [days, months, years] = CALENDARS.map(by);
    let fits = |periods: &Vec<Period>| periods.len() <= (columns.len() / PERIOD_COLUMNS).max(1);
    let (mut periods, needed) = match [days, months].into_iter().find(fits) {
        Some(periods) => (periods, 3),
        None => (years, 2),
    };
    // A period too narrow for its name takes in those after it.
    periods.dedup_by(|next, period| {
        let is_narrow = period.columns < needed;
        period.columns += if is_narrow { next.columns } else { 0 };
        is_narrow
    });
    periods
}
