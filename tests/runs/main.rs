//! Context Packs, through the real `ctx` and the real `ctxd`.

mod capture;
mod commands;
mod hooks;
mod logs;
mod routes;
mod samples;
mod store;
#[path = "../support/mod.rs"]
mod support;
mod team;
#[path = "../cli/workspace.rs"]
mod workspace;
