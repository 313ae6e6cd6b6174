//! The server as its users meet it: the real binary, over HTTP.

#[path = "../support/mod.rs"]
mod support;

mod access;
mod corpus;
mod errors;
mod history;
mod import;
mod lifecycle;
mod moves;
mod push;
mod recovery;
