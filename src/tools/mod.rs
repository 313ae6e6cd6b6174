//! The agent's tools, written once: their arguments, budgets, wording and rules for edits.

mod arguments;
pub mod blocks;
mod budget;
pub mod edits;
mod error;
mod history;
mod lineage;
mod pages;
mod runs;
mod sync;
mod tool;
mod workspace;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

pub use error::{Error, Result};
pub use workspace::{Push, Synced, Workspace};

use self::tool::{Effect, Tool};

pub struct Listed {
    pub description: rmcp::model::Tool,
    gives_hints: bool,
    pub call: fn(JsonObject, &dyn Workspace) -> Result<String>,
}

impl Listed {
    pub fn reply(&self, outcome: Result<String>) -> CallToolResult {
        match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(Error { message, hint }) => {
                let hint = hint.filter(|_| self.gives_hints).map(|hint| format!("\nhint: {hint}"));
                let text =
                    format!("{}: {message}{}", self.description.name, hint.unwrap_or_default());
                CallToolResult::error(vec![ContentBlock::text(blocks::inert(&text))])
            }
        }
    }
}

pub fn all() -> Vec<Listed> {
    vec![
        listed::<lineage::Search>(),
        listed::<pages::ReadPage>(),
        listed::<edits::Draft>(),
        listed::<pages::EditSection>(),
        listed::<pages::MovePage>(),
        listed::<pages::DeletePage>(),
        listed::<pages::Restore>(),
        listed::<sync::Status>(),
        listed::<sync::Pull>(),
        listed::<Push>(),
        listed::<sync::Resolve>(),
        listed::<history::History>(),
        listed::<history::Diff>(),
        listed::<history::Evolution>(),
        listed::<lineage::Sections>(),
        listed::<lineage::Changes>(),
        listed::<runs::Drift>(),
    ]
}

fn listed<T: Tool>() -> Listed {
    let annotations = ToolAnnotations::new()
        .read_only(T::EFFECT == Effect::Reads)
        .destructive(T::EFFECT == Effect::Replaces);
    Listed {
        description: rmcp::model::Tool::new(T::NAME, T::ABOUT, schema::<T>())
            .with_annotations(annotations.open_world(false)),
        gives_hints: T::GIVES_HINTS,
        call: call::<T>,
    }
}

fn call<T: Tool>(given: JsonObject, workspace: &dyn Workspace) -> Result<String> {
    let invalid = |cause: String| Error::new(format!("invalid arguments: {cause}"));
    let schema = schema::<T>();
    let meant = arguments::as_meant(given, &schema).map_err(invalid)?;
    let unknown = Vec::from_iter(
        meant.keys().filter(|name| schema["properties"].get(name).is_none()).cloned(),
    );
    if let Some(name) = unknown.first().filter(|_| T::IS_STRICT) {
        return Err(invalid(format!("there is no argument `{name}`")));
    }
    let tool: T =
        serde_json::from_value(meant.into()).map_err(|cause| invalid(cause.to_string()))?;
    let reply = tool.call(workspace)?;
    // The specification fixes the whole reply of some tools that only read.
    Ok(if T::EFFECT == Effect::Reads { reply } else { reply + &arguments::not_used(unknown) })
}

/// In the plainest terms, since some models' APIs refuse a union with null or a `format`.
fn schema<T: JsonSchema>() -> JsonObject {
    let generator = SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let full = generator.into_root_schema_for::<T>().to_value();
    let mut properties = full["properties"].as_object().cloned().unwrap_or_default();
    for property in properties.values_mut().filter_map(Value::as_object_mut) {
        let first = property.remove("anyOf").and_then(|choices| choices[0].as_object().cloned());
        for (key, value) in first.unwrap_or_default() {
            property.entry(key).or_insert(value);
        }
        if let Some(kind) = property.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            property.insert("type".into(), kind);
        }
        if let Some(Value::Array(values)) = property.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
        property.retain(|key, _| key != "format" && key != "default");
    }
    let required = full.get("required").map(|names| ("required".to_owned(), names.clone()));
    [("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())]
        .into_iter()
        .chain(required)
        .collect()
}
