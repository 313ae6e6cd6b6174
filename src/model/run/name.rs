//! The ways in which people name a pack.

use std::str::FromStr;

use derive_more::Display;

use super::Digest;
use super::digest::without_scheme;

const LABEL_BYTES: usize = 100;

#[derive(Clone, Debug, Display, PartialEq, Eq)]
pub enum PackName {
    Hash(HashPrefix),
    Label(Label),
}

/// The first 4 to 64 digits of a pack's hash, in lower case.
#[derive(Clone, Debug, Display, PartialEq, Eq)]
pub struct HashPrefix(String);

/// A name that can be moved from pack to pack. It is safe as a file name and in a URL.
#[derive(Clone, Debug, Display, PartialEq, Eq)]
pub struct Label(String);

#[derive(Debug, thiserror::Error)]
pub enum InvalidName {
    #[error("{0:?} cannot name a pack: give 4 to 64 hex digits of its hash, or a label")]
    Pack(String),
    #[error(
        "{0:?} cannot be a label: use up to {LABEL_BYTES} of a-z, A-Z, 0-9, '.', '_' and '-', \
         beginning with a letter or a digit"
    )]
    Label(String),
    #[error("{0:?} cannot be a label: it would be taken for the start of a hash")]
    LabelLikeHash(String),
}

impl HashPrefix {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn parse(digits: &str) -> Option<Self> {
        let valid =
            (4..=64).contains(&digits.len()) && digits.bytes().all(|b| b.is_ascii_hexdigit());
        valid.then(|| Self(digits.to_ascii_lowercase()))
    }
}

impl Label {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Label {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let valid = text.len() <= LABEL_BYTES
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b));
        match HashPrefix::parse(text) {
            Some(_) => Err(InvalidName::LabelLikeHash(text.into())),
            None if valid => Ok(Self(text.into())),
            None => Err(InvalidName::Label(text.into())),
        }
    }
}

impl FromStr for PackName {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        match HashPrefix::parse(without_scheme(text)) {
            Some(prefix) => Ok(Self::Hash(prefix)),
            None => text.parse().map(Self::Label).map_err(|_| InvalidName::Pack(text.into())),
        }
    }
}

impl From<Digest> for PackName {
    fn from(hash: Digest) -> Self {
        Self::Hash(HashPrefix(hash.hex()))
    }
}
