//! The real `ctx` against a real `ctxd`, and against a stand-in for Contexo's server.

mod agent;
mod arranging;
mod arriving;
mod asking;
#[path = "../web/browser.rs"]
#[allow(dead_code, reason = "the tests of the web view use the rest")]
mod browser;
mod contexo;
mod control;
mod doctor;
mod faults;
mod files;
mod freshness;
mod imported;
mod lineage;
mod lost_replies;
mod manners;
mod mcp;
mod merging;
mod mock;
mod named_push;
mod names;
mod other_repos;
mod pages;
mod restored;
mod safety;
mod setup;
mod simulation;
mod specification;
#[path = "../support/mod.rs"]
mod support;
mod tools;
mod transports;
mod workspace;
