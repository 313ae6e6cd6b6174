//! Places in a step's parameters: those that differ, and those to ignore.

use std::str::FromStr;

use super::context::differing;
use crate::model::run::json::Json;

/// An entry lists no more paths than this.
const MAX_PATHS: usize = 100;

/// `$.a.b`, `a.b`, `items[0].id` or `$["odd key"]`; `*` stands for any one key or index.
#[derive(Clone, Debug)]
pub struct ParamPath(Vec<Segment>);

#[derive(Clone, Debug)]
enum Segment {
    Any,
    Named(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no parameter path; write it like request_id, $.options.seed or items[*].id")]
pub struct InvalidParamPath(String);

impl FromStr for ParamPath {
    type Err = InvalidParamPath;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        segments(text).map(Self).ok_or_else(|| InvalidParamPath(text.into()))
    }
}

fn segments(text: &str) -> Option<Vec<Segment>> {
    let bare = |name: &str| match name {
        "" => None,
        "*" => Some(Segment::Any),
        name => Some(Segment::Named(name.into())),
    };
    let rooted =
        text.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
    let (mut rest, mut segments) = (rooted.unwrap_or(text), Vec::new());
    while !rest.is_empty() {
        let (segment, after) = if rest.starts_with("[\"") {
            let mut quoted = serde_json::Deserializer::from_str(&rest[1..]).into_iter();
            let key = quoted.next()?.ok()?;
            (Segment::Named(key), rest[1 + quoted.byte_offset()..].strip_prefix(']')?)
        } else if let Some(inside) = rest.strip_prefix('[') {
            let (name, after) = inside.split_once(']')?;
            (bare(name.trim_matches('\''))?, after)
        } else {
            let name = rest.strip_prefix('.').unwrap_or(rest);
            let (name, after) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
            (bare(name)?, after)
        };
        segments.push(segment);
        rest = after;
    }
    (!text.is_empty()).then_some(segments)
}

impl ParamPath {
    pub(super) fn erase(&self, value: &mut Json) {
        erase(&self.0, value);
    }
}

fn erase(path: &[Segment], value: &mut Json) {
    let Some((first, below)) = path.split_first() else { return *value = Json::Null };
    let matches = |key: &str| !matches!(first, Segment::Named(name) if name != key);
    match value {
        Json::Object(fields) if below.is_empty() => fields.retain(|(key, _)| !matches(key)),
        Json::Object(fields) => {
            let chosen = fields.iter_mut().filter(|(key, _)| matches(key));
            chosen.for_each(|(_, value)| erase(below, value));
        }
        Json::Array(items) => {
            let chosen = items.iter_mut().enumerate().filter(|(at, _)| matches(&at.to_string()));
            chosen.for_each(|(_, item)| erase(below, item));
        }
        _ => {}
    }
}

/// The deepest places where two values differ.
pub(super) fn between(a: Json, b: Json) -> Vec<String> {
    let mut found = Vec::new();
    walk("$".into(), Some(a), Some(b), &mut found);
    found
}

fn walk(path: String, a: Option<Json>, b: Option<Json>, found: &mut Vec<String>) {
    match (a, b) {
        _ if found.len() == MAX_PATHS => {}
        (Some(Json::Object(a)), Some(Json::Object(b))) => {
            for (key, a, b) in differing(a, b) {
                let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
                let below = if !key.is_empty() && key.chars().all(is_plain) {
                    format!("{path}.{key}")
                } else {
                    format!("{path}[{}]", serde_json::Value::String(key))
                };
                walk(below, a, b, found);
            }
        }
        (Some(Json::Array(a)), Some(Json::Array(b))) => {
            for (index, a, b) in differing(a.into_iter().enumerate(), b.into_iter().enumerate()) {
                walk(format!("{path}[{index}]"), a, b, found);
            }
        }
        _ => found.push(path),
    }
}
