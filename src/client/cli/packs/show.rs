use std::fmt::Write;

use crate::client::cli::Ui;
use crate::client::error::Result;
use crate::client::runs::compare;
use crate::client::runs::store::Store;
use crate::model::api::PackDetail;
use crate::model::render::one_line;

/// A line shows no more of a text than this.
const EXCERPT_CHARS: usize = 100;

pub fn run(name: &str, ui: &Ui) -> Result<()> {
    let store = Store::near(&ui.start)?;
    let pack = compare::open(&store, name)?;
    store.verify(&[&pack])?;
    let created = store.summary(pack.hash)?.created;
    let detail = PackDetail { hash: pack.hash, created, manifest: &pack.manifest };
    if ui.json { ui.print_json(&detail) } else { ui.print(text(&store, &detail)?) }
}

fn text(store: &Store, PackDetail { hash, created, manifest: run }: &PackDetail) -> Result<String> {
    let content = |hash| store.text(hash).map(|text| excerpt(&text));
    let (model, environment) = (&run.model, &run.environment);
    let tools = environment.tool_versions.iter().map(|(tool, version)| format!("{tool} {version}"));
    let mut out = String::new();
    for (name, value) in [
        ("Pack:", format!("ctx://{}", hash.hex())),
        ("Created:", created.format("%Y-%m-%d %H:%M:%S UTC").to_string()),
        ("Model:", model.identifier.clone()),
        ("Settings:", Some(model.parameters.as_str()).filter(|&p| p != "{}").unwrap_or("").into()),
        ("OS:", environment.os.clone()),
        ("Runtime:", environment.runtime.clone()),
        ("Tools:", tools.collect::<Vec<_>>().join(", ")),
        ("System:", run.system_prompt.map(content).transpose()?.unwrap_or_default()),
    ] {
        if !value.is_empty() {
            let _ = writeln!(out, "{name:<10}{}", one_line(&value));
        }
    }
    let prompts = run.prompts.iter().enumerate().map(|(index, prompt)| {
        Ok(format!("{index}. {}: {}", prompt.role, content(prompt.content_ref)?))
    });
    let steps = run.steps.iter().enumerate().map(|(index, step)| {
        let result = step.output_ref.map_or("no result".into(), |hash| hash.short());
        format!("{index}. {} {} -> {result}", step.name(), excerpt(step.parameters.as_str()))
    });
    let [inputs, outputs] = [&run.inputs, &run.outputs].map(|files| {
        let lines =
            files.iter().map(|file| Ok(format!("{}: {}", file.name, content(file.content_ref)?)));
        lines.collect::<Result<Vec<_>>>()
    });
    for (title, lines) in [
        ("Prompts", prompts.collect::<Result<Vec<_>>>()?),
        ("Inputs", inputs?),
        ("Steps", steps.collect()),
        ("Outputs", outputs?),
    ] {
        if !lines.is_empty() {
            let _ = writeln!(out, "\n{title} ({}):", lines.len());
            out.extend(lines.iter().map(|line| format!("  {}\n", one_line(line))));
        }
    }
    Ok(out)
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}
