use schemars::JsonSchema;
use serde::Deserialize;

use super::blocks::{inert, reference};
use super::error::Result;
use super::tool::{Effect, Tool};
use super::workspace::Workspace;
use crate::model::api::{ChangesQuery, Scope, SearchQuery, SectionsQuery, Since, limit_of};
use crate::model::{PageName, PageType, render};

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Plain words or a question, in any order
    #[serde(alias = "q")]
    query: String,
    /// Only pages of this type
    #[serde(rename = "type")]
    kind: Option<PageType>,
    /// Only pages with this tag
    tag: Option<String>,
    /// current (default): what pages say now; removed: text that was deleted; all: both
    scope: Option<Scope>,
    /// Max hits (default 10)
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Sections {
    #[serde(flatten)]
    page: PageName,
    /// Also give the last text of each removed section
    #[serde(default)]
    removed_text: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Changes {
    /// A commit, a date (UTC) or an RFC 3339 time; by default the last pull
    since: Option<String>,
    /// How many pages at most; 200 by default
    limit: Option<i64>,
}

impl Tool for Search {
    const NAME: &str = "ctx_search";
    const ABOUT: &str = "Find the sections of the team's pushed pages that best match some words. Call it \
        before you design or investigate anything. With scope=removed it searches deleted text, which \
        answers \"did we already try this?\" with who dropped it and in which commit.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        let Self { query: q, kind, tag, scope, limit } = self;
        let query = SearchQuery { q, kind: kind.map(|kind| kind.to_string()), tag, scope, limit };
        Ok(reference("search results", &render::found(&workspace.search(&query)?)))
    }
}

impl Tool for Sections {
    const NAME: &str = "ctx_sections";
    const ABOUT: &str = "For each section of a page: who began it, who last changed it, and whether it is \
        settled or contested (lately reverted, or rewritten again and again by several people). Also \
        lists the sections that were removed. Call it before you overturn or re-propose something.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        let query = SectionsQuery { text: self.removed_text };
        Ok(inert(&render::sections(&workspace.sections(&self.page, query)?)))
    }
}

impl Tool for Changes {
    const NAME: &str = "ctx_changes";
    const ABOUT: &str = "List what teammates changed across all pages, by page and section, since the last \
        pull or a given point. Call it before ctx_pull to catch up.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        let query = ChangesQuery {
            since: self.since.map(Since),
            detail: None,
            limit: limit_of(self.limit),
        };
        Ok(inert(&render::changes(&workspace.changes(query)?, None)))
    }
}
