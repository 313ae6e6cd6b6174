//! The results of syncing and checking in words, the same for a person and for an agent.

mod explanation;
mod freshness;
pub mod github;
mod recovery;
mod revert;
mod status;
mod sync;

pub use explanation::explanation;
pub use freshness::{checked, confirmed};
pub use recovery::recovery;
pub use revert::reverted;
pub use status::status;
pub use sync::{conflict_line, plan, pulled, pushed, resolution};
