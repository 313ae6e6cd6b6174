//! Settings: the built-in defaults, then a file, then the environment.

use std::{
    env,
    fmt::Display,
    fs,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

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
    pub cache_bytes: u64,
    pub log: String,
}

impl Config {
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let mut config = match file {
            Some(file) => {
                Self::from_file(file).with_context(|| format!("cannot use {}", file.display()))?
            }
            None => toml::from_str(DEFAULTS)?,
        };
        config.apply_environment()?;
        // Go's spelling of "every interface", which Contexo's operators use.
        if config.listen.starts_with(':') {
            config.listen.insert_str(0, "0.0.0.0");
        }
        config.api_key.take_if(|key| key.trim().is_empty());
        config.session_secret.take_if(|secret| secret.is_empty());
        Ok(config)
    }

    fn from_file(file: &Path) -> Result<Self> {
        let mut table: toml::Table = DEFAULTS.parse()?;
        table.extend(fs::read_to_string(file)?.parse::<toml::Table>()?);
        let mut config: Self = table.try_into()?;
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
        set(&mut self.cache_bytes, "CTXD_CACHE_BYTES")?;
        set(&mut self.log, "CTXD_LOG")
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
