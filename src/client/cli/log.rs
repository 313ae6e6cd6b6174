use serde::Serialize;

use super::options::{Filter, Limit};
use super::{Ui, packs};
use crate::client::checkout::Project;
use crate::client::error::Result;
use crate::model::api::{Commit, CommitFilter, PackSummary};
use crate::model::render;

const DEFAULT_LIMIT: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    filter: Filter,
    /// Only the commits
    #[arg(long, conflicts_with_all = ["packs", "remote"])]
    commits: bool,
    /// Only the packs
    #[arg(long, conflicts_with = "Filter")]
    packs: bool,
    /// The packs that the team has pushed, not the local ones
    #[arg(long, conflicts_with = "Filter")]
    remote: bool,
}

#[derive(Serialize)]
struct Log {
    #[serde(skip_serializing_if = "Option::is_none")]
    commits: Option<Vec<Commit>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    packs: Option<Vec<PackSummary>>,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let limit = args.limit.get().unwrap_or(DEFAULT_LIMIT);
    let has_server = || {
        Project::find(&ui.start)
            .map_or(Ok(false), |project| project.settings().map(|settings| settings.is_complete()))
    };
    let filter = CommitFilter::from(args.filter);
    let only_commits = args.commits || !filter.is_empty();
    let wants_commits = only_commits || !args.packs && !args.remote && has_server()?;
    let list = if args.remote { packs::log::team_packs } else { packs::log::packs };
    let packs = (!only_commits).then(|| list(limit, ui)).transpose()?;
    let mut packs = packs.filter(|packs| !(wants_commits && packs.is_empty()));
    // Scripts read the lines of a plain `ctx log`.
    if !args.packs && !ui.json {
        packs.iter_mut().flatten().for_each(|pack| pack.prompt.clear());
    }
    let commits =
        match wants_commits.then(|| ui.remote()?.timeline(args.limit.get(), &filter)).transpose() {
            // Packs need no server.
            Err(error) if packs.is_some() => {
                ui.warn(format_args!("the commits are not listed: {error}"));
                None
            }
            commits => commits?,
        };
    let none = if filter.is_empty() { "No commits yet\n" } else { "No such commits\n" };
    ui.report(&Log { commits, packs }, |log| text(log, none))
}

fn text(log: &Log, none: &str) -> String {
    let commits = log.commits.as_deref().map(|commits| match commits {
        [] => none.to_owned(),
        _ => commits.iter().map(render::commit_line).collect(),
    });
    match (commits, log.packs.as_deref().map(render::packs)) {
        (Some(commits), Some(packs)) => format!("Commits:\n{commits}\nPacks:\n{packs}"),
        (commits, packs) => commits.or(packs).unwrap_or_default(),
    }
}
