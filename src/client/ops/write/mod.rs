//! Changing pages in a checkout. Each change is local until it is pushed.

mod arrange;
pub mod remove;
pub mod revert;
pub mod store;
