//! From a clone, a worktree or a CI job to a working agent.

mod clones;
mod hosts;
mod importing;
mod opening;
mod originals;
mod pasting;
mod pictures;
mod signing_in;
mod unmerged;

use std::fs;

use crate::support::{Server, git};
use crate::workspace::Workspace;

const PAGE: &str = ".contexo/wiki/concepts/billing.md";
const TEXT: &str = "## Cycle\nBill monthly.\n\n## Queue\nUse Kafka.\n";

/// Ann's git project, set up and committed, with one page in the repo `acme`.
fn lead(server: &Server) -> Workspace {
    let ann = Workspace::empty();
    git(&ann.root(), &["init", "--initial-branch=main"]);
    let token = server.add_user("ann").token;
    ann.ok(&["login", "--server", &server.url, "--repo", "acme", "--token", &token]);
    ann.write(PAGE, TEXT);
    ann.ok(&["push"]);
    git(&ann.root(), &["add", ".contexo.json", ".gitignore"]);
    git(&ann.root(), &["commit", "--message", "Share pages"]);
    ann
}

impl Workspace {
    /// Someone else's clone, in which `ctx` has never run.
    fn fresh_clone(&self) -> Self {
        let other = Self::empty();
        git(&other.root(), &["clone", self.root().to_str().unwrap(), "."]);
        other
    }

    fn invite(&self) -> String {
        self.json(&["invite", "mint"])["token"].as_str().unwrap().to_owned()
    }

    fn logins(&self) -> String {
        fs::read_to_string(self.home().join(".config/ctx-sync/logins.json")).unwrap_or_default()
    }
}
