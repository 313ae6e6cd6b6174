use super::ui::Ui;
use crate::client::error::{Error, Result};
use crate::client::ops::write::revert::revert;
use crate::client::text;
use crate::model::CommitName;
use crate::model::api::UndoRequest;

/// Pulls first. Later work stays, and a section that it rests on is left as it is.
#[derive(clap::Args)]
pub struct Args {
    /// The commits, in any order
    #[arg(value_name = "SHA", required_unless_present = "run")]
    commits: Vec<CommitName>,
    /// Every commit of this run
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Also undo what has been built upon, dropping that later work, or undo a commit again
    #[arg(long)]
    force: bool,
}

pub fn run(Args { commits, run, force }: Args, ui: &Ui) -> Result<()> {
    let (project, request) = (ui.project()?, UndoRequest { commits, run, force });
    let reverted = ui.busy("Reverting", |progress| revert(&project, &request, progress))?;
    ui.report(&reverted, text::reverted)?;
    let advice = match reverted.pages.iter().any(|page| !page.conflicts.is_empty()) && !force {
        true => {
            "see 'ctx evolution SLUG --patch' and edit them, or add --force to drop the later work"
        }
        false => "'ctx show SHA' has what was changed, to finish by hand",
    };
    match reverted.pages.iter().filter(|page| page.is_held_up()).count() {
        0 => Ok(()),
        count => Err(Error::conflict(format!(
            "{count} page(s) are not wholly undone; those parts are as they were"
        ))
        .hint(advice)),
    }
}
