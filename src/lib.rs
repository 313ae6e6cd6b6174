//! Shared, versioned knowledge pages for coding agents.
//!
//! This library is the body of the package's programs. What stays stable between releases is
//! their routes, flags and tools; the Rust API is only their entry points.

mod client;
mod model;
mod server;

pub use client::main as run_client;
pub use server::main as run_server;
