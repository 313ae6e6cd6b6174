use schemars::JsonSchema;
use serde::Deserialize;

use super::blocks::{inert, reference};
use super::error::Result;
use super::tool::{Call, Effect, Tool};
use crate::model::api::{ChangesQuery, Scope, SearchQuery, SectionsQuery, Since, limit_of};
use crate::model::{PageName, PageType, render};

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Words or a question
    #[serde(alias = "q")]
    query: String,
    /// Only pages of this type
    #[serde(rename = "type")]
    kind: Option<PageType>,
    /// Only pages with this tag
    tag: Option<String>,
    /// current by default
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
    /// A commit, a date (UTC) or an RFC 3339 time; by default the last pull, if any
    since: Option<String>,
    /// How many pages at most; 200 by default
    limit: Option<i64>,
}

impl Tool for Search {
    const NAME: &str = "ctx_search";
    const ABOUT: &str = "Search the team's pages before you design or investigate anything. \
        scope=removed finds what was tried and who dropped it; scope=reasons, why.";
    const EFFECT: Effect = Effect::Reads;
    const IS_CORE: bool = true;
    const SELDOM: &[&str] = &["type"];

    fn call(self, Call { workspace, .. }: Call) -> Result<String> {
        let Self { query: q, kind, tag, scope, limit } = self;
        let kind = kind.map(|kind| kind.to_string());
        let query = SearchQuery { q, kind, tag, scope, limit, uncounted: false };
        Ok(reference("search results", &render::found(&workspace.search(&query)?)))
    }
}

impl Tool for Sections {
    const NAME: &str = "ctx_sections";
    const ABOUT: &str = "Who began and last changed each section of a page, which are \
        contested, and which were removed. Call it before you overturn or re-propose something.";
    const EFFECT: Effect = Effect::Reads;
    const IS_CORE: bool = true;
    const SELDOM: &[&str] = &["type", "max_tokens"];

    fn call(self, Call { workspace, .. }: Call) -> Result<String> {
        let query = SectionsQuery { text: self.removed_text };
        Ok(inert(&render::sections(&workspace.sections(&self.page, query)?)))
    }
}

impl Tool for Changes {
    const NAME: &str = "ctx_changes";
    const ABOUT: &str = "List what teammates changed, by page and section.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, Call { workspace, budget, .. }: Call) -> Result<String> {
        let query = ChangesQuery {
            skip: None,
            since: self.since.map(Since),
            detail: None,
            by_section: budget.is_limited(),
            limit: limit_of(self.limit),
        };
        Ok(inert(&render::changes(&workspace.changes(query)?, None)))
    }
}
