//! The client's use cases, in a folder for each job. Nothing here touches the terminal.

pub mod ci;
pub mod connect;
pub mod declared;
pub mod freshness;
pub mod import;
pub mod others;
pub mod read;
pub mod setup;
pub mod sync;
pub mod team;
mod unmerged;
pub mod write;

use crate::model::together;

/// Told, in a few words, how far a transfer is.
pub type Progress<'a> = &'a dyn Fn(&str);
