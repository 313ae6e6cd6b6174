use std::str::FromStr;
use std::sync::Arc;

use derive_more::Display;

const MAX_LEN: usize = 64;

/// A repo's name, safe as a URL segment and as a file name.
#[derive(Clone, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoId(Arc<str>);

#[derive(Debug, thiserror::Error)]
#[error(
    "invalid repo id {0:?}: use 1 to {MAX_LEN} letters, digits, '_' or '-', starting with a letter or digit"
)]
pub struct InvalidRepoId(String);

impl RepoId {
    /// What an import is indexed as until it has its id. No repo can have this one.
    pub fn of_import() -> Self {
        Self("(import)".into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RepoId {
    type Err = InvalidRepoId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let valid = text.len() <= MAX_LEN
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-');
        if valid {
            Ok(Self(text.into()))
        } else {
            Err(InvalidRepoId(text.chars().take(2 * MAX_LEN).collect()))
        }
    }
}
