//! Turns aligned steps into entries.

use std::collections::HashSet;

use super::align::{self, Keys};
use super::view::StepView;
use super::{Change, Difference, DriftType, Match, Options, Row, paths};
use crate::model::run::json::Json;
use crate::model::run::{Canonical, Digest};

/// The rows, like the entries, number the steps as their manifests do.
pub fn compare(a: &[StepView], b: &[StepView], options: &Options) -> (Vec<Row>, Vec<Difference>) {
    let [keys_a, keys_b] =
        [a, b].map(|steps| steps.iter().map(|step| keys(step, options)).collect::<Vec<_>>());
    let pair = match options {
        Options { matching: Some(_), .. } => align::unordered,
        Options { positional: true, .. } => align::positional,
        _ => align::aligned,
    };
    let mut rows = pair(&keys_a, &keys_b);

    let mut entries = Vec::new();
    let mut moved = HashSet::new();
    for row in &mut rows {
        let (a, b) = (row.a.map(|i| &a[i]), row.b.map(|j| &b[j]));
        (row.a, row.b) = (a.map(|a| a.number), b.map(|b| b.number));
        match (a, b) {
            (Some(a), Some(b)) => {
                // Of a moved step's two rows, the first is where the runs part.
                let is_move = matches!(row.change, Change::MovedAway | Change::MovedHere);
                if !is_move || moved.insert(a.number) {
                    entries.extend(paired(row.change, a, b, options));
                }
            }
            (Some(a), None) if options.matching != Some(Match::Subset) => {
                let entry = about(a, DriftType::Tool, format!("{} removed in pack B", a.name));
                entries.push(entry.with_values(Some(a.name.as_str()), None));
            }
            (None, Some(b)) if options.matching != Some(Match::Superset) => {
                let entry = about(b, DriftType::Tool, format!("{} added in pack B", b.name));
                entries.push(entry.with_values(None, Some(b.name.as_str())));
            }
            _ => {}
        }
    }
    (rows, entries)
}

fn paired(change: Change, a: &StepView, b: &StepView, options: &Options) -> Vec<Difference> {
    let tool = a.name.as_str();
    let entry = |kind, what| Difference {
        step_index_b: (a.number != b.number).then_some(b.number),
        ..about(a, kind, what)
    };
    let tools = |what| entry(DriftType::Tool, what).with_values(Some(tool), Some(&b.name));
    let output = || {
        entry(DriftType::Reasoning, format!("{tool} produced different output"))
            .with_texts(a.step.output_ref, b.step.output_ref)
    };
    match change {
        Change::Same | Change::Added | Change::Removed => Vec::new(),
        Change::Output => vec![output()],
        Change::Tool => vec![tools("different tool".into())],
        Change::Parameters => {
            let entry = entry(DriftType::Param, format!("{tool} called with different parameters"))
                .with_values(Some(a.step.parameters.clone()), Some(b.step.parameters.clone()));
            vec![Difference {
                paths: paths::between(compared(a, options), compared(b, options)),
                ..entry
            }]
        }
        Change::MovedAway | Change::MovedHere => {
            let moved = tools(format!("{tool} moved to step {} in pack B", b.number));
            [moved].into_iter().chain((a.result != b.result).then(output)).collect()
        }
    }
}

fn about(StepView { number, .. }: &StepView, kind: DriftType, what: String) -> Difference {
    Difference {
        step_index: Some(*number),
        ..Difference::new(kind, format!("Step {number}: {what}"))
    }
}

/// The parameters that count.
fn compared(step: &StepView, options: &Options) -> Json {
    let mut parameters = step.parameters.to_json();
    options.ignore_params.iter().for_each(|path| path.erase(&mut parameters));
    parameters
}

fn keys(view: &StepView, options: &Options) -> Keys {
    let tool = format!("{}:{}{}", view.step.kind.len(), view.step.kind, view.name);
    let parameters = if options.ignore_params.is_empty() {
        Digest::of(view.parameters.as_str())
    } else {
        Digest::of(Canonical::from(compared(view, options)).as_str())
    };
    let call = Digest::of(parameters.hex() + &tool).hex();
    let result = call.clone() + &view.result.map(|hash| hash.hex()).unwrap_or_default();
    Keys { tool, call, result }
}
