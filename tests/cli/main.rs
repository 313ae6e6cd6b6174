//! The real `ctx` against a real `ctxd`.

mod manners;
#[path = "../support/mod.rs"]
mod support;
mod workspace;
