//! The results of syncing in words, the same for a person and for an agent.

mod status;
mod sync;

pub use status::status;
pub use sync::{conflict_line, plan, pulled, pushed, resolution};
