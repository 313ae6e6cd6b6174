//! Every command, hook, tool, route and web page, on a small repo and a large one.
//!
//! `cargo bench --bench everything`. `steps/` lists what is timed, and `step.rs` has its notation.
//! docs/design/development.md has the variables.

#![allow(dead_code, reason = "the tests and the other benchmarks use the rest of their modules")]

#[path = "../../tests/cli/agent.rs"]
mod agent;
#[path = "../../tests/web/browser.rs"]
mod browser;
mod coverage;
#[path = "../server/generate.rs"]
mod generate;
mod site;
mod step;
#[path = "../../tests/support/mod.rs"]
mod support;
#[path = "../runs/transcript.rs"]
mod transcript;
#[path = "../../tests/cli/workspace.rs"]
mod workspace;

use site::Site;
use step::{Kind, Step};

const ROUNDS: usize = 5;
const STEPS: [&str; 4] = [
    include_str!("steps/commands.txt"),
    include_str!("steps/tools.txt"),
    include_str!("steps/api.txt"),
    include_str!("steps/web.txt"),
];

fn main() {
    let steps = Vec::from_iter(STEPS.into_iter().flat_map(str::lines).filter_map(Step::parse));
    let mut sites = Site::small_and_large();
    let missing = coverage::missing(&steps, &mut sites[0]);
    assert!(missing.is_empty(), "neither timed nor left out with a reason: {missing:#?}");

    let mut samples = vec![[Vec::new(), Vec::new()]; steps.len()];
    for round in 0..ROUNDS {
        sites.iter_mut().for_each(|site| site.begin(round));
        let mut failures = Vec::new();
        // In turns, so that noise falls on both alike.
        for (step, times) in steps.iter().zip(&mut samples).filter(|(it, _)| it.is_in(round)) {
            for (site, times) in sites.iter_mut().zip(times) {
                match step.run(site) {
                    Ok(ms) => times.push(ms),
                    Err(reply) => failures.push(format!("{}\n    {reply:.500}", step.name())),
                }
            }
        }
        assert!(failures.is_empty(), "in round {round}:\n{}", failures.join("\n"));
    }

    let timed = steps.iter().zip(samples).filter(|(step, _)| step.is_timed());
    let mut rows = Vec::from_iter(timed.map(|(step, times)| (step, times.map(median))));
    rows.sort_by(|(_, a), (_, b)| (b[1] / b[0]).total_cmp(&(a[1] / a[0])));
    let [small, large] = sites.each_ref().map(|site| site.pages);
    println!("| Median of {ROUNDS}, in ms | {small} pages | {large} pages | Ratio |");
    println!("|---|--:|--:|--:|");
    for (step, [small, large]) in rows {
        let mark = if step.kind == Kind::Timed { "" } else { " †" };
        println!("| `{}`{mark} | {small:.2} | {large:.2} | {:.1} |", step.name(), large / small);
    }
    println!("\n† Its job is the whole repo.");
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
