//! The list of what needs work in a repo's pages.

use derive_more::Display;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::query::limit;
use super::{Finding, is_false};
use crate::model::PagePath;

pub const DEFAULT_REVIEW_ITEMS: usize = 20;
/// Of one report.
pub const MAX_STALE_SECTIONS: usize = 5000;
/// Of one section in a report.
pub const MAX_STALE_FINDINGS: usize = 10;

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct ReviewQuery {
    /// How many items at most; 20 by default.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Only the items of this kind.
    pub kind: Option<ReviewKind>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Review {
    /// How many items there are, which is more than `items` holds if `limit` cut it short.
    pub total: usize,
    /// Whether any project's code has been checked against the pages. Until then, none is stale.
    pub is_checked: bool,
    /// What is used most comes first.
    pub items: Vec<ReviewItem>,
}

/// Among items that are used alike, the kinds come in this order.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[display(rename_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum ReviewKind {
    Stale,
    Contested,
    Unanswered,
    Duplicate,
    Unused,
}

impl ReviewKind {
    pub const ALL: [Self; 5] =
        [Self::Stale, Self::Contested, Self::Unanswered, Self::Duplicate, Self::Unused];
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct ReviewItem {
    /// What dismisses it. It changes with the text that the item is about.
    pub id: String,
    pub kind: ReviewKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PagePath>,
    /// The `##` section, or `_preamble`. With none, the item is about the whole page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// The other sections of a `duplicate`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<SectionName>,
    /// The search that went `unanswered`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// What a `stale` section cites in vain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// How often its text was briefed, found or read in 90 days, or how often its search was made.
    pub uses: u32,
    /// What is wrong, in a line.
    pub why: String,
    /// What to do about it, in a line.
    pub action: String,
    /// It may well need no work, so it follows the other items that are used as much.
    #[serde(skip)]
    pub is_doubtful: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct SectionName {
    pub path: PagePath,
    pub heading: String,
}

/// All that a check of a project's main branch found gone. It replaces that project's last report.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct StaleReport {
    /// Tells the project from others that share the pages. `ctx` gives the id of its first commit.
    #[serde(default)]
    pub project: String,
    /// Of the newest commit that was checked, in Unix seconds. An older report is refused.
    pub time: i64,
    pub sections: Vec<StaleSection>,
    /// An agent sends it, so it cannot touch protected pages.
    #[serde(default, skip_serializing_if = "is_false")]
    pub by_agent: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct StaleSection {
    pub path: PagePath,
    pub heading: String,
    /// Of the section's text, as in a sighting.
    pub digest: String,
    pub findings: Vec<Finding>,
    /// Its wording suggests that it names what is gone on purpose, so it is listed late.
    #[serde(default, skip_serializing_if = "is_false")]
    pub tells_of_past: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Reported {
    /// How many of the report's sections were taken.
    pub sections: usize,
    /// The protected pages on which it was not heard.
    pub protected: Vec<PagePath>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Dismissal {
    /// Those of items on the list.
    pub ids: Vec<String>,
    /// An agent sends it, so it cannot touch protected pages.
    #[serde(default, skip_serializing_if = "is_false")]
    pub by_agent: bool,
}
