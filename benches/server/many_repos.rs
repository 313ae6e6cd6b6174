//! What many repos cost in file handles and memory.

use std::collections::BTreeSet;

use crate::measure::{Bench, read, time};
use crate::support::{corpus, encode};

const REPOS: usize = 1000;

pub fn run() {
    many_small();
    all_of_many_histories();
}

fn many_small() {
    let mut bench = Bench::start();
    println!("Idle and empty: {} MiB", bench.server.memory_mib("VmRSS"));
    // Enough pages that each repo has a pack to keep open.
    let files: serde_json::Value = (0..20)
        .map(|n| serde_json::json!({"path": format!("{n}.md"), "content": format!("## {n}")}))
        .collect();
    let api = bench.repo("").api;
    (0..REPOS).for_each(|n| drop(api.repo(&format!("r{n}")).push(files.clone()).ok()));
    bench.server.stop();
    let start_up = time(|| bench.server.restart());
    let (api, mut most) = (bench.repo("").api, 0);
    for n in 0..REPOS {
        read(&api.repo(&format!("r{n}")), "sync/pull");
        most = most
            .max(std::fs::read_dir(format!("/proc/{}/fd", bench.server.pid())).unwrap().count());
    }
    println!(
        "{REPOS} repos: start-up {start_up:.0?}, at most {most} file handles, peak {} MiB",
        bench.server.memory_mib("VmHWM")
    );
}

/// Reading an old revision fills libgit2's cache for its pack, of which each repo has its own.
fn all_of_many_histories() {
    let (source, mut bench) = (corpus(), Bench::start());
    let ids = Vec::from_iter((0..32).map(|n| format!("r{n}")));
    bench.server.stop();
    ids.iter().for_each(|id| bench.import(source.path(), id));
    bench.server.restart();
    let log = source.git(&["log", "--name-only", "--format="]);
    let paths = BTreeSet::from_iter(log.lines().filter(|path| !path.is_empty()));
    for repo in ids.iter().map(|id| bench.repo(id)) {
        for path in &paths {
            read(&repo, &format!("evolution/{}?limit=1000", encode(path)));
        }
    }
    let peak = bench.server.memory_mib("VmHWM");
    println!(
        "Every diff of every page in {} copies of the corpus: {peak} MiB at the peak",
        ids.len()
    );
}
