//! All that the tools ask of the place where they work.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::edits::Draft;
use super::error::{Error, Result};
use crate::model::api::{
    Changes, ChangesQuery, Commit, DiffQuery, Echo, EchoRequest, Evolution, EvolutionQuery,
    HistoryQuery, PackSummary, PageLineage, SearchQuery, SectionsQuery,
};
use crate::model::diff::SectionDiff;
use crate::model::edit::SectionEdit;
use crate::model::outcome::{Arranged, Conflict, Found, Reading, Take, Written};
use crate::model::run::drift::{Options, Report};
use crate::model::{PageName, PageType};

/// A team's pages, as one agent's session sees them. Its calls may block.
pub trait Workspace {
    /// Every page, in a line each.
    fn index(&self) -> Result<String>;
    fn search(&self, query: &SearchQuery) -> Result<Found>;
    /// The page as it is, or as of a commit.
    fn open(&self, page: &PageName, at: Option<&str>) -> Result<Opened<'_>>;

    /// This and the diff also give the page's path.
    fn history(&self, page: &PageName, query: HistoryQuery) -> Result<(String, Vec<Commit>)>;
    fn diff(&self, page: &PageName, query: DiffQuery) -> Result<(String, SectionDiff)>;
    fn evolution(&self, page: &PageName, query: EvolutionQuery) -> Result<Evolution>;
    fn sections(&self, page: &PageName, query: SectionsQuery) -> Result<PageLineage>;
    fn changes(&self, query: ChangesQuery) -> Result<Changes>;

    fn echoes(&self, request: &EchoRequest) -> Result<Vec<Echo>>;

    /// These two keep to the rules in `edits`, against the text that the agent last read.
    fn write(&self, draft: Draft, terms: &Terms) -> Result<Written>;
    fn edit_section(
        &self,
        page: &PageName,
        heading: &str,
        change: SectionEdit,
        terms: &Terms,
    ) -> Result<Written>;
    fn rename(&self, page: &PageName, to: &PageName, terms: &Terms) -> Result<Arranged>;
    fn remove(&self, page: &PageName, terms: &Terms) -> Result<Arranged>;
    fn restore(
        &self,
        page: &PageName,
        at: Option<&str>,
        section: Option<&str>,
        terms: &Terms,
    ) -> Result<Arranged>;

    /// The newest of those kept here, and of those that the team shares.
    fn packs(&self, limit: usize) -> Result<(Vec<PackSummary>, Result<Vec<PackSummary>>)>;
    /// A pack in outline, or one of its steps in full.
    fn run(&self, name: &str, step: Option<usize>) -> Result<String>;
    fn drift(&self, packs: [&str; 2], options: &Options, verbose: bool) -> Result<Report>;

    fn checkout(&self) -> Result<&dyn Syncing> {
        Err(Error::new("this needs a checkout"))
    }
}

/// What only a checkout does, and words itself.
pub trait Syncing {
    fn status(&self) -> Result<String>;
    fn pull(&self, full: bool) -> Result<Synced>;
    fn push(&self, push: Push) -> Result<Synced>;
    fn resolve(&self, page: &PageName, take: Take, parts: &[String]) -> Result<String>;
    fn confirm(&self, page: &PageName, section: Option<&str>, gone: bool) -> Result<String>;
}

pub struct Opened<'w> {
    pub reading: Reading,
    /// Is told which of the text's bytes the agent gets. A workspace either remembers that, or
    /// gives the agent a `base` to bring back.
    pub note_sent: Box<dyn FnOnce(Range<usize>) -> Option<String> + 'w>,
}

/// What a write says for itself where it is a commit at once.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Terms {
    /// From ctx_read_page; needed to replace or remove text. Join several with commas
    pub base: Option<String>,
    /// What changed and why, in a line
    pub message: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Push {
    /// Only pages with this slug, tag or related page
    pub feature: Option<String>,
    /// Only pages with this tag
    pub tag: Option<String>,
    /// Only pages of this type
    #[serde(rename = "type")]
    pub kind: Option<PageType>,
    /// What changed and why, in a line
    pub message: Option<String>,
    /// The paths from a MERGE_REQUIRED whose parts you have now merged
    pub resolved: Vec<String>,
    /// Has no effect
    #[serde(rename = "no_distill")]
    _no_distill: bool,
}

pub struct Synced {
    pub report: String,
    pub conflicts: Vec<Conflict>,
}
