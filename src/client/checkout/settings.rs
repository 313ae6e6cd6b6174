//! Which server and repo a project uses, and as whom.
//!
//! The first to say so counts: the environment, the checkout's own files, those of the main work
//! tree, and what is committed. Whoever wrote that last is not trusted with a token.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ureq::http::Uri;

use super::chosen::Chosen;
use super::logins::{self, Credentials};
use super::variables::{not_blank, variable};
use super::{Project, other_repos};
use crate::client::error::{Error, Result};
use crate::client::files::{self, Place};
use crate::model::RepoId;

const CONFIG_VERSION: u32 = 1;

/// A checkout's `config.json`, or a project's committed file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    version: u32,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub repo_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub server_url: String,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Clone, Default)]
pub struct Settings {
    /// By the person, or by their environment.
    chosen_server: Option<String>,
    committed_server: Option<String>,
    /// By the files alone.
    pub saved_repo: Option<String>,
    is_repo_chosen: bool,
    /// A committed list counts only while the repo, too, is one that nobody has chosen.
    other_repos: Option<Vec<RepoId>>,
    /// The checkout's own, and then those of the main work tree.
    credentials: Vec<Credentials>,
}

impl Default for Config {
    fn default() -> Self {
        let (repo_id, server_url, others) = Default::default();
        Self { version: CONFIG_VERSION, repo_id, server_url, others }
    }
}

impl Config {
    fn checked(self, path: &Path) -> Result<Self> {
        files::check_version(path, self.version, CONFIG_VERSION).map(|()| self)
    }

    pub fn other_repos(&self) -> Option<Vec<RepoId>> {
        other_repos::read(&self.others)
    }

    pub fn with_other_repos(mut self, repos: Option<&[RepoId]>) -> Self {
        other_repos::write(&mut self.others, repos);
        self
    }
}

impl Chosen for Config {
    const IS_SECRET: bool = false;

    fn file(project: &Project) -> Place {
        project.own_file("config.json")
    }

    fn server_url(&self) -> &str {
        &self.server_url
    }

    fn without_secrets(&self) -> Self {
        self.clone()
    }
}

impl Chosen for Credentials {
    const IS_SECRET: bool = true;

    /// At home the usual name is that of Contexo's own login, which is never changed.
    fn file(project: &Project) -> Place {
        project.own_file(if project.is_home() { ".credentials.json" } else { "credentials.json" })
    }

    fn server_url(&self) -> &str {
        &self.server_url
    }

    fn without_secrets(&self) -> Self {
        Self { others: Map::new(), ..self.clone().without_token() }
    }
}

impl Project {
    pub fn settings(&self) -> Result<Settings> {
        let projects = Vec::from_iter([self.clone()].into_iter().chain(self.origin()));
        let mut settings =
            Settings { chosen_server: variable("CONTEXO_SERVER"), ..Settings::default() };
        for project in &projects {
            let (config, mut credentials) = (project.config()?, project.credentials()?);
            let server =
                not_blank(&config.server_url).or_else(|| not_blank(&credentials.server_url));
            settings.chosen_server = settings.chosen_server.or(server);
            settings.saved_repo = settings.saved_repo.or_else(|| not_blank(&config.repo_id));
            settings.other_repos = settings.other_repos.or_else(|| config.other_repos());
            credentials.server_url =
                not_blank(&credentials.server_url).unwrap_or(config.server_url);
            settings.credentials.push(credentials);
        }
        settings.is_repo_chosen = settings.saved_repo.is_some();
        // A conflict's markers in such a file must not stop a checkout that has no need of it.
        for project in &projects {
            for read in [Self::committed_config, Self::shared_config] {
                if settings.server_url().is_none() || settings.saved_repo.is_none() {
                    let config = read(project)?;
                    let suggested = config.other_repos().filter(|_| !settings.is_repo_chosen);
                    settings.other_repos = settings.other_repos.or(suggested);
                    let Config { server_url, repo_id, .. } = config;
                    settings.committed_server =
                        settings.committed_server.or(not_blank(&server_url));
                    settings.saved_repo = settings.saved_repo.or(not_blank(&repo_id));
                }
            }
        }
        Ok(settings)
    }

