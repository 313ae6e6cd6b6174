//! A tool is the type of its arguments, with an implementation of [`Tool`].

mod arguments;
mod history;
mod lineage;
mod pages;
mod runs;
mod sync;

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::Session;
use crate::client::{
    checkout::PageType,
    error::{Error, Result},
    ops::{history::Subject, lineage::Search, pages::Draft, read},
    runs::DriftArgs,
};

pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// Tells an agent when to use it.
    const ABOUT: &str;
    const EFFECT: Effect;
    /// Off where the specification fixes an error's whole text.
    const GIVES_HINTS: bool = true;
    /// On where a misspelt argument, if it were passed over, would make a section mean the page.
    const IS_STRICT: bool = false;

    /// Other people's text in the reply must have been through `blocks::inert`.
    fn call(self, session: &Session) -> Result<String>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Changes things, but replaces no text of anyone's.
    Adds,
    Replaces,
}

pub struct Listed {
    pub description: rmcp::model::Tool,
    pub gives_hints: bool,
    pub call: fn(JsonObject, &Session) -> Result<String>,
}

pub fn all() -> Vec<Listed> {
    vec![
        listed::<Search>(),
        listed::<pages::ReadPage>(),
        listed::<Draft>(),
        listed::<pages::EditSection>(),
        listed::<pages::MovePage>(),
        listed::<pages::DeletePage>(),
        listed::<pages::Restore>(),
        listed::<sync::Status>(),
        listed::<sync::Pull>(),
        listed::<sync::Push>(),
        listed::<sync::Resolve>(),
        listed::<history::History>(),
        listed::<history::Diff>(),
        listed::<history::Evolution>(),
        listed::<lineage::Sections>(),
        listed::<lineage::Changes>(),
        listed::<DriftArgs>(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct PageName {
    /// The page's slug, such as 'stripe-subscription'
    slug: String,
    /// Needed only if pages of several types share the slug
    #[serde(rename = "type")]
    kind: Option<PageType>,
}

impl PageName {
    fn subject(&self, session: &Session) -> Result<Subject> {
        Subject::of(&session.project, &self.slug, self.kind)
    }

    fn local_text(&self, session: &Session) -> Option<String> {
        let (_, bytes) = read::show(&session.project, &self.slug, self.kind, None).ok()?;
        String::from_utf8(bytes).ok()
    }

    /// Comes before any change to the page.
    fn check(&self, session: &Session) -> Result<()> {
        session.reads.check_name(&session.project, &session.project.state()?, &self.slug, self.kind)
    }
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

fn call<T: Tool>(given: JsonObject, session: &Session) -> Result<String> {
    let invalid = |cause: String| Error::usage(format!("invalid arguments: {cause}"));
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
    let reply = tool.call(session)?;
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

impl schemars::JsonSchema for PageType {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "PageType".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "enum": Self::ALL})
    }
}
