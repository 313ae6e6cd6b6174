//! Reading pages and their past, searching them, and briefing agents on them.

pub mod brief;
pub mod echoes;
mod elsewhere;
pub mod history;
mod page;
pub mod reads;
mod retired;
pub mod search;
pub mod uses;

pub use page::{cautions, find, open, show};
pub(super) use page::{find_at, version};
pub use retired::retirement;
