//! Settings: the built-in defaults, then a file, then the environment.

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ipnet::IpNet;
use serde::{Deserialize, Deserializer};

use crate::model::decode;

const DEFAULTS: &str = include_str!("../../config/default.toml");

/// `config/default.toml` describes each field.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    data_root: Option<PathBuf>,
    pub listen: String,
    pub api_key: Option<String>,
    pub session_secret: Option<String>,
    pub max_body_bytes: usize,
    pub max_tokens: usize,
    pub refuse_secrets: bool,
    pub count_use: bool,
    pub cache_bytes: u64,
    pub model: String,
    pub log: String,
    pub public_url: Option<String>,
    pub release_url: Option<String>,
    pub invite_signup: bool,
    pub oidc_issuer: Option<String>,
    pub oidc_client_id: Option<String>,
    pub oidc_client_secret: Option<String>,
    pub google_client_id: Option<String>,
    pub oidc_allowed_domains: Vec<String>,
    pub oidc_trust_emails: bool,
    pub oauth_client_documents: bool,
    pub rate_limit_per_minute: NonZeroU32,
    pub rate_limit_burst: NonZeroU32,
    pub failed_sign_ins_per_minute: NonZeroU32,
    pub rate_limit_disabled: bool,
    #[serde(deserialize_with = "networks")]
    pub trusted_proxies: Vec<IpNet>,
    pub cors_origins: Vec<String>,
    pub body_timeout_seconds: NonZeroU32,
    pub body_memory_bytes: usize,
    pub min_free_bytes: u64,
    pub upkeep_seconds: f64,
    pub metrics_token: Option<String>,
    /// Set by `serve --demo` alone.
    #[serde(skip)]
    pub demo: bool,
}

impl Config {
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let mut config = match file {
            Some(file) => {
                Self::from_file(file).with_context(|| format!("cannot use {}", file.display()))?
            }
            None => Self::over_defaults("")?,
        };
        config.apply_environment()?;
        // Go's spelling of "every interface", which Contexo's operators use.
        if config.listen.starts_with(':') {
            config.listen.insert_str(0, "0.0.0.0");
        }
        config.api_key.take_if(|key| key.trim().is_empty());
        config.session_secret.take_if(|secret| secret.is_empty());
        config.metrics_token.take_if(|token| token.trim().is_empty());
        if let Some(url) = &mut config.public_url {
            tidy_url("public_url", url)?;
        }
        if let Some(url) = &mut config.release_url {
            tidy_url("release_url", url)?;
            // People paste it into two kinds of shell, and the installers add a file's name to it.
            let is_odd = |it: &char| !it.is_ascii_alphanumeric() && !"-._~:/%+@[]".contains(*it);
            if let Some(odd) = url.chars().find(is_odd) {
                bail!("release_url {url:?} must name a folder, with any {odd:?} percent-encoded");
            }
        }
        ensure!((0.0..1e9).contains(&config.upkeep_seconds), "upkeep_seconds is out of range");
        Ok(config)
    }

    /// A demo takes nothing from the environment, so it is never reachable from elsewhere. It
    /// downloads nothing.
    pub fn demo() -> Result<Self> {
        let (listen, log, model) = ("127.0.0.1:0".into(), "warn".into(), "off".into());
        Ok(Self { listen, log, model, demo: true, ..Self::over_defaults("")? })
    }

    fn over_defaults(settings: &str) -> Result<Self> {
        let mut table: toml::Table = DEFAULTS.parse()?;
        table.extend(settings.parse::<toml::Table>()?);
        Ok(table.try_into()?)
    }

    fn from_file(file: &Path) -> Result<Self> {
        let mut config = Self::over_defaults(&decode(&fs::read(file)?)?)?;
        config.data_root = config.data_root.map(|root| file.with_file_name(root));
        Ok(config)
    }

    fn apply_environment(&mut self) -> Result<()> {
        if let Some(port) = variable::<u16>("PORT")? {
            let host = self.listen.rsplit_once(':').map_or("", |(host, _)| host);
            self.listen = format!("{host}:{port}");
        }
        set(&mut self.listen, "CONTEXO_LISTEN_ADDR")?;
        set_optional(&mut self.data_root, "CONTEXO_DATA_ROOT")?;
        set_optional(&mut self.api_key, "CONTEXO_API_KEY")?;
        set_optional(&mut self.session_secret, "CONTEXO_SESSION_SECRET")?;
        set(&mut self.max_body_bytes, "CONTEXO_MAX_BODY_BYTES")?;
        set(&mut self.max_tokens, "CONTEXO_MAX_TOKENS")?;
        set_flag(&mut self.refuse_secrets, "CTXD_REFUSE_SECRETS")?;
        set_flag(&mut self.count_use, "CTXD_COUNT_USE")?;
        set(&mut self.cache_bytes, "CTXD_CACHE_BYTES")?;
        set(&mut self.model, "CONTEXO_MODEL")?;
        set(&mut self.log, "CTXD_LOG")?;
        set_optional(&mut self.public_url, "CTXD_PUBLIC_URL")?;
        set_optional(&mut self.release_url, "CTXD_RELEASE_URL")?;
        set_flag(&mut self.invite_signup, "CTXD_INVITE_SIGNUP")?;
        set_optional(&mut self.oidc_issuer, "CTXD_OIDC_ISSUER")?;
        set_optional(&mut self.oidc_client_id, "CTXD_OIDC_CLIENT_ID")?;
        set_optional(&mut self.oidc_client_secret, "CTXD_OIDC_CLIENT_SECRET")?;
        set_optional(&mut self.google_client_id, "GOOGLE_OAUTH_CLIENT_ID")?;
        set_list(&mut self.oidc_allowed_domains, "CTXD_OIDC_ALLOWED_DOMAINS", text)?;
        set_flag(&mut self.oidc_trust_emails, "CTXD_OIDC_TRUST_EMAILS")?;
        set_flag(&mut self.oauth_client_documents, "CTXD_OAUTH_CLIENT_DOCUMENTS")?;
        set(&mut self.rate_limit_per_minute, "CONTEXO_RATELIMIT_PER_MIN")?;
        set(&mut self.rate_limit_burst, "CONTEXO_RATELIMIT_BURST")?;
        set(&mut self.failed_sign_ins_per_minute, "CTXD_FAILED_SIGN_INS_PER_MIN")?;
        set_flag(&mut self.rate_limit_disabled, "CONTEXO_RATELIMIT_DISABLE")?;
        set_list(&mut self.trusted_proxies, "CONTEXO_TRUSTED_PROXIES", network)?;
        set_list(&mut self.cors_origins, "CONTEXO_CORS_ORIGINS", text)?;
        set(&mut self.body_timeout_seconds, "CTXD_BODY_TIMEOUT_SECONDS")?;
        set(&mut self.body_memory_bytes, "CTXD_BODY_MEMORY_BYTES")?;
        set(&mut self.min_free_bytes, "CTXD_MIN_FREE_BYTES")?;
        set(&mut self.upkeep_seconds, "CTXD_UPKEEP_SECONDS")?;
        set_optional(&mut self.metrics_token, "CTXD_METRICS_TOKEN")
    }

    pub fn data_root(&self) -> Result<PathBuf> {
        if let Some(root) = &self.data_root {
            return Ok(std::path::absolute(root)?);
        }
        let xdg = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let share = xdg.or_else(|| Some(env::home_dir()?.join(".local/share")));
        Ok(share
            .context("there is no home folder to keep data in; set CONTEXO_DATA_ROOT")?
            .join("ctxd"))
    }
}

