use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use derive_more::{Debug, Display, FromStr};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::text::{from_hex, serde_as_text};

/// The id of a git object, written as 40 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[debug("{self}")]
#[schema(value_type = String)]
pub struct Sha([u8; 20]);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a whole sha")]
pub struct InvalidSha(String);

impl Sha {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The first digits.
    pub fn short(&self, digits: usize) -> String {
        format!("{self:.digits$}")
    }
}

impl TryFrom<&[u8]> for Sha {
    type Error = std::array::TryFromSliceError;

    fn try_from(bytes: &[u8]) -> Result<Self, Self::Error> {
        bytes.try_into().map(Self)
    }
}

impl FromStr for Sha {
    type Err = InvalidSha;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        from_hex(text).map(Self).ok_or_else(|| InvalidSha(format!("{text:.64}")))
    }
}

/// A precision shortens it, as in `{sha:.7}`.
impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(hex::Buffer::<20>::new().format(&self.0))
    }
}

serde_as_text!(Sha);

/// A commit as a caller names it: 4 to 64 hex digits in either case. Other text is kept too, since
/// each use case has its own answer to a name that leads nowhere.
#[derive(
    Clone,
    Debug,
    Display,
    FromStr,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    JsonSchema,
)]
pub struct CommitName(String);

impl CommitName {
    pub fn is_well_formed(&self) -> bool {
        (4..=64).contains(&self.0.len()) && self.0.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// The shas that it could name.
    pub fn range(&self) -> Option<RangeInclusive<Sha>> {
        let digits = self.is_well_formed().then_some(&self.0)?;
        Some(format!("{digits:0<40}").parse().ok()?..=format!("{digits:f<40}").parse().ok()?)
    }

    pub fn fits(&self, sha: Sha) -> bool {
        self.range().is_some_and(|range| range.contains(&sha))
    }
}

impl From<Sha> for CommitName {
    fn from(sha: Sha) -> Self {
        Self(sha.to_string())
    }
}

impl From<&str> for CommitName {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}
