//! How much the pages are used.

use std::ops::Range;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Hit;
use crate::model::PagePath;
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::page::Page;

/// Hardly anyone looks further down a list of hits.
pub const FOUND_HITS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum UseKind {
    Briefed,
    Found,
    Read,
}

/// What one briefing, search or read gave to an agent or a person.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Use {
    pub kind: UseKind,
    pub places: Vec<UsedPlace>,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct UsedPlace {
    pub path: PagePath,
    /// A `##` heading, or `_preamble`. Without one, the whole page was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
}

impl UsedPlace {
    /// Removed text has no place any more.
    pub fn of(hit: &Hit) -> Option<Self> {
        let path = match &hit.repo {
            Some(_) => hit.path.split_once(':')?.1.parse().ok()?,
            None => hit.path.clone(),
        };
        hit.removed_by.is_none().then(|| Self { path, heading: Some(hit.heading.clone()) })
    }
}

impl Use {
    pub fn briefed(hits: &[Hit]) -> Self {
        Self { kind: UseKind::Briefed, places: hits.iter().filter_map(UsedPlace::of).collect() }
    }

    pub fn found(hits: &[Hit]) -> Self {
        let places = hits.iter().filter_map(UsedPlace::of).take(FOUND_HITS).collect();
        Self { kind: UseKind::Found, places }
    }

    pub fn read_whole(path: PagePath) -> Self {
        Self { kind: UseKind::Read, places: vec![UsedPlace { path, heading: None }] }
    }

    /// The sections that have any of these bytes of a page's text.
    pub fn read(path: PagePath, text: &str, sent: &Range<usize>) -> Self {
        if sent.len() == text.len() {
            return Self::read_whole(path);
        }
        let page = Page::parse(text);
        let sections =
            page.sections.iter().map(|it| (it.heading, it.heading_span.start..it.body.span.end));
        let places = [(PREAMBLE_HEADING, 0..page.preamble.span.end)]
            .into_iter()
            .chain(sections)
            .filter(|(_, span)| span.start.max(sent.start) < span.end.min(sent.end))
            .map(|(heading, _)| UsedPlace { path: path.clone(), heading: Some(heading.into()) });
        Self { kind: UseKind::Read, places: places.collect() }
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct UseQuery {
    /// Also give the `uses` of this page.
    pub path: Option<PagePath>,
    /// With `path`, those of this section alone: a `##` heading, or `_preamble`.
    pub heading: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct UseSummary {
    /// Whether all of the last 90 days were counted.
    pub covers_90_days: bool,
    /// The last twelve, oldest first.
    pub weeks: Vec<Week>,
    /// The searches that found nothing good at least three times, the most frequent first.
    pub unanswered: Vec<UnansweredSearch>,
    /// How often the page or the section was briefed, found and read in the last 90 days.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uses: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct UnansweredSearch {
    /// With any secret masked.
    pub query: String,
    pub times: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Week {
    /// Its Monday, in UTC.
    pub start: NaiveDate,
    pub briefings: u32,
    /// Of a page, or of a part of one.
    pub reads: u32,
    /// Commits.
    pub writes: u32,
}
