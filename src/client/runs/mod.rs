//! Context Packs on this machine: the `.ctx/` store, capture by hooks, and the team's packs.

mod capture;
pub mod cli;
mod compare;
pub mod hooks;
mod store;
mod team;
mod tool;

pub use tool::DriftArgs;
