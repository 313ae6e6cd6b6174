//! Signing in, and choosing the server and the repo.

use std::path::Path;

use serde::Serialize;

use super::{connect, setup};
use crate::client::checkout::{Checkout, Project, Settings, server_url};
use crate::client::error::{Error, Result};
use crate::client::remote::Server;
use crate::model::RepoId;
use crate::model::api::{Join, Joined, RepoSummary, Role, SignUp, SignedUp};

/// Whatever is not given stays as it was.
#[derive(Default)]
pub struct Login {
    pub server: Option<String>,
    pub repo: Option<String>,
    pub name: Option<String>,
    pub email: Option<String>,
}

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

impl Login {
    pub fn server_url(&self, start: &Path) -> Result<String> {
        let url = self.server.clone().or(settings_at(start)?.server_url());
        server_url(&url.ok_or_else(|| Error::config("no server is set").hint("add --server URL"))?)
    }

    /// Tries the token, and saves nothing unless it works. Makes `.contexo/` if there is none.
    pub fn sign_in(self, start: &Path, token: &str) -> Result<Identity> {
        if let Some(repo) = &self.repo {
            repo.parse::<RepoId>().map_err(Error::usage)?;
        }
        let mut settings = settings_at(start)?;
        let credentials = &mut settings.credentials;
        let server = Server::new(&self.server_url(start)?, token)?;
        credentials.user_name = self.name.unwrap_or(credentials.user_name.clone());
        credentials.user_email = self.email.unwrap_or(credentials.user_email.clone());
        let identity = identify(&server, &settings, self.repo.clone().or(settings.repo_id()))?;
        save(
            start,
            &identity.server,
            self.repo.as_deref(),
            Some((token, &identity.name, &identity.email)),
        )?;
        Ok(identity)
    }

    /// Uses an invite key: as the signed-in user, or given an email, as a new one.
    pub fn join(self, start: &Path, key: &str) -> Result<Joined> {
        let (url, key) = (self.server_url(start)?, key.trim().to_owned());
        let Some(email) = self.email else {
            let token = settings_at(start)?.token_for(&url).ok().flatten().ok_or_else(|| {
                Error::auth(format!("you are not signed in to {url}"))
                    .hint("add --name and --email to make an account, or run 'ctx login'")
            })?;
            let joined = Server::new(&url, &token)?.join(&Join { key })?;
            return save(start, &url, Some(&joined.repo_id), None).map(|()| joined);
        };
        let server = Server::new(&url, "")?;
        server.require("invite.signup", "make an account from an invite")?;
        // The token is shown once, so there must be a place for it before it is asked for.
        drop(Checkout::open(&project_at(start)?)?);
        let request = SignUp { key, email, name: self.name.unwrap_or_default() };
        let reply = server.sign_up(&request);
        let SignedUp { repo_id, role, token, user } =
            reply.map_err(|error| match error.status() {
                Some(409) => error
                    .hint("if the account is yours, run 'ctx login', then join without --email"),
                _ => error,
            })?;
        save(start, &url, Some(&repo_id), Some((&token, &user.name, &user.email)))?;
        Ok(Joined { repo_id, role })
    }
}

/// Who the saved token is, by the server's word.
pub fn whoami(project: &Project) -> Result<Identity> {
    let settings = project.settings()?;
    identify(&connect::server(&settings)?, &settings, settings.repo_id())
}

pub fn repos(project: &Project) -> Result<Vec<RepoSummary>> {
    connect::server(&project.settings()?)?.repos()
}

pub fn set_remote(project: &Project, url: Option<&str>, repo: Option<&str>) -> Result<()> {
    // Saved first, so that the state says which repo it is about.
    let mut checkout = Checkout::open(project)?;
    checkout.save()?;
    let Settings { mut config, mut credentials } = project.settings()?;
    if let Some(url) = url {
        let url = server_url(url)?;
        if credentials.server_url.is_empty() && project.own_file("credentials.json").exists() {
            credentials.server_url.clone_from(&config.server_url);
            project.save_credentials(&credentials)?;
        }
        config.server_url = url;
    }
    if let Some(repo) = repo {
        let old = std::mem::replace(
            &mut config.repo_id,
            repo.parse::<RepoId>().map_err(Error::usage)?.to_string(),
        );
        if old != repo && !checkout.state.entries.is_empty() && was_called(project, repo, &old) {
            checkout.state.rename(repo);
            checkout.save()?;
        }
    }
    project.save_config(&config)
}

/// Whether the server has renamed a repo, so that what is known of it still holds. With no server
/// to ask, it counts as another.
fn was_called(project: &Project, repo: &str, old: &str) -> bool {
    let listed = repos(project).unwrap_or_default();
    listed.iter().any(|it| it.id == repo && it.former_ids.iter().any(|id| id == old))
}

fn identify(server: &Server, settings: &Settings, repo: Option<String>) -> Result<Identity> {
    let found = server.repos()?.into_iter().find(|each| Some(&each.id) == repo.as_ref());
    let profile = match server.profile() {
        Err(error) if matches!(error.status(), Some(401 | 403 | 404)) => None,
        profile => Some(profile?),
    };
    let shared_key = profile.is_none();
    let typed = (settings.credentials.user_name.clone(), settings.credentials.user_email.clone());
    let (name, email) = profile.map_or(typed, |profile| (profile.name, profile.email));
    let (repo_found, role) = (found.is_some(), found.and_then(|repo| repo.role));
    Ok(Identity { server: server.url.clone(), name, email, shared_key, repo, repo_found, role })
}

fn settings_at(start: &Path) -> Result<Settings> {
    Project::find(start).map_or_else(|| Ok(Settings::default()), |project| project.settings())
}

fn project_at(start: &Path) -> Result<Project> {
    Project::find(start).map_or_else(|| setup::create(start), Ok)
}

/// `user` is a token with its name and email.
fn save(
    start: &Path,
    url: &str,
    repo: Option<&str>,
    user: Option<(&str, &str, &str)>,
) -> Result<()> {
    let project = project_at(start)?;
    if let Some((token, name, email)) = user {
        let mut credentials = project.settings()?.credentials;
        credentials.api_key.clear();
        (credentials.token, credentials.server_url) = (token.into(), url.into());
        (credentials.user_name, credentials.user_email) = (name.into(), email.into());
        project.save_credentials(&credentials)?;
    }
    set_remote(&project, Some(url), repo)
}
