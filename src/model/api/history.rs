use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::null_as_default;
use crate::model::diff::SectionDiff;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    pub sha: String,
    pub author: String,
    pub email: String,
    pub time: DateTime<Utc>,
    /// The subject only.
    pub message: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CommitList {
    #[serde(deserialize_with = "null_as_default")]
    pub commits: Vec<Commit>,
}

/// A live page and the last commit that changed it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PageSummary {
    pub path: String,
    #[serde(flatten)]
    pub commit: Commit,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PageList {
    #[serde(deserialize_with = "null_as_default")]
    pub pages: Vec<PageSummary>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EvolutionEntry {
    pub commit: Commit,
    pub diff: SectionDiff,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Evolution {
    pub path: String,
    #[serde(deserialize_with = "null_as_default")]
    pub entries: Vec<EvolutionEntry>,
}
