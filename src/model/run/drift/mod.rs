//! Where two runs differ.

mod align;
mod context;
mod paths;
mod report;
mod steps;
mod view;

pub use align::{Change, Row};
pub use paths::ParamPath;
pub use report::{Difference, DriftType, Report};
use schemars::JsonSchema;
use serde::Deserialize;
use utoipa::ToSchema;
use view::Ground;

use super::{Digest, Pack};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Compare step N with step N, in place of aligning them.
    pub positional: bool,
    /// If given, `positional` has no effect.
    pub matching: Option<Match>,
    pub ignore: Vec<DriftType>,
    /// Step parameters that count as equal whatever they hold.
    pub ignore_params: Vec<ParamPath>,
}

// How B's calls must stand to A's, where their order is free.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Match {
    Unordered,
    // B may leave some out.
    Subset,
    // B may have more.
    Superset,
}

pub struct Drift {
    pub report: Report,
    /// Both runs' steps side by side, in order.
    pub rows: Vec<Row>,
}

/// `read` is told which pack has the content: 0 for A and 1 for B.
pub fn compare<E>(
    [pack_a, pack_b]: [&Pack; 2],
    options: &Options,
    mut read: impl FnMut(usize, Digest) -> Result<String, E>,
) -> Result<Drift, E> {
    let ground = Ground::of([&pack_a.manifest, &pack_b.manifest], options.matching.is_some());
    let a = ground.view(&pack_a.manifest, |hash| read(0, hash))?;
    let b = ground.view(&pack_b.manifest, |hash| read(1, hash))?;
    let (rows, step_entries) = steps::compare(&a.steps, &b.steps, options);

    let mut entries = context::prompts(&a, &b);
    if options.matching.is_none() && !options.positional {
        entries.extend(context::misplaced_prompt(&a, &b, &rows));
    }
    entries.extend(context::environment(a.run, b.run));
    entries.extend(step_entries);
    entries.extend(context::replies(&a, &b));
    entries.extend(context::outputs(a.run, b.run));
    entries.retain(|entry| !options.ignore.contains(&entry.kind));
    let report =
        Report::new(pack_a.hash, pack_b.hash, entries, ground.uncounted.into_iter().collect());
    Ok(Drift { report, rows })
}
