//! `ctx`: the command line and the MCP server.
//!
//! Each use case is in `ops`, `runs` or `doctor`. They reach pages through `checkout`, recorded runs
//! through `packs`, the project's git through `code` and the server through `remote`. `cli` and `mcp`
//! are the faces. They only translate, and share the wording in `text`.

mod checkout;
mod cli;
mod code;
mod doctor;
mod error;
mod files;
mod hosts;
mod jsonc;
mod mcp;
mod ops;
mod packs;
mod remote;
mod runs;
mod text;

/// Runs `ctx` with the process's arguments.
pub fn main() -> std::process::ExitCode {
    files::system::with_full_stack(|| cli::main(mcp::serve))
}
