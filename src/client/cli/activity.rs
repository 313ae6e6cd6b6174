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

fn line(event: &Event) -> String {
    let pages = event
        .detail
        .iter()
        .flat_map(|detail| &detail.paths)
        .map(|path| if path.ends_with('/') { path } else { slug_of(path) });
    let reason = event.detail.as_ref().and_then(|detail| detail.reason.as_ref());
    format!(
        "{}  {:<4}  {}  {}{}",
        render::moment(event.created_at),
        event.action,
        event.email,
        pages.collect::<Vec<_>>().join(", "),
        reason.map(|reason| format!(": {}", render::one_line(reason))).unwrap_or_default()
    )
}
