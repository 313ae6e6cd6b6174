//! `ctx`: the command line and the MCP server.
//!
//! Each use case is in `ops`, which reaches files through `checkout` and the server through
//! `remote`. `cli` and `mcp` only translate.

mod checkout;
mod cli;
mod error;
mod files;
mod remote;
mod runs;

pub use cli::main;
