//! The agent's tools, written once: their arguments, budgets, wording and rules for edits.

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
mod sync;
mod tool;
mod toolbox;
mod workspace;

pub use budget::Budget;
pub use caller::Declared;
pub use error::{Error, Result};
pub use seen::Seen;
pub use toolbox::{Choice, Toolbox};
pub use workspace::{Opened, Push, Synced, Syncing, Terms, Workspace};
