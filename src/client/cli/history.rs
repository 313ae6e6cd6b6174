use serde_json::json;

use super::{
    Ui,
    options::{Limit, PageName},
};
use crate::{
    client::error::Result,
    model::{api::HistoryQuery, render},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageName,
    #[command(flatten)]
    limit: Limit,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let subject = args.page.subject(ui)?;
    let commits =
        subject.history(&HistoryQuery { limit: args.limit.get(), before: None, follow: true })?;
    ui.report(&json!({"path": subject.path, "commits": commits}), |_| match commits.as_slice() {
        [] => format!("No commits found for {}\n", subject.path),
        _ => commits.iter().map(render::commit_line).collect(),
    })
}
