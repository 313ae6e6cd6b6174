//! Context Packs on this machine: capture by hooks, what those ask an agent to save, comparing two,
//! and the team's packs.

pub mod ask;
pub mod capture;
pub mod compare;
pub mod hooks;
pub mod subagents;
pub mod team;
