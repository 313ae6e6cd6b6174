use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Sha;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    pub sha: Sha,
    pub author: String,
    pub email: String,
    pub time: DateTime<Utc>,
    /// The subject only.
    pub message: String,
}
