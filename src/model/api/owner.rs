//! What an owner decides about a repo: its protected pages, its name, and what is deleted.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub const DEFAULT_KEEP_DAYS: u16 = 7;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Protected {
    /// Pages, and folders with a `/` at the end, in order.
    pub paths: Vec<String>,
}

#[derive(Serialize, Deserialize, IntoParams)]
pub struct DeletionQuery {
    /// The repo's id once more.
    #[serde(default)]
    pub confirm: String,
    /// How long the server keeps the data, for the operator to bring back; 7 by default.
    pub keep_days: Option<u16>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Deleted {
    /// When the data is erased, in Unix seconds.
    pub erase_at: i64,
}
