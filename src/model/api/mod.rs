//! The requests and replies that every face of the server, and the client, speak in.

mod account;
mod advice;
mod error;
mod freshness;
mod history;
mod lineage;
mod owner;
mod packs;
mod pictures;
mod query;
mod review;
mod sync;
mod undo;
mod usage;

pub use account::*;
pub use advice::*;
pub use error::*;
pub use freshness::*;
pub use history::*;
pub use lineage::*;
pub use owner::*;
pub use packs::*;
pub use pictures::*;
pub use query::*;
pub use review::*;
pub use sync::*;
pub use undo::*;
pub use usage::*;

pub use super::commit::{Commit, Provenance};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::blank::null_as_default;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The features that a client can detect, as `X-Contexo-Capabilities` lists them.
pub const CAPABILITIES: &str = "pages.at,push.expect_absent,write.path_sha,\
    pages.etag,history.before,history.follow,pull.deleted,push.atomic,push.force,push.delete,push.move,\
    push.merge,diff.detail,sections,search,changes,packs,invite.roles,invite.signup,sync.outcome,sync.trace,\
    diff.by_section,mcp,freshness,brief,echoes,provenance,undo,\
protect,housekeeping,git,login.device,login.link,originals,review,use,pictures";

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub status: String,
    pub api: u32,
    pub version: String,
    pub capabilities: Vec<String>,
}

fn is_false(flag: &bool) -> bool {
    !flag
}
