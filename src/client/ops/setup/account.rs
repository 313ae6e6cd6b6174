//! Who the checkout works as, and with which server and repo.

use serde::Serialize;

use super::checkout;
use crate::client::checkout::{Checkout, Project, Settings, server_url};
use crate::client::error::{Error, Result};
use crate::client::ops::connect;
use crate::client::remote::Server;
use crate::model::RepoId;
use crate::model::api::{RepoSummary, Role};

#[derive(Serialize)]
pub struct Identity {
    pub server: String,
    pub name: String,
    pub email: String,
    /// The token belongs to no account.
    pub shared_key: bool,
    pub repo: Option<String>,
    /// Whether the token can see that repo.
    pub repo_found: bool,
    pub role: Option<Role>,
}

/// Who the saved token is, by the server's word.
pub fn whoami(project: &Project) -> Result<Identity> {
    let settings = project.settings()?;
    identify(&connect::server(&settings)?, &settings, settings.repo_id())
}

pub fn repos(project: &Project) -> Result<Vec<RepoSummary>> {
    connect::server(&project.settings()?)?.repos()
}

/// For this checkout, and where that is a change or news, for the project's clones too.
pub fn set_remote(project: &Project, url: Option<&str>, repo: Option<&str>) -> Result<()> {
    change_remote(project, &project.settings()?, url, repo)
}

pub(super) fn change_remote(
    project: &Project,
    before: &Settings,
    url: Option<&str>,
    repo: Option<&str>,
) -> Result<()> {
    let url = url.map(server_url).transpose()?;
    repo.map(str::parse::<RepoId>).transpose().map_err(Error::usage)?;
    checkout::create_if_missing(project)?;
    // Saved first, so that the state says which repo it is about.
    let mut checkout = Checkout::open(project)?;
    checkout.save()?;

    let mut config = project.config()?;
    if let Some(url) = &url {
        let mut credentials = project.credentials()?;
        if credentials.server_url.is_empty() && credentials.saved_token().is_some() {
            credentials.server_url.clone_from(&config.server_url);
            project.save_credentials(&credentials)?;
        }
        config.server_url.clone_from(url);
    }
    if let Some(repo) = repo {
        let old = before.saved_repo.as_deref().unwrap_or_default();
        if old != repo && !checkout.state.entries.is_empty() && was_called(project, repo, old) {
            checkout.state.rename(repo);
            checkout.save()?;
        }
        config.repo_id = repo.to_owned();
    }
    project.save_config(&config)?;

    // One that cannot be read is in the middle of a merge, and is the user's to settle.
    let Ok(old) = project.shared_config() else { return Ok(()) };
    let mut shared = old.clone();
    let is_another_server =
        url.is_some() && url != before.server_url().and_then(|it| server_url(&it).ok());
    if is_another_server || shared.server_url.is_empty() {
        shared.server_url = config.server_url;
    }
    if repo.is_some_and(|repo| before.saved_repo.as_deref() != Some(repo))
        || shared.repo_id.is_empty()
    {
        shared.repo_id = config.repo_id;
    }
    if shared == old { Ok(()) } else { project.save_shared_config(&shared) }
}

/// Whether the server has renamed a repo, so that what is known of it still holds. With no server
/// to ask, it counts as another.
fn was_called(project: &Project, repo: &str, old: &str) -> bool {
    let listed = repos(project).unwrap_or_default();
    listed.iter().any(|it| it.id == repo && it.former_ids.iter().any(|id| id == old))
}

pub fn identify(server: &Server, settings: &Settings, repo: Option<String>) -> Result<Identity> {
    let found = server.repos()?.into_iter().find(|each| Some(&each.id) == repo.as_ref());
    let profile = match server.profile() {
        Err(error) if matches!(error.status(), Some(401 | 403 | 404)) => None,
        profile => Some(profile?),
    };
    let (shared_key, author) = (profile.is_none(), settings.author());
    let (name, email) =
        profile.map_or((author.user_name, author.user_email), |it| (it.name, it.email));
    let (repo_found, role) = (found.is_some(), found.and_then(|repo| repo.role));
    Ok(Identity { server: server.url.clone(), name, email, shared_key, repo, repo_found, role })
}
