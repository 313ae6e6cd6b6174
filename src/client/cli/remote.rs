use serde_json::json;

use super::Ui;
use crate::client::checkout::Project;
use crate::client::error::{Error, Result};
use crate::client::ops::others;
use crate::client::ops::setup::{account, other_repos};
use crate::model::RepoId;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set the server
    Set { url: String },
    /// Set the repo, or choose among yours
    SetRepo { id: Option<String> },
    /// Also search and read another repo of this server, or list those that are
    Also {
        repo: Option<RepoId>,
        /// Stop doing so
        #[arg(long, requires = "repo")]
        remove: bool,
    },
    /// Show them all
    Get,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let project = ui.bare_project()?;
    match args.action {
        Some(Action::Set { url }) => account::set_remote(&project, Some(&url), None)?,
        Some(Action::SetRepo { id }) => {
            let id = id.map_or_else(|| choose(&project, ui), Ok)?;
            account::set_remote(&project, None, Some(&id))?;
        }
        Some(Action::Also { repo: Some(repo), remove: true }) => {
            other_repos::remove(&project, &repo)?;
        }
        Some(Action::Also { repo: Some(repo), .. }) => {
            other_repos::add(&project, &repo)?;
            if let Err(error) = other_repos::try_out(&project, &repo) {
                ui.warn(format_args!("saved, but for now it cannot be searched: {error}"));
            }
        }
        Some(Action::Also { repo: None, .. } | Action::Get) | None => {}
    }
    let settings = project.settings()?;
    let (server, repo) = (settings.server_url(), settings.repo_id());
    let also = Vec::from_iter(settings.other_repos().iter().map(RepoId::to_string));
    others::reminders(&project).into_iter().for_each(|reminder| ui.warn(reminder));
    let mut shown = json!({"server": server, "repo": repo});
    if !also.is_empty() {
        shown["also"] = json!(also);
    }
    ui.report(&shown, |_| {
        let [server, repo] = [&server, &repo].map(|value| value.as_deref().unwrap_or("(not set)"));
        let also = String::from_iter(also.iter().map(|repo| format!("Also:   {repo}\n")));
        format!("Server: {server}\nRepo:   {repo}\n{also}")
    })
}

fn choose(project: &Project, ui: &Ui) -> Result<String> {
    let ids: Vec<_> = account::repos(project)?.into_iter().map(|repo| repo.id).collect();
    match ids.as_slice() {
        [] => Err(Error::not_found("you have no repos yet")
            .hint("name a new one; its first push creates it")),
        [only] => Ok(only.clone()),
        _ if ui.is_interactive() => ui.ask(&format!("Your repos: {}\nWhich one?", ids.join(", "))),
        _ => Err(Error::usage(format!("name one of your repos: {}", ids.join(", ")))),
    }
}
