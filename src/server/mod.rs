//! `ctxd`: stores pushes in git, indexes them in SQLite, and answers over HTTP.
//!
//! `api`, `mcp`, `web`, `git` and `admin` are its faces, which only `program` knows of. `http` has what the
//! first four share.

mod accounts;
mod admin;
mod api;
mod blocking;
mod config;
mod data_root;
mod error;
mod git;
mod http;
mod index;
mod limits;
mod mcp;
mod meaning;
mod metrics;
mod oauth;
mod oidc;
mod program;
mod secret;
mod service;
mod sqlite;
mod store;
mod web;

pub use program::main;
