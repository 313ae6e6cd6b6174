use super::{Ui, options::Limit};
use crate::{
    client::{
        error::Result,
        ops::{history::Level, lineage},
        text,
    },
    model::render::DiffStyle,
};

#[derive(clap::Args)]
pub struct Args {
    /// A commit, a date (UTC) or an RFC 3339 time; by default the last pull
    #[arg(long, value_name = "SHA|DATE")]
    since: Option<String>,
    /// Show the changed lines
    #[arg(short, long)]
    patch: bool,
    #[command(flatten)]
    limit: Limit,
}

pub fn run(Args { since, patch, limit }: Args, ui: &Ui) -> Result<()> {
    let changes = lineage::changes(
        &ui.project()?,
        since.as_deref(),
        patch.then_some(Level::Changes),
        limit.limit,
    )?;
    let style = patch.then_some(DiffStyle { patch, colour: ui.colour });
    ui.report_styled(&changes, |changes| text::changes(changes, style))
}
