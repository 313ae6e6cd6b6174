use super::options::{PageArgs, ViewOptions};
use super::{Ui, packs};
use crate::client::error::Result;
use crate::model::api::DiffQuery;
use crate::model::{CommitName, render};

/// The exit code of `--exit-code` when there is a difference.
const DIFFERS: u8 = 2;

#[derive(clap::Args)]
#[command(mut_group("packs", |group| group.requires("second")))]
pub struct Args {
    #[command(flatten)]
    page: PageArgs,
    /// With two names, both are packs
    #[arg(value_name = "PACK", conflicts_with_all = ["kind", "from", "to", "local", "ViewOptions"])]
    second: Option<String>,
    /// The old commit; by default the page's one before --to
    #[arg(long, value_name = "SHA")]
    from: Option<CommitName>,
    /// The new commit; by default the page's last
    #[arg(long, value_name = "SHA")]
    to: Option<CommitName>,
    /// Compare the server's latest version with your file
    #[arg(long, conflicts_with_all = ["from", "to", "blame"])]
    local: bool,
    #[command(flatten)]
    view: ViewOptions,
    /// Exit with 2 if there is a difference
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    packs: packs::diff::Args,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<()> {
    let differs = match &args.second {
        Some(second) => packs::diff::run([&args.page.slug, second], args.packs, ui)?,
        None => compare_versions(&args, ui)?,
    };
    if differs && args.exit_code {
        ui.exit_code = DIFFERS;
    }
    Ok(())
}

/// Says whether they differ.
fn compare_versions(args: &Args, ui: &Ui) -> Result<bool> {
    let ViewOptions { blame, detail, ref section, .. } = args.view;
    let (from, to, section) = (args.from.clone(), args.to.clone(), section.clone());
    let query = DiffQuery { from, to, blame, detail, section, follow: true, by_section: !ui.json };
    let subject = args.page.subject(ui)?;
    let compare = |query| {
        if args.local {
            subject.local_diff(query)
        } else {
            subject.remote.diff(&subject.path, query)
        }
    };
    let (mut diff, as_json_has_it) =
        (compare(&query)?, DiffQuery { by_section: false, ..query.clone() });
    // An older server's diff by section does not say what changed places, where one of whole files does.
    if query.by_section && query.section.is_none() && render::changed_parts(&diff).is_empty() {
        let whole = compare(&as_json_has_it)?;
        diff = if render::changed_parts(&whole).is_empty() { diff } else { whole };
    }
    ui.report_styled(&diff, |diff| render::diff(diff, Some(&args.page.slug), args.view.style(ui)))?;
    Ok(!render::changed_parts(&diff).is_empty())
}
