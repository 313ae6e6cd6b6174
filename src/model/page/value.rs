//! A frontmatter value: as written, and as it compares.

use std::fmt;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde_json::Value as Json;

use super::scalar;

/// A YAML value. Its parts are shared, so an alias copies nothing.
#[derive(Debug, Clone)]
pub enum Value {
    Scalar {
        /// The text, with quotes and escapes resolved.
        text: Arc<str>,
        /// Whether the text may stand for a null, boolean, number or instant.
        typed: bool,
    },
    List(Arc<[Value]>),
    /// Entries ordered by key. A key that is not a string is given as text.
    Map(Arc<[(String, Value)]>),
}

impl Value {
    /// The canonical form: two values are the same exactly when these are equal.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Scalar { text, typed: true } => scalar::resolve(text),
            Self::Scalar { text, typed: false } => Json::from(&**text),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(entries) => {
                entries.iter().map(|(key, value)| (key.as_str(), value.to_json())).collect()
            }
        }
    }

    /// A scalar other than null, as it was written.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Scalar { text, typed } if !(*typed && scalar::is_null(text)) => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    /// A time in any usual spelling, quoted or not.
    pub fn as_instant(&self) -> Option<DateTime<Utc>> {
        scalar::written_instant(self.as_text()?)
    }

    /// How many lists and mappings nest here.
    pub(super) fn depth(&self) -> usize {
        let deepest = match self {
            Self::Scalar { .. } => return 0,
            Self::List(items) => items.iter().map(Self::depth).max(),
            Self::Map(entries) => entries.iter().map(|(_, value)| value.depth()).max(),
        };
        1 + deepest.unwrap_or(0)
    }
}

/// Flow style without quoting. Escapes would double at each level of keys within keys.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Scalar { text, .. } => out.write_str(text),
            Self::List(items) => {
                out.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(out, "{}{item}", separator(index))?;
                }
                out.write_str("]")
            }
            Self::Map(entries) => {
                out.write_str("{")?;
                for (index, (key, value)) in entries.iter().enumerate() {
                    write!(out, "{}{key}: {value}", separator(index))?;
                }
                out.write_str("}")
            }
        }
    }
}
