//! Whether a page says that it no longer holds, and what it says has taken its place.

mod entry;
mod places;
#[cfg(test)]
mod tests;

use std::fmt;

use derive_more::Display;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Page;
use crate::model::PagePath;

/// How many of the names that a page gives for its successor are kept, and how much of each.
const MAX_NAMES: usize = 4;
const MAX_NAME_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[display(rename_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum RetiredAs {
    Superseded,
    Deprecated,
    Rejected,
    Archived,
}

/// A page no longer holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Retirement {
    pub status: RetiredAs,
    /// What the page calls its successor: links, slugs, paths or numbers such as `ADR-0012`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub named: Vec<String>,
    /// The pages that came after it and are retired too, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<PagePath>,
    /// The page that holds in its place today.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<PagePath>,
}

impl Page<'_> {
    /// As far as the page itself tells, so with no `successor` yet.
    pub fn retirement(&self) -> Option<Retirement> {
        if !entry::has_retiring_word(self.text) {
            return None;
        }
        let stated = places::retirements(self);
        let names = stated.iter().flat_map(|(_, names)| names);
        let short = |name: &String| name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
        let mut named = Vec::new();
        for name in names.map(short) {
            if named.len() < MAX_NAMES && !named.contains(&name) {
                named.push(name);
            }
        }
        Some(Retirement { status: stated.first()?.0, named, through: Vec::new(), successor: None })
    }
}

impl Retirement {
    /// The pages that came after it, oldest first.
    pub fn later_pages(&self) -> impl DoubleEndedIterator<Item = &PagePath> {
        self.through.iter().chain(&self.successor)
    }

    /// What is known of its successor, as a sentence to which the status can be put in front.
    pub fn outlook(&self) -> String {
        match (&self.successor, self.through.first(), self.named.first()) {
            (Some(successor), ..) => format!("{successor} replaces this page."),
            (_, Some(next), _) => format!("{next} replaced this page, and is retired too."),
            (.., Some(name)) => {
                format!("This page gives way to \"{name:.100}\", but no such page was found.")
            }
            _ => "This page no longer holds.".to_owned(),
        }
    }
}

/// The mark that goes with its text.
impl fmt::Display for Retirement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{}] {}", self.status, self.outlook())
    }
}
