//! Adds and removes one member of a JSON file that belongs to someone else, by editing its text.

use std::{collections::BTreeMap, ops::Range};

use serde_json::{Value, json, value::RawValue};

/// An object's place in the text, and its members' values' in order.
struct Object {
    span: Range<usize>,
    members: Vec<(String, Range<usize>)>,
}

impl Object {
    fn at(text: &str, span: Range<usize>) -> serde_json::Result<Self> {
        let span_of = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            start..start + part.len()
        };
        let object = text[span].trim_start_matches('\u{feff}').trim();
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(object)?;
        let mut members: Vec<_> =
            members.into_iter().map(|(key, value)| (key, span_of(value.get()))).collect();
        members.sort_by_key(|(_, value)| value.start);
        Ok(Self { span: span_of(object), members })
    }

    fn get(&self, key: &str) -> Option<Range<usize>> {
        self.members.iter().find(|(name, _)| name == key).map(|(_, value)| value.clone())
    }

    fn with(&self, text: &str, depth: usize, key: &str, value: &Value) -> String {
        let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let indented = text.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
        let unit = indented.into_iter().find(|indent| !indent.is_empty()).unwrap_or("  ");
        let line = |line: &str| {
            let content = line.trim_start();
            format!("{end}{}{content}", unit.repeat(depth + (line.len() - content.len()) / 2))
        };
        let member: String = format!("{}: {value:#}", json!(key)).lines().map(line).collect();
        match self.members.last() {
            Some((_, last)) => format!("{},{member}{}", &text[..last.end], &text[last.end..]),
            None => {
                let (before, after) = (&text[..=self.span.start], &text[self.span.end - 1..]);
                format!("{before}{member}{end}{}{after}", unit.repeat(depth - 1))
            }
        }
    }

    fn without(&self, text: &str, key: &str) -> String {
        let Some(at) = self.members.iter().position(|(name, _)| name == key) else {
            return text.to_owned();
        };
        let end = self.members[at].1.end;
        let cut = match (at.checked_sub(1), text[end..].find(',')) {
            (Some(previous), _) => self.members[previous].1.end..end,
            (None, Some(comma)) if self.members.len() > 1 => self.span.start + 1..end + comma + 1,
            (None, _) => self.span.start + 1..self.span.end - 1,
        };
        [&text[..cut.start], &text[cut.end..]].concat()
    }
}

pub fn contains(text: &str, group: &str, key: &str) -> serde_json::Result<bool> {
    let Some(group) = Object::at(text, 0..text.len())?.get(group) else { return Ok(false) };
    Ok(Object::at(text, group)?.get(key).is_some())
}

/// Sets `group.key`, which must not be there yet.
pub fn insert(text: &str, group: &str, key: &str, value: &Value) -> serde_json::Result<String> {
    let root = Object::at(text, 0..text.len())?;
    Ok(match root.get(group) {
        Some(span) => Object::at(text, span)?.with(text, 2, key, value),
        None => root.with(text, 1, group, &json!({key: value})),
    })
}

/// Removes `group.key`, and the group with its last member.
pub fn remove(text: &str, group: &str, key: &str) -> serde_json::Result<String> {
    let root = Object::at(text, 0..text.len())?;
    let Some(span) = root.get(group) else { return Ok(text.to_owned()) };
    let inner = Object::at(text, span)?;
    let is_last = inner.members.iter().all(|(name, _)| name == key);
    Ok(if is_last { root.without(text, group) } else { inner.without(text, key) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_what_was_inserted_gives_back_the_same_bytes() {
        let texts = [
            "{}\n",
            "{\"big\": 123456789012345678901234567890, \"s\": \"\\u00e9\"}",
            "\u{feff}{\r\n\t\"g\": {\r\n\t\t\"z\": [1,  2],\r\n\t\t\"a\": {}\r\n\t}\r\n}\r\n",
        ];
        for text in texts {
            let inserted = insert(text, "g", "k", &json!({"a": [1]})).unwrap();
            assert!(contains(&inserted, "g", "k").unwrap(), "{inserted}");
            assert_eq!(remove(&inserted, "g", "k").unwrap(), text);
        }
        assert_eq!(remove(r#"{"g": {"k": 1, "b": 2}}"#, "g", "k").unwrap(), r#"{"g": { "b": 2}}"#);
    }
}
