//! Packing a transcript into an empty store, and again as the next turn's hook would.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::measure::{cost, ctx, medians};
use crate::transcript;

pub fn run() {
    println!("| Transcript | Steps | sha256sum + cp | ctx pack | Ratio | Peak | Packed again |");
    println!("|---|---|---|---|---|---|---|");
    // Nothing is removed until the end: ext4 makes files slowly just after many were deleted.
    let folder = TempDir::new().unwrap();
    for (megabytes, result_kb) in [(10, 4), (100, 4), (100, 40)] {
        let log = folder.path().join("log.jsonl");
        let steps = transcript::write(&log, megabytes * 1_000_000, 100..result_kb * 2000);
        let [hash, copy, pack, again] = medians(|round| {
            let store = folder.path().join(format!("{megabytes}-{result_kb}-{round}"));
            fs::create_dir(&store).unwrap();
            let pack = || cost(&mut ctx(&store, &["pack", "../log.jsonl"]));
            let hash = cost(Command::new("sha256sum").arg(&log));
            let copy = cost(Command::new("cp").arg(&log).arg(store.join("copy")));
            fs::remove_file(store.join("copy")).unwrap();
            [hash, copy, pack(), pack()]
        });
        let baseline = hash.seconds + copy.seconds;
        println!(
            "| {megabytes} MB, results of {result_kb} KB | {steps} | {baseline:.2} s | {:.2} s | {:.1} \
             | {} MiB | {:.2} s |",
            pack.seconds,
            pack.seconds / baseline,
            pack.peak_mib,
            again.seconds,
        );
    }
    println!("\nTargets at 100 MB: a ratio of 2.5 at most, and under 50 MiB.");
}
