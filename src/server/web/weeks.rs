//! The chart of a team's weeks: a row of bars each for briefings, reads and writes.

use askama::Template;

use crate::model::api::Week;

/// Of the tallest bar, in the drawing's own units.
const HEIGHT: u64 = 40;

/// A template shows it with `{{ chart|safe }}`.
#[derive(Template)]
#[template(path = "weeks.html")]
pub struct WeeksChart {
    weeks: Vec<Week>,
    rows: Vec<Row>,
    is_counting: bool,
}

/// Each has a scale of its own, since a team reads far more than it writes.
struct Row {
    name: &'static str,
    /// The class that gives its colour.
    tone: &'static str,
    counts: Vec<u32>,
    most: u32,
}

impl WeeksChart {
    /// If the server is not counting, only the writes are shown.
    pub fn new(weeks: Vec<Week>, is_counting: bool) -> Self {
        let row = |name, tone, count: fn(&Week) -> u32| {
            let counts = Vec::from_iter(weeks.iter().map(count));
            Row { name, tone, most: counts.iter().copied().max().unwrap_or(0), counts }
        };
        let mut rows = Vec::new();
        if is_counting {
            rows.push(row("Briefings", "renamed", |week| week.briefings));
            rows.push(row("Reads", "edited", |week| week.reads));
        }
        rows.push(row("Writes", "added", |week| week.writes));
        Self { weeks, rows, is_counting }
    }
}

impl Row {
    /// Rounded up, so that a week with any has a bar.
    fn height(&self, week: usize) -> u64 {
        (u64::from(self.counts[week]) * HEIGHT).div_ceil(self.most.max(1).into())
    }
}
