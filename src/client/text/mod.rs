//! The results of `ops` in words, the same for a person and for an agent.

mod lineage;
mod status;
mod sync;

pub use lineage::{changes, found, sections};
pub use status::status;
pub use sync::{arranged, conflict_line, displaced, plan, pulled, pushed, resolution};

use crate::model::render::one_line;

/// A line for each item, which nothing in the item can break.
pub fn lines(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| one_line(&item).trim_end().to_owned() + "\n").collect()
}
