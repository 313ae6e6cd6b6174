//! The client's speed, beside git's on the same files and beside the API.
//!
//! `cargo bench --bench client`, or with `-- PART` for one part. `CTX_BENCH_CTX` and `CTX_BENCH_CTXD`
//! name other builds to time, by their full paths. docs/design/performance.md has the figures.

#[path = "../../tests/cli/agent.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod agent;
mod freshness;
mod guides;
mod one_page;
mod samples;
#[path = "../../tests/support/mod.rs"]
mod support;
mod sync;
#[path = "../../tests/cli/workspace.rs"]
mod workspace;

use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;
use support::{Server, git};
use workspace::{Outcome, Workspace};

const ROUNDS: usize = 21;
const PARTS: &[(&str, fn())] = &[
    ("sync", sync::run),
    ("one-page", one_page::run),
    ("guides", guides::run),
    ("freshness", freshness::run),
];

fn main() {
    let part = env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, run) in PARTS {
        if part.as_ref().is_none_or(|part| part == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}

/// A checkout in a git project that ignores it, as `ctx init` leaves one.
fn project(server: &Server) -> Workspace {
    let here = Workspace::of(server, "ann");
    git(&here.root(), &["init", "--initial-branch=main"]);
    here.write(".gitignore", ".contexo/\n");
    commit(&here.root());
    here
}

/// Both git and ctx read a file again while it is too young for its times to be trusted.
fn settle() {
    thread::sleep(Duration::from_secs(4));
}

/// What `ctx brief` tells an agent.
fn hook(here: &Workspace, session: usize, name: &str, mut event: Value) -> String {
    (event["hook_event_name"], event["session_id"]) = (name.into(), session.to_string().into());
    Outcome::of(&mut here.command(&["brief"]), event.to_string().as_bytes()).stdout
}

fn commit(folder: &Path) {
    git(folder, &["add", "--all"]);
    git(
        folder,
        &["-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "--message", "more"],
    );
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}
