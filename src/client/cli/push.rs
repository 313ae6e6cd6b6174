use super::{Ui, packs, pull};
use crate::client::error::{Error, Result};
use crate::client::ops::declared;
use crate::client::ops::sync::Effect;
use crate::client::ops::sync::push::{Item, Message, Outcome, Plan, Push, Selection};
use crate::client::text;
use crate::model::render::DiffStyle;
use crate::model::run::PackName;
use crate::model::{PageType, render};

#[derive(clap::Args)]
pub struct Args {
    /// Only these pages, by slug or path
    #[arg(value_name = "PATH")]
    names: Vec<String>,
    /// Only pages with this slug, tag or related page
    #[arg(long)]
    feature: Option<String>,
    /// Only pages with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only pages of this type
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<PageType>,
    /// The commit's message
    #[arg(short, long)]
    message: Option<String>,
    /// Show the preview and stop
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before changing pages that exist
    #[arg(short, long)]
    yes: bool,
    /// Show each edit's changed lines in the preview
    #[arg(long)]
    show_diff: bool,
    /// Show no preview
    #[arg(long, conflicts_with_all = ["dry_run", "show_diff"])]
    no_preview: bool,
    /// Also push text that looks like a secret key
    #[arg(long)]
    allow_secrets: bool,
    #[arg(long, hide = true)]
    fallback_server: bool,
    /// Share this pack with the team, in place of any page
    #[arg(long, value_name = "REF", conflicts_with_all = ["names", "feature", "tag", "kind"])]
    pack: Option<PackName>,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    if args.fallback_server {
        return Err(Error::unsupported("ctx-sync does not have Contexo's distill handshake")
            .hint("push without --fallback-server"));
    }
    if let Some(name) = &args.pack {
        return packs::push::run(name, args.dry_run, ui);
    }
    if args.allow_secrets {
        declared::require_person("pass --allow-secrets")?;
    }
    let declared = declared::of_shell();
    let selection = Selection {
        file: None,
        names: args.names,
        feature: args.feature,
        tag: args.tag,
        kind: args.kind,
        allows_secrets: args.allow_secrets,
        agent: declared::pusher(&declared, false),
    };
    let push = Push::prepare(&ui.project()?, &selection, &[], args.dry_run)?;
    push.plan.warnings.iter().for_each(|warning| ui.warn(warning));
    if !args.no_preview && !ui.json {
        let style = DiffStyle { patch: true, colour: ui.colour };
        let detail = |item: &Item| {
            let diff = item.diff_by_section().filter(|_| args.show_diff);
            diff.map(|diff| render::indent(&render::diff(diff, None, style), 4)).unwrap_or_default()
        };
        ui.raw(text::plan(&push.plan, detail))?;
    }
    if args.dry_run {
        push.plan
            .refused
            .iter()
            .for_each(|file| ui.warn(format_args!("{}: {}", file.path, file.reason)));
        return ui.report(&push.plan, |plan| {
            format!("Dry run: {} page(s) would be pushed\n", plan.items.len())
        });
    }
    if push.plan.needs_confirmation() && !args.yes {
        ui.confirm(&format!("Push {} page(s)?", push.plan.items.len()))?;
    }
    let Plan { items, same, missing, conflicted, left_out, refused, .. } = &push.plan;
    let has_no_pages =
        [items.len(), same.len(), missing.len(), conflicted.len(), left_out.len(), refused.len()]
            == [0; 6]
            && selection.is_everything();
    let message = Message { given: args.message.as_deref(), surface: "ctx", declared: &declared };
    let outcome = ui.busy("Pushing", |progress| push.send(message, progress))?;
    ui.report(&outcome, text::pushed)?;
    if has_no_pages {
        ui.note(format_args!("This checkout has no pages yet; {}", render::FIRST_PAGE))?;
    }
    verdict(&outcome)
}

fn verdict(outcome: &Outcome) -> Result<()> {
    pull::without_conflicts(&outcome.conflicts)?;
    if outcome.taken.iter().any(|taken| taken.effect == Effect::Revived) {
        return Err(Error::conflict("a page was not deleted, since it has changed")
            .hint("read it, and if it is still to go, run 'ctx rm' again"));
    }
    if outcome.taken.iter().any(|taken| matches!(taken.effect, Effect::Unmoved { .. })) {
        return Err(Error::conflict("a page was not moved, since its new name is taken")
            .hint("run 'ctx mv' again with another name"));
    }
    match outcome.refused.len() {
        0 => Ok(()),
        count => Err(Error::refused(format!("{count} page(s) could not be pushed"))),
    }
}
