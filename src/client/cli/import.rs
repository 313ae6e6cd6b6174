use std::path::PathBuf;

use super::entries;
use super::ui::Ui;
use crate::client::error::Result;
use crate::client::ops::declared;
use crate::client::ops::import::{Fate, Import};
use crate::client::ops::setup::first_use;
use crate::client::ops::sync::pull::pull;
use crate::model::render;

#[derive(clap::Args)]
pub struct Args {
    /// Markdown files, or folders of them; the pictures that they show come too
    #[arg(required = true, value_name = "PATH")]
    named: Vec<PathBuf>,
    /// Put the pages under this folder
    #[arg(long, value_name = "FOLDER")]
    into: Option<String>,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Where an original and its page conflict, take the original's text
    #[arg(long)]
    force: bool,
    /// Publish even from a commit that the main branch lacks
    #[arg(long)]
    from_branch: bool,
    /// Also import text that looks like a secret key
    #[arg(long)]
    allow_secrets: bool,
    /// Has no effect: nothing is asked
    #[arg(short, long, hide = true)]
    yes: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    if args.allow_secrets {
        declared::require_person("pass --allow-secrets")?;
    }
    let import = Import {
        named: args.named.iter().map(|path| ui.start.join(path)).collect(),
        into: args.into.unwrap_or_default(),
        allows_secrets: args.allow_secrets,
        force: args.force,
        from_branch: args.from_branch,
        dry_run: args.dry_run,
        declared: declared::of_shell(),
    };
    let project = first_use::prepare(&ui.start)?;
    let entries = ui.busy("Importing", |progress| import.run(&project, progress))?;
    let count = |fate| entries::count(&entries, fate);
    let rare = [(Fate::Moved, "moved"), (Fate::Retired, "retired"), (Fate::Restored, "restored")];
    let rare = rare.into_iter().filter(|&(fate, _)| count(fate) > 0);
    let rare = String::from_iter(rare.map(|(fate, name)| format!(", {} {name}", count(fate))));
    ui.report(&entries, |entries| {
        let [new, updated, merged, same, left_out] = [Fate::New, Fate::Updated, Fate::Merged, Fate::Same, Fate::LeftOut].map(count);
        let lead = if args.dry_run { "Dry run" } else { "Imported" };
        let total = format!("{lead}: {new} new, {updated} updated, {merged} merged, {same} unchanged, {left_out} left out{rare}");
        render::lines(entries.iter().filter_map(|entry| entries::line(entry, "->")).chain([total]).chain(entries::pictures_line(entries)))
    })?;
    if let held_back @ 1.. = count(Fate::HeldBack) {
        ui.warn(format!(
            "{held_back} file(s) were held back; import them from the main branch, or pass --from-branch"
        ));
    }

    if !args.dry_run {
        let pulled = match ui.busy("Pulling", |progress| pull(&project, false, progress)) {
            // No push has made the repo yet.
            Err(error) if error.status() == Some(404) => None,
            pulled => Some(pulled?),
        };
        if pulled.is_some_and(|pulled| !pulled.conflicts.is_empty()) {
            ui.warn("this checkout has edits that conflict with the server; run 'ctx pull'");
        }
    }
    entries::check(&entries, "the original's")
}
