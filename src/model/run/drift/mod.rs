//! Where two runs differ.

mod align;
mod context;
mod paths;
mod report;
mod steps;

pub use align::{Change, Row};
pub use paths::ParamPath;
pub use report::{Difference, DriftType, Report};

use super::Pack;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Compare step N with step N, in place of aligning them.
    pub positional: bool,
    pub ignore: Vec<DriftType>,
    /// Step parameters that count as equal whatever they hold.
    pub ignore_params: Vec<ParamPath>,
}

pub struct Drift {
    pub report: Report,
    /// Both runs' steps side by side, in order.
    pub rows: Vec<Row>,
}

pub fn compare(a: &Pack, b: &Pack, options: &Options) -> Drift {
    let (run_a, run_b) = (&a.manifest, &b.manifest);
    let (rows, step_entries) = steps::compare(&run_a.steps, &run_b.steps, options);
    let mut entries = context::prompts(run_a, run_b);
    entries.extend(context::environment(run_a, run_b));
    entries.extend(step_entries);
    entries.extend(context::outputs(run_a, run_b));
    entries.retain(|entry| !options.ignore.contains(&entry.kind));
    Drift { report: Report::new(a.hash, b.hash, entries), rows }
}
