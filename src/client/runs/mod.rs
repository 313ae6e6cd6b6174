//! Context Packs on this machine: the `.ctx/` store, capture by hooks, and the team's packs.

pub mod capture;
pub mod compare;
mod hooks;
pub mod store;
pub mod subagents;
pub mod team;
