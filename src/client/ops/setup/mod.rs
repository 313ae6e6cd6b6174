//! Making a folder a checkout, signing it in, and connecting agents to it.

pub mod account;
pub mod agents;
mod checkout;
pub mod first_use;
pub mod other_repos;
pub mod sign_in;
pub mod site;

pub use checkout::{Removal, create, set_ignored};