    /// The person's own, which is empty if they have set nothing.
    pub fn config(&self) -> Result<Config> {
        self.read_chosen::<Config>()?.checked(&Config::file(self).path())
    }

    pub fn save_config(&self, config: &Config) -> Result<()> {
        self.save_chosen(config)
    }

    fn committed_config(&self) -> Result<Config> {
        self.read_committed::<Config>()?.checked(&Config::file(self).path())
    }

    pub fn shared_config(&self) -> Result<Config> {
        let path = self.shared_file()?;
        files::read_json::<Config>(&path)?.checked(&path)
    }

    pub fn save_shared_config(&self, config: &Config) -> Result<()> {
        files::write(&self.shared_file()?, files::pretty(config)?.as_bytes())
    }

    pub fn credentials(&self) -> Result<Credentials> {
        self.read_chosen()
    }

    pub fn save_credentials(&self, credentials: &Credentials) -> Result<()> {
        self.save_chosen(credentials)
    }

    pub(super) fn forget_settings(&self) -> Result<()> {
        Config::file(self).remove().and_then(|()| Credentials::file(self).remove())
    }

    /// The token goes home, and the checkout notes whose it uses. It keeps the token itself only
    /// if it had one, which an older client may need, or if there is no other place for it.
    pub fn save_login(&self, login: Credentials) -> Result<()> {
        let is_home = logins::save(&login);
        let old = self.credentials()?;
        let keeps_token = is_home.is_err() || old.saved_token().is_some();
        let login = Credentials { others: old.others, ..login };
        self.save_credentials(&if keeps_token { login } else { login.without_token() })
    }

    /// Forgets the token that it uses, and says whether there was one.
    pub fn forget_login(&self) -> Result<bool> {
        let Some(login) = self.settings()?.login()? else { return Ok(false) };
        logins::forget(&login)?;
        if self.credentials()?.saved_token().is_some() {
            self.save_credentials(&login.without_token())?;
        }
        Ok(true)
    }

    /// Keeps a new checkout to the server, the repo and the person that it starts with, whatever is committed
    /// or whoever signs in later.
    pub fn pin(&self, settings: &Settings) -> Result<()> {
        let [repo_id, server_url] =
            [settings.repo_id(), settings.chosen_server.clone()].map(Option::unwrap_or_default);
        self.save_config(&Config { repo_id, server_url, ..self.config_for_pinning(settings)? })?;
        let own = self.credentials()?;
        let login =
            settings.login()?.filter(|_| own.server_url.is_empty() && own.saved_token().is_none());
        login.map_or(Ok(()), |login| self.save_credentials(&login.without_token()))
    }

    /// Keeps a checkout to the repo that a committed file names now. A later commit could
    /// otherwise have its pages pushed to another.
    pub(super) fn pin_repo(&self, settings: &Settings) -> Result<()> {
        let repo_id = settings.saved_repo.clone().unwrap_or_default();
        self.save_config(&Config { repo_id, ..self.config_for_pinning(settings)? })
    }

    /// With the other repos that a committed file names now, since they are kept to as the repo is.
    fn config_for_pinning(&self, settings: &Settings) -> Result<Config> {
        Ok(match settings.other_repos.as_deref().filter(|_| !settings.is_repo_chosen) {
            Some(repos) => self.config()?.with_other_repos(Some(repos)),
            None => self.config()?,
        })
    }
}

impl Settings {
    /// As they are once a person has named this server.
    pub fn choosing(self, server: Option<&str>) -> Self {
        Self { chosen_server: server.map(str::to_owned).or(self.chosen_server), ..self }
    }

    pub fn server_url(&self) -> Option<String> {
        self.chosen_server.clone().or_else(|| self.committed_server.clone())
    }

    pub fn repo_id(&self) -> Option<String> {
        variable("CONTEXO_REPO").or_else(|| self.saved_repo.clone())
    }