/// Drops the slashes at its end, so that a path can follow.
fn tidy_url(setting: &str, url: &mut String) -> Result<()> {
    url.truncate(url.trim_end_matches('/').len());
    ensure!(
        url.starts_with("https://") || url.starts_with("http://"),
        "{setting} {url:?} must start with https:// or http://"
    );
    Ok(())
}

/// An empty variable counts as unset, which is how compose files pass on a missing one.
fn variable<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    match env::var(name) {
        Err(env::VarError::NotPresent) => Ok(None),
        Err(env::VarError::NotUnicode(_)) => Err(anyhow!("{name} is not valid UTF-8")),
        Ok(text) if text.trim().is_empty() => Ok(None),
        Ok(text) => {
            text.trim().parse().map(Some).map_err(|error| anyhow!("{name}={text:?}: {error}"))
        }
    }
}

fn set<T: FromStr<Err: Display>>(setting: &mut T, name: &str) -> Result<()> {
    if let Some(value) = variable(name)? {
        *setting = value;
    }
    Ok(())
}

fn set_optional<T: FromStr<Err: Display>>(setting: &mut Option<T>, name: &str) -> Result<()> {
    *setting = variable(name)?.or(setting.take());
    Ok(())
}

fn set_flag(setting: &mut bool, name: &str) -> Result<()> {
    match variable::<String>(name)?.map(|text| text.to_ascii_lowercase()).as_deref() {
        None => {}
        Some("1" | "true" | "yes" | "on") => *setting = true,
        Some("0" | "false" | "no" | "off") => *setting = false,
        Some(other) => bail!("{name}={other:?}: use true or false"),
    }
    Ok(())
}

fn set_list<T>(setting: &mut Vec<T>, name: &str, parse: fn(&str) -> Result<T>) -> Result<()> {
    if let Some(list) = variable::<String>(name)? {
        let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
        *setting = items.map(parse).collect::<Result<_>>().context(name.to_owned())?;
    }
    Ok(())
}

fn text(item: &str) -> Result<String> {
    Ok(item.to_owned())
}

fn network(item: &str) -> Result<IpNet> {
    let parsed = item.parse().or_else(|_| item.parse::<IpAddr>().map(IpNet::from));
    parsed.map_err(|_| anyhow!("{item:?} is not an address or a network like 10.0.0.0/8"))
}

fn networks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<IpNet>, D::Error> {
    let items = Vec::<String>::deserialize(deserializer)?;
    items.iter().map(|item| network(item).map_err(serde::de::Error::custom)).collect()
}

/// The address at which this host reaches a listener, which may be bound to all interfaces.
pub fn reachable(mut listener: SocketAddr) -> SocketAddr {
    if listener.ip().is_unspecified() {
        listener.set_ip(if listener.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    listener
}
