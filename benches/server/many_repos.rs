//! What a thousand repos cost in file handles and memory.

use crate::measure::{Bench, memory, read, time};

const REPOS: usize = 1000;

pub fn run() {
    let mut bench = Bench::start();
    println!("Idle and empty: {} MiB", memory(&bench.server, "VmRSS"));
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
        memory(&bench.server, "VmHWM")
    );
}
