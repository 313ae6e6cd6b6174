//! The project, its settings and where each came from.

use std::path::Path;

use super::check::Check;
use crate::client::checkout::{Project, SHARED_FILE, Settings, server_url, variable};
use crate::client::error::Result;
use crate::client::ops::connect;
use crate::model::RepoId;

pub fn project(project: &Result<Project>, start: &Path) -> Check {
    match project {
        Err(error) => {
            Check::of_error("project", error, "go to your project, or make this folder one")
                .run("ctx init")
        }
        Ok(project) if project.is_home() && Project::find_for_hook(start).is_none() => {
            let detail = "only the checkout in your home folder serves this one, and hooks do not use it here";
            Check::warning("project", detail, "make this folder a project").run("ctx init")
        }
        Ok(project) => Check::ok("project", project.root.display()),
    }
}

pub fn check(project: &Project, settings: &Result<Settings>) -> Vec<Check> {
    let settings = match settings {
        Ok(settings) => settings,
        Err(error) => return vec![Check::of_file("settings", error)],
    };
    let mut checks = vec![server(project, settings), repo(project, settings)];
    if let Err(error) = project.shared_config() {
        // This checkout does without it, but no clone can.
        checks.push(Check::of_file("settings", &error));
    } else if let Some(news) = connect::disagreement(project) {
        let (detail, fix) = news.rsplit_once("; ").unwrap_or((&news, ""));
        checks.push(Check::warning("settings", detail, format!("if the team has moved, {fix}")));
    }
    checks
}

/// Only a fault is worth a line.
pub fn sync_state(project: &Project) -> Option<Check> {
    project.state().err().map(|error| Check::of_file("checkout", &error))
}

fn server(project: &Project, settings: &Settings) -> Check {
    const VARIABLE: &str = "CONTEXO_SERVER";
    let sign_in = "ctx login --server URL";
    let Some(url) = settings.server_url() else {
        return Check::failed("server", "no server is set", "sign in, with your server for URL")
            .run(sign_in);
    };
    let is_shared = project.shared_config().is_ok_and(|it| it.server_url.trim() == url);
    let source = source(project, VARIABLE, settings.is_server_chosen(), is_shared);
    // One that is no address is not shown, since it may hold a password.
    let detail = format!("the value from {source} is not like https://ctx.example.com");
    match server_url(&url) {
        Ok(url) => Check::ok("server", format!("{url}, from {source}")),
        Err(_) if variable(VARIABLE).is_some() => Check::bad_variable("server", detail, VARIABLE),
        Err(_) => Check::failed("server", detail, "sign in, with your server for URL").run(sign_in),
    }
}

fn repo(project: &Project, settings: &Settings) -> Check {
    const VARIABLE: &str = "CONTEXO_REPO";
    let choose = |detail: &str| {
        Check::failed("repo", detail, "choose one, with its name for ID")
            .run("ctx remote set-repo ID")
    };
    let Some(repo) = settings.repo_id() else { return choose("no repo is set") };
    let is_shared = project.shared_config().is_ok_and(|it| it.repo_id.trim() == repo);
    let source = source(project, VARIABLE, !settings.is_repo_committed(), is_shared);
    let detail = format!("the value from {source} cannot be a repo's name");
    match repo.parse::<RepoId>() {
        Ok(_) => Check::ok("repo", format!("{repo}, from {source}")),
        Err(_) if variable(VARIABLE).is_some() => Check::bad_variable("repo", detail, VARIABLE),
        Err(_) => choose(&detail),
    }
}

/// `is_shared` says that the file for clones has the value.
fn source(project: &Project, name: &str, is_chosen: bool, is_shared: bool) -> String {
    match (is_chosen, is_shared) {
        _ if variable(name).is_some() => format!("the environment ({name})"),
        (true, _) if project.is_in_worktree() => {
            "your choice, here or in the main work tree".into()
        }
        (true, _) => "your choice (.contexo/)".into(),
        (false, true) => format!("the committed file ({SHARED_FILE})"),
        (false, false) => "a committed file".into(),
    }
}
