use chrono::DateTime;

use super::Ui;
use super::options::Limit;
use crate::client::error::Result;
use crate::model::api::Event;
use crate::model::{render, slug_of};

pub type Args = Limit;

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    ui.report(&ui.remote()?.activity(args.get())?, |activity| match activity.events.as_slice() {
        [] => "No activity yet\n".into(),
        events => render::lines(events.iter().map(line)),
    })
}

/// Unix seconds, to the minute.
pub fn time(seconds: i64) -> String {
    DateTime::from_timestamp(seconds, 0)
        .unwrap_or_default()
        .format("%Y-%m-%d %H:%M UTC")
        .to_string()
}

fn line(event: &Event) -> String {
    let pages = event.detail.iter().flat_map(|detail| &detail.paths).map(|path| slug_of(path));
    format!(
        "{}  {:<4}  {}  {}",
        time(event.created_at),
        event.action,
        event.email,
        pages.collect::<Vec<_>>().join(", ")
    )
}
