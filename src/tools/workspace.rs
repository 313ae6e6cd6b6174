//! All that the tools ask of the place where they work.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::error::{Error, Result};
use super::store::PageStore;
use crate::model::api::{
    Changes, ChangesQuery, Commit, DiffQuery, Echo, EchoRequest, Evolution, EvolutionQuery,
    HistoryQuery, PackSummary, PageLineage, SearchQuery, SectionsQuery,
};
use crate::model::diff::SectionDiff;
use crate::model::outcome::{Conflict, Found, Reading, Take, UnknownFile};
use crate::model::run::drift::{Options, Report};
use crate::model::{PageName, PageType};

/// A team's pages, as one agent's session sees them. Its calls may block.
pub trait Workspace {
    /// Every page, in a line each.
    fn index(&self) -> Result<String>;
    fn search(&self, query: &SearchQuery) -> Result<Found>;
    /// The page as it is, or as of a commit.
    fn open(&self, page: &PageName, at: Option<&str>) -> Result<Opened<'_>>;

    /// The page's path and its commits.
    fn history(&self, page: &PageName, query: HistoryQuery) -> Result<(String, Vec<Commit>)>;
    /// The page's path and its diff.
    fn diff(&self, page: &PageName, query: DiffQuery) -> Result<(String, SectionDiff)>;
    fn evolution(&self, page: &PageName, query: EvolutionQuery) -> Result<Evolution>;
    fn sections(&self, page: &PageName, query: SectionsQuery) -> Result<PageLineage>;
    fn changes(&self, query: ChangesQuery) -> Result<Changes>;

    /// Removed text that a write brings back, and the sections that are close to it.
    fn echoes(&self, request: &EchoRequest) -> Result<Vec<Echo>>;
    /// The files that a page's new text cites, and that the project has never had. Only a checkout
    /// has a project.
    fn unknown_files(&self, _page: &str, _old: &str, _new: &str) -> Vec<UnknownFile> {
        Vec::new()
    }

    /// Begins a write to `page`.
    fn page_store<'w>(
        &'w self,
        page: &PageName,
        options: &'w CommitOptions,
    ) -> Result<Box<dyn PageStore + 'w>>;
    /// Brings a page into a checkout that lacks it.
    fn pull_if_absent(&self, _page: &PageName) -> Result<()> {
        Ok(())
    }

    /// The newest packs that are kept here, and the newest that the team shares.
    fn packs(&self, limit: usize) -> Result<(Vec<PackSummary>, Result<Vec<PackSummary>>)>;
    /// A pack in outline, or one of its steps in full.
    fn run(&self, name: &str, step: Option<usize>) -> Result<String>;
    fn drift(&self, packs: [&str; 2], options: &Options, verbose: bool) -> Result<Report>;

    fn checkout(&self) -> Result<&dyn Syncing> {
        Err(Error::refused("this needs a checkout"))
    }
}

/// The tools that only a checkout has. Each returns its reply as text.
pub trait Syncing {
    fn status(&self) -> Result<String>;
    fn pull(&self, full: bool) -> Result<Synced>;
    fn push(&self, push: Push) -> Result<Synced>;
    fn resolve(&self, page: &PageName, take: Take, parts: &[String]) -> Result<String>;
    fn confirm(&self, page: &PageName, section: Option<&str>, gone: bool) -> Result<String>;
}

/// A page that is about to be sent to the agent.
pub struct Opened<'w> {
    pub reading: Reading,
    /// To be called with the bytes of the text that the agent gets. A checkout remembers them, and
    /// the server returns a `base` for the agent to bring back.
    pub note_sent: Box<dyn FnOnce(Range<usize>) -> Option<String> + 'w>,
}

/// The arguments that every writing tool gains where there is no checkout, and a write is a commit.
#[derive(Default, Deserialize, JsonSchema)]
pub struct CommitOptions {
    /// From ctx_read_page; needed to replace or remove text. Join several with commas
    pub base: Option<String>,
    /// What changed and why, in a line
    pub message: Option<String>,
}

/// The arguments that the tools which change a page gain in a checkout.
#[derive(Deserialize, JsonSchema)]
pub struct PushOptions {
    /// Share it now
    pub push: Option<bool>,
    /// With push: why
    #[serde(rename = "message")]
    _message: Option<String>,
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
    pub(super) _no_distill: bool,
    /// The one page to push, for a write that shares itself.
    #[serde(skip)]
    pub page: Option<String>,
}

pub struct Synced {
    pub report: String,
    pub conflicts: Vec<Conflict>,
}
