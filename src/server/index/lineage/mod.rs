//! Each section's identity through renames and moves, and the tally of what was done to it.

pub(super) mod read;
mod write;

pub use read::TracedSection;
pub(super) use write::{Moment, record};
