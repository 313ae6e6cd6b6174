//! `ctx`: the command line and the MCP server.

mod runs;
