//! Comparing two long runs that differ a little, and in the ways that are hardest to align.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::measure::{cost, ctx, medians};

type Edit = fn(&mut Vec<Value>, &mut Rng);

const EDITS: [(&str, Edit); 4] = [
    ("1 step in 100 added, dropped or moved", |steps, rng| {
        for round in 0..steps.len() / 100 {
            let taken = (round % 3 > 0).then(|| steps.remove(rng.usize(..steps.len())));
            if round % 3 < 2 {
                steps.insert(rng.usize(..steps.len()), taken.unwrap_or_else(|| step(rng)));
            }
        }
    }),
    ("every result differs", |steps, _| steps.iter_mut().for_each(|s| s["output"] = json!("new"))),
    ("shuffled", |steps, rng| rng.shuffle(steps)),
    ("no call in common", |steps, rng| steps.fill_with(|| step(rng))),
];

pub fn run() {
    println!("| Second run | 1,000 steps | 10,000 steps | Ratio | Peak |\n|---|---|---|---|---|");
    let folder = TempDir::new().unwrap();
    for (name, edit) in EDITS {
        let [short, long] = [1000, 10_000].map(|count| {
            let mut rng = Rng::with_seed(2);
            let mut steps: Vec<_> = (0..count).map(|_| step(&mut rng)).collect();
            pack(folder.path(), "first", &steps);
            edit(&mut steps, &mut rng);
            pack(folder.path(), "second", &steps);
            let [diff] = medians(|_| [cost(&mut ctx(folder.path(), &["diff", "first", "second"]))]);
            diff
        });
        println!(
            "| {name} | {:.3} s | {:.3} s | {:.1} | {} MiB |",
            short.seconds,
            long.seconds,
            long.seconds / short.seconds,
            long.peak_mib
        );
    }
    println!("\nTarget at 10,000 steps: under 1 s.");
}

fn step(rng: &mut Rng) -> Value {
    let tool = ["read", "edit", "grep", "shell", "fetch"][rng.usize(..5)];
    let parameters = json!({"path": format!("src/part{}.rs", rng.u32(..)), "limit": rng.u8(..)});
    json!({"tool": tool, "parameters": parameters, "output": format!("result {}", rng.u32(..))})
}

fn pack(folder: &Path, label: &str, steps: &[Value]) {
    fs::write(folder.join("log.json"), json!({"steps": steps}).to_string()).unwrap();
    cost(&mut ctx(folder, &["pack", "log.json", "--label", label]));
}