    /// Those of the same server that are also searched and read.
    pub fn other_repos(&self) -> Vec<RepoId> {
        let (own, listed) = (self.repo_id(), self.other_repos.iter().flatten());
        listed.filter(|repo| own.as_deref() != Some(repo.as_str())).cloned().collect()
    }

    /// Whether a server, a repo and a token are all named.
    pub fn is_complete(&self) -> bool {
        self.repo_id().is_some()
            && self.server_url().is_some()
            && self.token().is_ok_and(|it| it.is_some())
    }

    /// Whether only a committed file names the repo.
    pub fn is_repo_committed(&self) -> bool {
        self.saved_repo.is_some() && !self.is_repo_chosen
    }

    /// Otherwise only a committed file names it.
    pub fn is_server_chosen(&self) -> bool {
        self.chosen_server.is_some()
    }

    /// `CONTEXO_TOKEN`, if it may go to this server.
    pub fn given_token(&self) -> Option<String> {
        variable("CONTEXO_TOKEN").filter(|_| self.is_server_chosen())
    }

    /// Fails if there is one that must not go to this server, and no other.
    pub fn token(&self) -> Result<Option<String>> {
        if let Some(token) = self.given_token() {
            return Ok(Some(token));
        } else if let Some(login) = self.login()? {
            return Ok(login.saved_token());
        }
        let url = self.server_url().unwrap_or_default();
        if let Some(other) =
            self.credentials.iter().find(|it| !it.server_url.is_empty() && !is_for(it, &url))
        {
            return Err(Error::auth(format!(
                "the saved token is for {}, not for {url}",
                other.server_url
            ))
            .hint("run 'ctx login'"));
        } else if variable("CONTEXO_TOKEN").is_some() {
            return Err(Error::auth(format!(
                "CONTEXO_TOKEN is not sent to {url}, which only a committed file names"
            ))
            .hint("if it is meant for that server, set CONTEXO_SERVER too; or run 'ctx login'"));
        }
        Ok(None)
    }

    /// The name and the address that pushes carry. The server goes by them only for the shared key.
    pub fn author(&self) -> Credentials {
        let login = self.login().ok().flatten().or_else(|| self.credentials.first().cloned());
        login.unwrap_or_default().without_token()
    }

    /// A saved token goes only to the server that it was saved for. Of several, it is that of
    /// the person who signed in to this checkout.
    fn login(&self) -> Result<Option<Credentials>> {
        let Some(url) = self.server_url() else { return Ok(None) };
        // Contexo's oldest files name no server.
        let is_for_any = |it: &Credentials| it.server_url.is_empty() && self.is_server_chosen();
        let serves =
            |it: &Credentials| it.saved_token().is_some() && (is_for(it, &url) || is_for_any(it));
        if let Some(own) = self.credentials.first().filter(|own| serves(own)) {
            return Ok(Some(own.clone()));
        }
        let person = self.credentials.iter().find(|it| is_for(it, &url));
        let mut logins = self.credentials.iter().cloned().chain(logins::at_home()?).filter(serves);
        Ok(logins.find(|login| person.is_none_or(|it| it.is_same_person(login))))
    }
}

fn is_for(login: &Credentials, url: &str) -> bool {
    server_url(&login.server_url).is_ok_and(|own| server_url(url).is_ok_and(|url| url == own))
}

/// A server's address in one spelling, with no `/` at the end.
pub fn server_url(text: &str) -> Result<String> {
    let uri = text.trim().parse::<Uri>().ok().filter(|uri| uri.query().is_none());
    match uri.as_ref().map(|uri| (uri.scheme_str(), uri.authority(), uri.path())) {
        Some((Some(scheme @ ("http" | "https")), Some(host), path))
            if !host.as_str().contains('@') =>
        {
            Ok(format!("{scheme}://{}{}", host.as_str().to_lowercase(), path.trim_end_matches('/')))
        }
        _ => Err(Error::config(format!("{text:?} is not a server's address"))
            .hint("give one like https://ctx.example.com or http://localhost:8080")),
    }
}
