//! A tool's arguments, as its host is told of them.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

/// In the plainest terms, since some models' APIs refuse a union with null or a `format`.
pub fn of<T: JsonSchema>() -> JsonObject {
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

/// Adds the optional arguments of `T`.
pub fn extend<T: JsonSchema>(schema: &mut JsonObject) {
    if let (Value::Object(own), Value::Object(more)) =
        (&mut schema["properties"], of::<T>()["properties"].take())
    {
        own.extend(more);
    }
}
