use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Commit, null_as_default};

/// What a member may do. Each role includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Reader,
    Member,
    Owner,
}

#[derive(Debug, thiserror::Error)]
#[error("a role is reader, member or owner")]
pub struct InvalidRole;

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reader => "reader",
            Self::Member => "member",
            Self::Owner => "owner",
        }
    }
}

impl FromStr for Role {
    type Err = InvalidRole;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let roles = [Self::Reader, Self::Member, Self::Owner];
        roles.into_iter().find(|role| role.as_str() == text).ok_or(InvalidRole)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    pub id: String,
    pub email: String,
    pub name: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NewToken {
    #[serde(default, deserialize_with = "null_as_default")]
    pub label: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TokenInfo {
    pub id: String,
    pub label: String,
    pub created_at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_used_at: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct MintedToken {
    pub pat: TokenInfo,
    /// Shown once; the server keeps only its hash.
    pub token: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TokenList {
    pub pats: Vec<TokenInfo>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RepoSummary {
    pub id: String,
    #[serde(default)]
    pub page_count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_commit: Option<Commit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RepoList {
    #[serde(deserialize_with = "null_as_default")]
    pub repos: Vec<RepoSummary>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NewRepo {
    pub id: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CreatedRepo {
    pub id: String,
    pub role: Role,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct EnsuredRepo {
    pub repo_id: String,
}
