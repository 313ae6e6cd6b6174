//! A line in the report of an import or an export.

use serde::Serialize;

use crate::model::merge::{Clash, Part};

#[derive(Serialize)]
pub struct Entry {
    /// Empty for a page that has no original.
    pub file: String,
    /// Empty for a file that can be no page.
    pub path: String,
    pub fate: Fate,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// It is about a picture that a page shows. `file` is its URL if it has no file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_picture: bool,
}

/// In the order of a report: what needs attention comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Conflict,
    Refused,
    /// It would have been published, if the main branch had the project's commit.
    HeldBack,
    Retired,
    LeftOut,
    /// It lies in a folder that was imported, and stays.
    NoOriginal,
    /// The original of a retired page is back.
    Restored,
    Moved,
    Merged,
    Updated,
    New,
    Same,
}

pub const ON_ANOTHER_HOST: &str = "it is on another host";

/// It is the usual lot of a folder's other files, so it comes last.
pub const NOT_MARKDOWN: &str = "only files that end in .md, .mdx or .mdc are notes";
pub const NOT_SHOWN: &str = "no page that was imported shows it";

impl Entry {
    pub fn new(file: &str, path: &str, fate: Fate, reason: &str) -> Self {
        Self {
            file: file.into(),
            path: path.into(),
            fate,
            reason: reason.into(),
            is_picture: false,
        }
    }

    pub fn of_picture(file: &str, fate: Fate, reason: &str) -> Self {
        Self { is_picture: true, ..Self::new(file, "", fate, reason) }
    }

    /// Whether the server now has what the file says.
    pub fn came(&self) -> bool {
        use Fate::*;
        matches!(self.fate, Restored | Moved | Merged | Updated | New | Same)
    }

    /// A conflict or a refusal is held back too: it is no failure until the text is to be published.
    pub fn hold_back(&mut self, reason: &str) {
        if !matches!(self.fate, Fate::Same | Fate::LeftOut | Fate::NoOriginal) {
            (self.fate, self.reason) = (Fate::HeldBack, reason.into());
        }
    }

    pub fn sort(entries: &mut [Self]) {
        entries.sort_by_cached_key(|it| {
            let is_usual = [NOT_MARKDOWN, NOT_SHOWN].contains(&&*it.reason);
            (is_usual, it.is_picture, it.fate, it.file.clone(), it.path.clone())
        });
    }

    /// Why an original and its page cannot be merged.
    pub fn clash_reason(clashes: Vec<Clash>) -> String {
        let parts = clashes.into_iter().map(|clash| match clash.part {
            Part::Section(name) | Part::Field(name) => name,
        });
        format!("the original and the page have both changed {}", Vec::from_iter(parts).join(", "))
    }
}
