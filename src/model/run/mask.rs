//! Keeps secrets out of packs.

use super::json::Json;
use crate::model::secret::{MASK, is_secret_name, secrets};

/// Masks secrets, and counts them.
#[derive(Default)]
pub(super) struct Masker {
    pub count: usize,
}

impl Masker {
    pub fn text(&mut self, text: String) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for secret in secrets(&text) {
            masked.extend([&text[done..secret.start], MASK]);
            done = secret.end;
            self.count += 1;
        }
        if done == 0 { text } else { masked + &text[done..] }
    }

    pub fn json(&mut self, value: Json) -> Json {
        match value {
            Json::String(text) => Json::String(self.text(text)),
            Json::Array(items) => Json::Array(items.into_iter().map(|v| self.json(v)).collect()),
            Json::Object(fields) => {
                Json::Object(fields.into_iter().map(|field| self.field(field)).collect())
            }
            other => other,
        }
    }

    fn field(&mut self, (key, value): (String, Json)) -> (String, Json) {
        let is_set = value.as_str().is_some_and(|text| !text.is_empty() && text != MASK);
        if is_set && is_secret_name(&key) {
            self.count += 1;
            return (self.text(key), Json::String(MASK.into()));
        }
        (self.text(key), self.json(value))
    }
}
