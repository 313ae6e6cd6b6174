//! From a project's settings to its server. Nothing here makes a request.

use crate::client::checkout::{Project, SHARED_FILE, Settings, server_url};
use crate::client::error::{Error, Result};
use crate::client::remote::{Remote, Server};
use crate::model::RepoId;

pub fn server(settings: &Settings) -> Result<Server> {
    let url = server_url(&settings.server_url().ok_or_else(not_configured)?)?;
    let signed_out = || {
        let error = if settings.is_server_chosen() {
            not_configured()
        } else {
            Error::config("this clone has no token yet")
        };
        error.hint(format!(
            "you are not signed in to {url}; run 'ctx join KEY' with an invite, or 'ctx login'"
        ))
    };
    Server::new(&url, &settings.token()?.ok_or_else(signed_out)?)
}

pub fn remote(project: &Project) -> Result<Remote> {
    let settings = project.settings()?;
    let repo = settings.repo_id().ok_or_else(not_configured)?;
    Ok(Remote { server: server(&settings)?, repo: repo.parse().map_err(Error::config)? })
}

/// A warning if the committed file names another server or repo, which a checkout never follows by itself.
pub fn disagreement(project: &Project) -> Option<String> {
    let (shared, settings) = (project.shared_config().ok()?, project.settings().ok()?);
    let (server, repo) =
        (server_url(&shared.server_url).ok()?, shared.repo_id.parse::<RepoId>().ok()?);
    let is_same =
        server_url(&settings.server_url()?).ok()? == server && settings.repo_id()? == repo.as_str();
    (!is_same).then(|| format!("{SHARED_FILE} names {repo} at {server}; 'ctx login' with --server and --repo moves this checkout there"))
}

fn not_configured() -> Error {
    Error::config(
        "server not configured (run 'ctx remote set <url>', 'ctx remote set-repo <id>', 'ctx auth login')",
    )
}
