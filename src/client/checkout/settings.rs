//! Which server and repo a project uses, and as whom.

use std::env;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ureq::http::Uri;

use super::Project;
use crate::client::error::{Error, Result};
use crate::client::files;

const CONFIG: &str = "config.json";
const CREDENTIALS: &str = "credentials.json";
const CONFIG_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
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

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Credentials {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub token: String,
    /// What older clients call the token.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub api_key: String,
    pub server_url: String,
    pub user_name: String,
    pub user_email: String,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// The two files as they stand. The methods put the environment over them.
#[derive(Clone, Default)]
pub struct Settings {
    pub config: Config,
    pub credentials: Credentials,
}

impl Default for Config {
    fn default() -> Self {
        let (repo_id, server_url, others) = Default::default();
        Self { version: CONFIG_VERSION, repo_id, server_url, others }
    }
}

impl Project {
    pub fn settings(&self) -> Result<Settings> {
        let config: Config = files::read_json(&self.own_file(CONFIG))?;
        if config.version > CONFIG_VERSION {
            let message = format!("{CONFIG} has version {}, which is too new", config.version);
            return Err(Error::config(message).hint("upgrade ctx"));
        }
        Ok(Settings { config, credentials: files::read_json(&self.own_file(CREDENTIALS))? })
    }

    pub fn save_config(&self, config: &Config) -> Result<()> {
        files::write_json(&self.own_file(CONFIG), config)
    }

    pub fn save_credentials(&self, credentials: &Credentials) -> Result<()> {
        files::write_secret_json(&self.own_file(CREDENTIALS), credentials)
    }
}

impl Settings {
    pub fn server_url(&self) -> Option<String> {
        variable("CONTEXO_SERVER")
            .or_else(|| first_of([&self.config.server_url, &self.credentials.server_url]))
    }

    pub fn repo_id(&self) -> Option<String> {
        variable("CONTEXO_REPO").or_else(|| first_of([&self.config.repo_id]))
    }

    /// Whether a server, a repo and a token are all named.
    pub fn is_complete(&self) -> bool {
        let has_token = variable("CONTEXO_TOKEN").or_else(|| self.saved_token()).is_some();
        has_token && self.server_url().is_some() && self.repo_id().is_some()
    }

    /// A saved token goes only to the server that it was saved for.
    pub fn token_for(&self, url: &str) -> Result<Option<String>> {
        if let Some(token) = variable("CONTEXO_TOKEN") {
            return Ok(Some(token));
        }
        let Some(token) = self.saved_token() else { return Ok(None) };
        match first_of([&self.credentials.server_url, &self.config.server_url]) {
            Some(saved_for) if server_url(&saved_for).ok().as_deref() != Some(url) => {
                Err(Error::auth(format!("the saved token is for {saved_for}, not for {url}"))
                    .hint(format!("run 'ctx login --server {url}'")))
            }
            _ => Ok(Some(token)),
        }
    }

    fn saved_token(&self) -> Option<String> {
        first_of([&self.credentials.token, &self.credentials.api_key])
    }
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

/// For a variable that turns something off.
pub fn is_set(name: &str) -> bool {
    variable(name).is_some_and(|value| !["0", "false"].contains(&value.as_str()))
}

/// `None` if it is unset or blank.
pub fn variable(name: &str) -> Option<String> {
    first_of([&env::var(name).ok()?])
}

fn first_of<const N: usize>(texts: [&String; N]) -> Option<String> {
    texts.into_iter().map(|text| text.trim()).find(|text| !text.is_empty()).map(str::to_owned)
}
