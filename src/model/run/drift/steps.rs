//! Turns aligned steps into entries.

use std::collections::HashSet;

use super::align::{self, Keys};
use super::{Change, Difference, DriftType, Options, Row, paths};
use crate::model::run::json::Json;
use crate::model::run::{Canonical, Digest, Step};

pub fn compare(a: &[Step], b: &[Step], options: &Options) -> (Vec<Row>, Vec<Difference>) {
    let [keys_a, keys_b] =
        [a, b].map(|steps| steps.iter().map(|step| keys(step, options)).collect::<Vec<_>>());
    let pair = if options.positional { align::positional } else { align::aligned };
    let rows = pair(&keys_a, &keys_b);

    let mut entries = Vec::new();
    let mut moved = HashSet::new();
    for row in &rows {
        match (row.a, row.b) {
            (Some(i), Some(j)) => {
                // Of a moved step's two rows, the first is where the runs part.
                let is_move = matches!(row.change, Change::MovedAway | Change::MovedHere);
                if !is_move || moved.insert(i) {
                    entries.extend(paired(row.change, (i, &a[i]), (j, &b[j]), options));
                }
            }
            (Some(i), None) => {
                let entry = about(i, DriftType::Tool, format!("{} removed in pack B", a[i].name()));
                entries.push(entry.with_values(Some(a[i].name()), None));
            }
            (None, Some(j)) => {
                let entry = about(j, DriftType::Tool, format!("{} added in pack B", b[j].name()));
                entries.push(entry.with_values(None, Some(b[j].name())));
            }
            (None, None) => {}
        }
    }
    (rows, entries)
}

fn paired(
    change: Change,
    (i, a): (usize, &Step),
    (j, b): (usize, &Step),
    options: &Options,
) -> Vec<Difference> {
    let tool = a.name();
    let entry =
        |kind, what| Difference { step_index_b: (i != j).then_some(j), ..about(i, kind, what) };
    let tools = |what| entry(DriftType::Tool, what).with_values(Some(tool), Some(b.name()));
    let output = || {
        entry(DriftType::Reasoning, format!("{tool} produced different output"))
            .with_texts(a.output_ref, b.output_ref)
    };
    match change {
        Change::Same | Change::Added | Change::Removed => Vec::new(),
        Change::Output => vec![output()],
        Change::Tool => vec![tools("different tool".into())],
        Change::Parameters => {
            let entry = entry(DriftType::Param, format!("{tool} called with different parameters"))
                .with_values(Some(a.parameters.clone()), Some(b.parameters.clone()));
            vec![Difference {
                paths: paths::between(compared(a, options), compared(b, options)),
                ..entry
            }]
        }
        Change::MovedAway | Change::MovedHere => {
            let moved = tools(format!("{tool} moved to step {j} in pack B"));
            [moved].into_iter().chain((a.output_ref != b.output_ref).then(output)).collect()
        }
    }
}

fn about(index: usize, kind: DriftType, what: String) -> Difference {
    Difference { step_index: Some(index), ..Difference::new(kind, format!("Step {index}: {what}")) }
}

/// The parameters that count.
fn compared(step: &Step, options: &Options) -> Json {
    let mut parameters = step.parameters.to_json();
    options.ignore_params.iter().for_each(|path| path.erase(&mut parameters));
    parameters
}

fn keys(step: &Step, options: &Options) -> Keys {
    let tool = format!("{}:{}{}", step.kind.len(), step.kind, step.tool);
    let parameters = if options.ignore_params.is_empty() {
        Digest::of(step.parameters.as_str())
    } else {
        Digest::of(Canonical::from(compared(step, options)).as_str())
    };
    let call = Digest::of(parameters.hex() + &tool).hex();
    let result = call.clone() + &step.output_ref.map(|hash| hash.hex()).unwrap_or_default();
    Keys { tool, call, result }
}
