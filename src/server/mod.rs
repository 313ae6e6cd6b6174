//! `ctxd`: stores pushes in git, indexes them in SQLite, and answers over HTTP.

mod accounts;
mod admin;
mod blocking;
mod config;
mod data_root;
mod error;
mod http;
mod index;
mod limits;
mod metrics;
mod oidc;
mod secret;
mod service;
mod sqlite;
mod store;
mod web;

pub use admin::main;
