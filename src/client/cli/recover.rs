use super::{Ui, pull};
use crate::client::error::{Error, Result};
use crate::client::ops::sync::recover;
use crate::client::text;
use crate::model::render;

/// 'ctx status' lists them. They come back as local edits, merged with what the team has done since.
#[derive(clap::Args)]
pub struct Args {
    /// Only these pages, by slug or path
    #[arg(value_name = "SLUG")]
    names: Vec<String>,
    /// Delete their copies for good instead
    #[arg(long)]
    discard: bool,
}

pub fn run(Args { names, discard }: Args, ui: &Ui) -> Result<()> {
    let project = ui.project_for_recovery()?;
    if discard {
        return ui.report(&recover::discard(&project, &names)?, |pages| {
            let discarded = pages.iter().map(|page| format!("  discarded {}", page.path));
            render::lines(discarded.chain([format!("Discarded {} page(s)", pages.len())]))
        });
    }
    let recovery =
        ui.busy("Recovering", |progress| recover::recover(&project, &names, progress))?;
    ui.report(&recovery, text::recovery)?;
    if !recovery.left.is_empty() {
        return Err(Error::conflict(format!("{} page(s) stay lost", recovery.left.len())).hint(
            "take what you need from their copies, and then run 'ctx recover --discard SLUG'",
        ));
    }
    pull::without_conflicts(recovery.pulled.as_ref().map_or(&[], |pulled| &pulled.conflicts))
}
