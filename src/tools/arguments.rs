//! Arguments as agents send them: filled in where they should be left out, and all as text.

use std::fmt::Display;

use rmcp::model::JsonObject;
use serde_json::Value;

use super::blocks::inert;

/// Gives each argument the type that the tool's schema has for it, or says which one is wrong.
pub fn as_meant(given: JsonObject, schema: &JsonObject) -> Result<JsonObject, String> {
    let required = schema.get("required").and_then(Value::as_array);
    let mut meant = JsonObject::new();
    for (name, value) in given {
        // An empty body is how a section is emptied.
        let may_be_empty =
            name == "body" || required.is_some_and(|names| names.contains(&name.as_str().into()));
        if value.is_null()
            || !may_be_empty && value.as_str().is_some_and(|text| text.trim().is_empty())
        {
            continue;
        }
        // A heading's commas are its own.
        let is_heading =
            name == "sections" && value.as_str().is_some_and(|text| !text.starts_with('['));
        let value = if is_heading { Value::from([value]) } else { value };
        let value = match schema["properties"].get(&name) {
            Some(property) => convert(&value, property).ok_or_else(|| {
                format!("`{name}` must be {}, not {:.80}", expected(property), value.to_string())
            })?,
            None => value,
        };
        meant.insert(name, value);
    }
    Ok(meant)
}

/// A line for each argument that had no effect.
pub fn not_used(names: impl IntoIterator<Item = impl Display>) -> String {
    inert(&names.into_iter().map(|name| format!("\n`{name}` was not used.")).collect::<String>())
}

fn convert(value: &Value, property: &Value) -> Option<Value> {
    if let Some(choices) = property["enum"].as_array() {
        let choice = Value::from(value.as_str()?.trim().to_lowercase());
        return choices.contains(&choice).then_some(choice);
    }
    match (property["type"].as_str()?, value) {
        ("array", Value::Array(items)) => {
            items.iter().map(|item| text(item).map(Value::from)).collect()
        }
        ("array", _) => convert(&list(&text(value)?), property),
        ("integer", _) => {
            let number: f64 = text(value)?.trim().parse().ok()?;
            let is_in_range = property["minimum"].as_f64().is_none_or(|least| number >= least);
            (is_in_range && number.fract() == 0.0).then(|| (number as i64).into())
        }
        ("boolean", _) => text(value)?.trim().to_lowercase().parse::<bool>().ok().map(Value::from),
        _ => text(value).map(Value::from),
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// JSON, or items between commas.
fn list(text: &str) -> Value {
    let text = text.trim();
    if let Ok(items) = serde_json::from_str::<Vec<Value>>(text) {
        return items.into();
    }
    let inside = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let items = inside.split(',').map(|item| item.trim().trim_matches(['\'', '"']));
    items.filter(|item| !item.is_empty()).collect()
}

fn expected(property: &Value) -> String {
    match (property["enum"].as_array(), property["type"].as_str()) {
        (Some(choices), _) => {
            format!(
                "one of {}",
                Vec::from_iter(choices.iter().filter_map(Value::as_str)).join(", ")
            )
        }
        (_, Some("array")) => "a list of texts".into(),
        (_, Some("integer")) if property["minimum"].is_number() => {
            format!("a whole number from {}", property["minimum"])
        }
        (_, Some("integer")) => "a whole number".into(),
        (_, Some("boolean")) => "true or false".into(),
        _ => "text".into(),
    }
}
