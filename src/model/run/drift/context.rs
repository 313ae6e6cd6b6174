//! Drift in all that surrounds the steps: prompts, the environment and outputs.

use std::collections::{BTreeMap, HashMap};

use super::view::View;
use super::{Change, Difference, DriftType, Row};
use crate::model::run::json::Json;
use crate::model::run::manifest::{Artifact, after_prompts};
use crate::model::run::{Digest, Manifest};

pub fn prompts(a: &View, b: &View) -> Vec<Difference> {
    let entry = |description| Difference::new(DriftType::Prompt, description);
    let mut entries = Vec::new();
    if a.system_prompt != b.system_prompt {
        let [a, b] =
            [a, b].map(|view| view.run.system_prompt.filter(|&hash| hash != Digest::of("")));
        entries.push(entry("System prompts differ".into()).with_texts(a, b));
    }
    for (index, ((a, text_a), (b, text_b))) in a.prompts.iter().zip(&b.prompts).enumerate() {
        if a.role != b.role {
            let roles = entry(format!("Prompt {index} role differs"));
            entries.push(roles.with_values(Some(a.role.as_str()), Some(b.role.as_str())));
        }
        if text_a != text_b {
            let texts = entry(format!("Prompt {index} content differs (role: {})", a.role));
            let texts = texts.with_texts(Some(a.content_ref), Some(b.content_ref));
            entries.push(Difference { steps_before: a.step.or(b.step), ..texts });
        }
    }
    let (count_a, count_b) = (a.prompts.len(), b.prompts.len());
    if count_a != count_b {
        let (longer, extra) =
            (if count_a > count_b { 'A' } else { 'B' }, count_a.abs_diff(count_b));
        let [count_a, count_b] = [count_a, count_b].map(|n| Some(Json::Number(n.to_string())));
        let counts = entry(format!("Pack {longer} has {extra} extra prompt(s)"));
        entries.push(counts.with_values(count_a, count_b));
    }
    entries
}

/// The first that a call came before in one run and after in the other, as when an agent does not
/// wait for a yes. When a queued prompt arrives is chance.
pub fn misplaced_prompt(a: &View, b: &View, rows: &[Row]) -> Option<Difference> {
    let in_place = rows
        .iter()
        .filter(|row| matches!(row.change, Change::Same | Change::Output | Change::Parameters));
    let pairs = Vec::from_iter(in_place.filter_map(|row| row.a.zip(row.b)));
    let both = a.prompts.iter().zip(&b.prompts).take_while(|(a, b)| a.1 == b.1);
    both.enumerate().filter(|(_, (a, b))| !a.0.indirect && !b.0.indirect).find_map(
        |(index, ((a, _), (b, _)))| {
            let (at_a, at_b) = a.step.zip(b.step)?;
            let before = [
                pairs.partition_point(|pair| pair.0 < at_a),
                pairs.partition_point(|pair| pair.1 < at_b),
            ];
            let description = format!(
                "Prompt {index} comes after {at_a} step(s) in pack A, and {at_b} in pack B"
            );
            (before[0] != before[1]).then(|| Difference {
                steps_before: Some(at_a),
                ..Difference::new(DriftType::Prompt, description)
            })
        },
    )
}

pub fn environment(a: &Manifest, b: &Manifest) -> Vec<Difference> {
    let entry = |description| Difference::new(DriftType::Environment, description);
    let fact = |name: &str, a: &str, b: &str| {
        (a != b).then(|| entry(format!("{name} differs")).with_values(Some(a), Some(b)))
    };
    let mut entries = Vec::from_iter(fact("Model", &a.model.identifier, &b.model.identifier));

    let settings = |run: &Manifest| match run.model.parameters.to_json() {
        Json::Object(fields) => fields,
        other => vec![("$".into(), other)],
    };
    for (name, a, b) in differing(settings(a), settings(b)) {
        let change = change(&a, &b, "differs");
        entries.push(entry(format!("Model parameter {name:?} {change}")).with_values(a, b));
    }
    entries.extend(artifacts(DriftType::Environment, "Input", &a.inputs, &b.inputs));

    let (a, b) = (&a.environment, &b.environment);
    entries.extend(fact("OS", &a.os, &b.os));
    entries.extend(fact("Runtime", &a.runtime, &b.runtime));
    for (tool, a, b) in differing(&a.tool_versions, &b.tool_versions) {
        let versions = entry(format!("Tool {tool:?} version {}", change(&a, &b, "differs")));
        entries.push(versions.with_values(a.map(String::as_str), b.map(String::as_str)));
    }
    entries
}

pub fn replies(a: &View, b: &View) -> Vec<Difference> {
    let by_turn = |view: &View| {
        let turns = view.replies.chunk_by(|one, next| one.prompts == next.prompts);
        let parts = turns.flat_map(|turn| turn.iter().enumerate());
        Vec::from_iter(parts.map(|(part, reply)| ((reply.prompts, part), reply.content_ref)))
    };
    let entry = |((prompts, _), text_a, text_b): ((usize, _), _, _)| {
        let description = format!("What the agent said {} differs", after_prompts(prompts));
        let steps_before =
            a.run.prompts.get(prompts).and_then(|next| next.step).or(Some(a.run.steps.len()));
        Difference {
            steps_before,
            ..Difference::new(DriftType::Output, description).with_texts(text_a, text_b)
        }
    };
    differing(by_turn(a), by_turn(b)).map(entry).collect()
}

pub fn outputs(a: &Manifest, b: &Manifest) -> Vec<Difference> {
    artifacts(DriftType::Output, "Output", &a.outputs, &b.outputs)
}

fn artifacts(kind: DriftType, noun: &str, a: &[Artifact], b: &[Artifact]) -> Vec<Difference> {
    let entry = |((name, _), a, b)| {
        let description = format!("{noun} {name:?} {}", change(&a, &b, "content differs"));
        Difference::new(kind, description).with_texts(a, b)
    };
    differing(numbered(a), numbered(b)).map(entry).collect()
}

/// Files that share a name are compared in their order.
fn numbered(files: &[Artifact]) -> impl Iterator<Item = ((&str, usize), Digest)> {
    let mut seen = HashMap::new();
    files.iter().map(move |file| {
        let count = seen.entry(&file.name).and_modify(|count| *count += 1).or_insert(0);
        ((file.name.as_str(), *count), file.content_ref)
    })
}

/// The keys whose values differ, in order, with each side's value.
pub(super) fn differing<K: Ord, V: PartialEq>(
    a: impl IntoIterator<Item = (K, V)>,
    b: impl IntoIterator<Item = (K, V)>,
) -> impl Iterator<Item = (K, Option<V>, Option<V>)> {
    let mut both: BTreeMap<_, _> = a.into_iter().map(|(key, a)| (key, (Some(a), None))).collect();
    for (key, b) in b {
        both.entry(key).or_insert((None, None)).1 = Some(b);
    }
    both.into_iter().filter(|(_, (a, b))| a != b).map(|(key, (a, b))| (key, a, b))
}

fn change<T>(a: &Option<T>, b: &Option<T>, differs: &'static str) -> &'static str {
    match (a, b) {
        (None, _) => "added in pack B",
        (_, None) => "removed in pack B",
        _ => differs,
    }
}
