use super::{
    Ui,
    options::{Limit, PageName, ViewOptions},
};
use crate::{client::error::Result, model::render};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageName,
    #[command(flatten)]
    limit: Limit,
    /// Only commits older than this one
    #[arg(long, value_name = "SHA")]
    before: Option<String>,
    /// Show each commit's diff, not a one-line summary
    #[arg(long)]
    show_diff: bool,
    #[command(flatten)]
    view: ViewOptions,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let evolution = args.page.subject(ui)?.evolution(
        args.limit.limit,
        args.before.as_deref(),
        &args.view.view(),
    )?;
    let style =
        Some(args.view.style(ui)).filter(|style| args.show_diff || style.patch || args.view.blame);
    ui.report_styled(&evolution.entries, |entries| match entries.as_slice() {
        [] => format!("No evolution found for {}\n", render::one_line(&evolution.path)),
        _ => render::evolution(&evolution, style),
    })
}
