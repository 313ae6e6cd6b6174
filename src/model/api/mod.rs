//! The requests and replies that every face of the server, and the client, speak in.

mod account;
mod history;
mod lineage;
mod packs;
mod query;
mod sync;

pub use account::*;
pub use history::*;
pub use lineage::*;
pub use packs::*;
pub use query::*;
pub use sync::*;

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The features that a client can detect, as `X-Contexo-Capabilities` lists them.
pub const CAPABILITIES: &str = "pages.at,push.expect_absent,write.path_sha,\
    pages.etag,history.before,history.follow,pull.deleted,push.atomic,push.force,push.delete,push.move,\
    push.merge,diff.detail,sections,search,changes,packs,invite.roles,invite.signup,sync.outcome,sync.trace";

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    pub error: String,
    #[serde(default)]
    pub code: String,
    /// The file that a push was refused for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub status: String,
    #[serde(default)]
    pub api: u32,
    #[serde(default)]
    pub version: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub capabilities: Vec<String>,
}

/// Go programs write an empty list as `null`.
pub(super) fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn is_false(flag: &bool) -> bool {
    !flag
}
