//! Pages beside a real git project.

mod branches;
mod briefing;
mod checking;
mod derived;
mod disputes;
mod explaining;
mod large_moves;
mod marks;
mod pull_requests;
mod recall;
mod retired;
mod review;
mod sharing;
mod unknown_files;
mod usage;

use crate::support::{SHARED_KEY, Server, git};
use crate::workspace::Workspace;

const PAGE: &str = ".contexo/wiki/concepts/billing.md";
const CODE: &str = "fn charge() {\n    // SECRET_SAUCE\n}\n\nfn refund() {}\n\nfn audit() {}\n";
const TEXT: &str = "## Charging\n`charge()` in `src/pay.rs:1` takes the money.\n\n\
    ## Mail\nSee [the mailer](../../../src/mail.rs) and `examples/never.rs`.\n";

/// A project with two files on `main`, whose page about them is pushed.
fn project(server: &Server) -> Workspace {
    let ann = project_without_pages(server);
    ann.share(TEXT);
    ann
}

fn project_without_pages(server: &Server) -> Workspace {
    let ann = Workspace::of(server, "ann");
    ann.git(&["init", "--initial-branch=main"]);
    ann.write(".gitignore", ".contexo/\n");
    ann.write("src/pay.rs", CODE);
    ann.write("src/mail.rs", "fn send() {}\n");
    ann.commit_code();
    ann
}

impl Workspace {
    fn git(&self, arguments: &[&str]) -> String {
        git(&self.root(), arguments)
    }

    fn commit_code(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", "code"]);
    }

    fn share(&self, text: &str) {
        self.write(PAGE, text);
        self.ok(&["push", "-y"]);
    }

    /// A teammate's clone of its `main`, with the pages pulled.
    fn cloned(&self, server: &Server, options: &[&str]) -> Self {
        let (bo, source) = (Self::empty(), format!("file://{}", self.root().display()));
        bo.git(
            &[&["clone", "--branch=main", "--single-branch"], options, &[&source, "."]].concat(),
        );
        bo.connect(&server.url, SHARED_KEY, "bo");
        bo.ok(&["pull"]);
        bo
    }

    /// Each as its kind, its heading, its target and where that went.
    fn findings(&self) -> Vec<String> {
        let checked = self.json(&["check"]);
        let line = |finding: &serde_json::Value| {
            let fields = ["kind", "heading", "target", "to"].map(|field| finding[field].as_str());
            Vec::from_iter(fields.into_iter().flatten()).join(" ")
        };
        checked["findings"].as_array().unwrap().iter().map(line).collect()
    }
}

const NONE: [&str; 0] = [];
