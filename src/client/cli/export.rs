use std::path::PathBuf;

use super::entries::{self, count};
use super::ui::Ui;
use crate::client::error::Result;
use crate::client::ops::declared;
use crate::client::ops::import::{Export, Fate};
use crate::model::render;

#[derive(clap::Args)]
pub struct Args {
    /// Only these originals, or folders of them
    #[arg(value_name = "PATH")]
    named: Vec<PathBuf>,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Where an original and its page conflict, take the page's text
    #[arg(long)]
    force: bool,
}

pub fn run(Args { named, dry_run, force }: Args, ui: &Ui) -> Result<()> {
    // An agent must not change its instructions on a teammate's word, and they can include any note.
    if !dry_run {
        declared::require_person("export")?;
    }
    let export =
        Export { named: named.iter().map(|path| ui.start.join(path)).collect(), force, dry_run };
    let project = ui.bare_project()?;
    let entries = ui.busy("Exporting", |progress| export.run(&project, progress))?;
    ui.report(&entries, |entries| {
        let [updated, merged] = [Fate::Updated, Fate::Merged].map(|fate| count(entries, fate));
        let lead = if dry_run { "Dry run" } else { "Exported" };
        let total = format!("{lead}: {updated} updated, {merged} merged");
        let advice = (!dry_run && updated + merged > 0)
            .then(|| "Nothing is committed. Review the changes with 'git diff'.".to_owned());
        let lines = entries.iter().filter_map(|entry| entries::line(entry, "<-"));
        render::lines(lines.chain([total]).chain(advice))
    })?;
    entries::check(&entries, "the page's")
}
