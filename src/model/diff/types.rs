//! The SectionDiff, as it travels in JSON.

use std::borrow::Cow;
use std::sync::Arc;

use derive_more::Display;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value as Json;
use utoipa::ToSchema;

use super::lines::line_diff;
use crate::model::commit::Commit;
use crate::model::secret::mask_removed;
use crate::model::{Sha, blank};

const LOCAL: &str = "local";

/// What changed between two versions of a page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SectionDiff {
    /// Empty if there was no page.
    #[serde(with = "blank")]
    #[schema(value_type = String)]
    pub from_sha: Option<Sha>,
    /// `local` for a file in a checkout.
    #[serde(serialize_with = "or_local", deserialize_with = "blank::deserialize")]
    #[schema(value_type = String)]
    pub to_sha: Option<Sha>,
    pub frontmatter: FrontmatterDiff,
    /// The text before the first section, or the whole files in a fallback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preamble: Option<SectionChange>,
    /// The newer version's sections in order, then the removed ones.
    pub sections: Vec<SectionChange>,
    /// Whether missing or malformed frontmatter made this a diff of whole files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub parse_fallback: bool,
    /// What changed that no field or section shows. Only a diff that is asked for by section has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub form: Vec<FormChange>,
}

/// A change to how a page is written, and not to what it says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FormChange {
    pub kind: Form,
    /// The changed lines, with one line of context.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub line_diff: Arc<str>,
}

#[derive(Debug, Clone, Copy, Display, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[display("the frontmatter's order, quoting or comments")]
    Frontmatter,
    #[display("white space around the sections")]
    WhiteSpace,
    #[display("line ends or the byte order mark")]
    LineEnds,
}

/// How a section changed places, with the start of the heading of one that it passed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Moved {
    Above(String),
    Below(String),
}

impl Moved {
    /// "above" or "below", and the other section's heading.
    pub fn words(&self) -> (&'static str, &str) {
        match self {
            Self::Above(heading) => ("above", heading),
            Self::Below(heading) => ("below", heading),
        }
    }
}

fn or_local<S: Serializer>(sha: &Option<Sha>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&sha.map_or(LOCAL.into(), |sha| sha.to_string()))
}

/// Changes to frontmatter, each list ordered by field and then by value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FrontmatterDiff {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<ChangedField>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<AddedField>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<RemovedField>,
}

/// A field with different values on the two sides, not both lists.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedField {
    pub field: String,
    pub from: Json,
    pub to: Json,
}

/// A new field, or a new element of a list field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AddedField {
    pub field: String,
    pub to: Json,
}

/// A field that is gone, or an element gone from a list field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RemovedField {
    pub field: String,
    pub from: Json,
}

/// What became of one section.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SectionChange {
    pub heading: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_heading: Option<String>,
    /// Set whatever the status, which is about the section's heading and text alone. Only a diff that is
    /// asked for by section has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<Moved>,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub from: Arc<str>,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub to: Arc<str>,
    /// Every line of both bodies, marked `- `, `+ ` or with two spaces.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub line_diff: Arc<str>,
    /// Given in the shorter forms of a diff only, as is `lines_removed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines_added: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines_removed: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub introduced_by: Option<Commit>,
}

impl SectionChange {
    pub fn is_changed(&self) -> bool {
        self.status != Status::Unchanged || self.moved.is_some()
    }

    /// The change as marked lines, for an added or a removed section too.
    pub fn marked_lines(&self) -> Arc<str> {
        match self.status {
            Status::Added | Status::Removed if self.line_diff.is_empty() => {
                line_diff(&self.from, &self.to).into()
            }
            _ => self.line_diff.clone(),
        }
    }

    /// For a list of changes, which must not show a secret that went with a section.
    pub fn listed_heading(&self) -> Cow<'_, str> {
        match self.status {
            Status::Removed => mask_removed(&self.heading, None),
            _ => self.heading.as_str().into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Unchanged,
    Added,
    Removed,
    Modified,
    Renamed,
}

impl SectionDiff {
    /// The two sides, as in `1a2b3c4..local`.
    pub fn span(&self) -> String {
        let [from, to] = [self.from_sha, self.to_sha].map(|sha| sha.map(|sha| sha.short(7)));
        format!("{}..{}", from.unwrap_or_default(), to.unwrap_or(LOCAL.into()))
    }

    /// Roughly the bytes of memory that the diff holds, blame aside.
    pub fn weight(&self) -> usize {
        let sections = self.preamble.iter().chain(&self.sections);
        size_of::<Self>()
            + self.frontmatter.weight()
            + self.form.iter().map(|change| change.line_diff.len()).sum::<usize>()
            + sections.map(SectionChange::weight).sum::<usize>()
    }
}

impl SectionChange {
    fn weight(&self) -> usize {
        size_of::<Self>()
            + self.heading.len()
            + self.old_heading.as_ref().map_or(0, String::len)
            + self.moved.as_ref().map_or(0, |moved| moved.words().1.len())
            + self.from.len()
            + self.to.len()
            + self.line_diff.len()
    }
}

impl FrontmatterDiff {
    fn weight(&self) -> usize {
        let changed = self.changed.iter();
        let changed = changed.map(|c| entry_weight(&c.field, &c.from) + json_weight(&c.to));
        let added = self.added.iter().map(|a| entry_weight(&a.field, &a.to));
        let removed = self.removed.iter().map(|r| entry_weight(&r.field, &r.from));
        changed.chain(added).chain(removed).sum()
    }
}

fn entry_weight(name: &str, value: &Json) -> usize {
    size_of::<String>() + name.len() + json_weight(value)
}

fn json_weight(value: &Json) -> usize {
    let held = match value {
        Json::String(text) => text.len(),
        Json::Array(items) => items.iter().map(json_weight).sum(),
        Json::Object(entries) => entries.iter().map(|(k, v)| entry_weight(k, v)).sum(),
        Json::Null | Json::Bool(_) | Json::Number(_) => 0,
    };
    size_of::<Json>() + held
}
