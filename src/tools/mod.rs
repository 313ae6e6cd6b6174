//! The agent's tools, written once: their arguments, budgets, wording and rules for edits.
//!
//! A write goes from `toolbox`, which parses the arguments, to its tool in `pages`, and on to
//! `writes`. That plans it by the rules in `edits` and `seen`, and gives the plan to a `store`.

mod arguments;
pub mod blocks;
mod budget;
mod caller;
mod diffs;
pub mod edits;
mod error;
pub mod excerpt;
mod history;
mod lineage;
mod pages;
mod runs;
mod schema;
mod seen;
mod sharing;
pub mod store;
mod sync;
mod tool;
mod toolbox;
mod workspace;
pub mod writes;

pub use budget::Budget;
pub use caller::Declared;
pub use error::{Error, Kind, Refusal, Result};
pub use seen::Seen;
pub use toolbox::{Choice, Offered, Toolbox};
pub use workspace::{CommitOptions, Opened, Push, Synced, Syncing, Workspace};
