//! Whether what pages say of the project's code still holds.

mod branch;
pub mod check;
pub mod confirm;
mod fix;
mod judge;
mod lacking;
mod locate;
pub mod marks;
mod names;
mod originals;
pub mod report;
mod scope;
mod section;
pub mod sight;
mod since;
mod subject;
mod survey;
mod trace;
pub mod unknown;
mod wording;

use std::time::Duration;

/// For the server, where someone has asked for the result and is waiting for it.
const PATIENCE: Duration = Duration::from_secs(30);
