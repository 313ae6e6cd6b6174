//! JSON as logs hold it. serde_json rounds large numbers, and refuses the halved surrogate pairs
//! and the `NaN` that JavaScript and Python write.

mod number;
mod parser;

use std::io::{BufRead, BufReader, Read};
use std::mem;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;

pub use parser::{ParseError, Parser, Usage};

const BUFFER_BYTES: usize = 256 << 10;

/// A log's text in UTF-8. A byte order mark may announce UTF-16, and is left out.
pub fn decoded(log: impl Read) -> impl BufRead {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(log);
    BufReader::with_capacity(BUFFER_BYTES, text)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    /// Exact, and in the one spelling that its value has.
    Number(String),
    String(String),
    Array(Vec<Json>),
    /// Of two fields with one key, the later counts.
    Object(Vec<(String, Json)>),
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let mut parser = Parser::new(text.as_bytes());
        let value = parser.value()?;
        parser.end()?;
        Ok(value)
    }

    /// The value that an input starts with. Its end is not waited for.
    pub fn first_in(input: impl Read) -> Option<Self> {
        Parser::new(decoded(input)).value().ok()
    }

    /// A field; `Null` if it is missing or this is no object.
    pub fn get(&self, key: &str) -> &Json {
        let Self::Object(fields) = self else { return &Self::Null };
        fields.iter().rfind(|(name, _)| name == key).map_or(&Self::Null, |(_, value)| value)
    }

    /// Like [`Self::get`], leaving `Null` in its place.
    pub fn take(&mut self, key: &str) -> Json {
        let Self::Object(fields) = self else { return Self::Null };
        let field = fields.iter_mut().rfind(|(name, _)| name == key);
        field.map(|(_, value)| mem::take(value)).unwrap_or_default()
    }

    /// The first of these fields that has a value.
    pub fn take_any(&mut self, keys: &[&str]) -> Json {
        keys.iter().map(|key| self.take(key)).find(|value| !value.is_null()).unwrap_or_default()
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    /// A string as it is, nothing for `Null`, and anything else as canonical JSON.
    pub fn into_text(self) -> String {
        match self {
            Self::Null => String::new(),
            Self::String(text) => text,
            other => other.canonical_text(),
        }
    }

    fn canonical_text(self) -> String {
        let mut out = Vec::new();
        self.write(&mut out);
        String::from_utf8(out).expect("only strings and ASCII were written")
    }

    fn write(self, out: &mut Vec<u8>) {
        let quote = |text: &str, out: &mut Vec<u8>| {
            serde_json::to_writer(out, text).expect("writing to memory cannot fail");
        };
        match self {
            Self::Null => out.extend(b"null"),
            Self::Bool(true) => out.extend(b"true"),
            Self::Bool(false) => out.extend(b"false"),
            Self::Number(digits) => out.extend(digits.as_bytes()),
            Self::String(text) => quote(&text, out),
            Self::Array(items) => {
                out.push(b'[');
                for (index, item) in items.into_iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    item.write(out);
                }
                out.push(b']');
            }
            Self::Object(mut fields) => {
                fields.reverse();
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                fields.dedup_by(|a, b| a.0 == b.0);
                out.push(b'{');
                for (index, (key, value)) in fields.into_iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    quote(&key, out);
                    out.push(b':');
                    value.write(out);
                }
                out.push(b'}');
            }
        }
    }
}

/// A JSON value with sorted keys and no spaces, so that equal values are equal texts.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Canonical(Box<RawValue>);

impl Canonical {
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub fn to_json(&self) -> Json {
        Json::parse(self.as_str()).unwrap_or_else(|_| Json::String(self.as_str().into()))
    }

    /// For parameters, of which none and `{}` are the same.
    pub(super) fn parameters(value: Json) -> Self {
        if value.is_null() { Self::default() } else { value.into() }
    }
}

impl Default for Canonical {
    fn default() -> Self {
        Json::Object(Vec::new()).into()
    }
}

impl PartialEq for Canonical {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl From<Json> for Canonical {
    fn from(value: Json) -> Self {
        Self(RawValue::from_string(value.canonical_text()).expect("we write valid JSON"))
    }
}

impl From<&str> for Canonical {
    fn from(text: &str) -> Self {
        Json::String(text.into()).into()
    }
}

/// Another program's manifest may order and escape in its own way.
impl<'de> Deserialize<'de> for Canonical {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        Json::parse(raw.get()).map(Self::parameters).map_err(de::Error::custom)
    }
}
