//! Real parts for tests and benchmarks: the `ctxd` binary on port 0, an HTTP client, and git.

#![allow(dead_code, unused_imports, reason = "each test binary uses its own share of this")]

mod api;
mod git;
mod server;

pub use api::{Api, Reply, RepoApi, encode};
pub use git::{WorkTree, corpus, git};
pub use server::{SHARED_KEY, Server};

use std::process::{Command, Output};

/// A page with frontmatter and this body.
pub fn page(body: &str) -> String {
    format!("---\nslug: page\n---\n{body}")
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8_lossy(&stdout).into_owned()
}

/// Runs a command that must fail, and returns its complaint.
#[track_caller]
pub fn failure_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(!status.success(), "{command:?} succeeded\n{}", String::from_utf8_lossy(&stdout));
    String::from_utf8_lossy(&stderr).into_owned()
}
