//! Evolution with blame on the corpus's busiest page.

use crate::{
    measure::{median, time},
    support::{RepoApi, Server, WorkTree, corpus},
};

const PAGE: &str = "content/docs/instrumenting/exporters.md";
const ENTRIES: usize = 10;

pub fn run() {
    let source = corpus();
    source.git(&["commit-graph", "write", "--reachable", "--changed-paths"]);
    let mut server = Server::start();
    server.import(source.path(), "docs");
    let token = server.add_user("bench").token;
    server.add_member("docs", "bench", "member");

    let baseline = median(3, || time(|| (0..ENTRIES).for_each(|_| walk(&source))));
    let first = median(15, || {
        server.restart();
        let repo = server.with_token(&token).repo("docs");
        repo.get("timeline?limit=1").ok();
        time(|| evolution(&repo))
    });
    let repo = server.with_token(&token).repo("docs");
    let repeated = median(201, || time(|| evolution(&repo)));
    println!("git processes: {baseline:.2?}");
    for (name, ours) in [("first", first), ("repeated", repeated)] {
        println!("ctxd, {name}: {ours:.2?} ({:.0}x)", baseline.div_duration_f64(ours));
    }
}

fn evolution(repo: &RepoApi) {
    assert_eq!(repo.get(&format!("evolution/{PAGE}?limit={ENTRIES}&blame=true")).status, 200);
}

/// What Contexo runs for each entry.
fn walk(source: &WorkTree) {
    // The newest commit moved the page away, so it has no text to show.
    let log = source.git(&["log", "--skip=1", "-n200", "--format=%H", "--", PAGE]);
    assert_eq!(log.lines().count(), 200);
    for sha in log.lines() {
        source.git(&["rev-parse", "--verify", sha]);
        source.git(&["show", &format!("{sha}:{PAGE}")]);
    }
}
