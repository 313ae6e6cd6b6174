use schemars::JsonSchema;
use serde::Deserialize;

use super::{Effect, PageName, Session, Tool};
use crate::client::{
    error::Result,
    mcp::blocks::{inert, reference},
    ops::lineage::{self, Search},
    text,
};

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

    fn call(self, session: &Session) -> Result<String> {
        Ok(reference("search results", &text::found(&self.run(&session.project, false)?)))
    }
}

impl Tool for Sections {
    const NAME: &str = "ctx_sections";
    const ABOUT: &str = "For each section of a page: who began it, who last changed it, and whether it is \
        settled or contested (lately reverted, or rewritten again and again by several people). Also \
        lists the sections that were removed. Call it before you overturn or re-propose something.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, session: &Session) -> Result<String> {
        Ok(inert(&text::sections(&self.page.subject(session)?.sections(self.removed_text)?)))
    }
}

impl Tool for Changes {
    const NAME: &str = "ctx_changes";
    const ABOUT: &str = "List what teammates changed across all pages, by page and section, since the last \
        pull or a given point. Call it before ctx_pull to catch up.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, session: &Session) -> Result<String> {
        Ok(inert(&text::changes(
            &lineage::changes(&session.project, self.since.as_deref(), None, self.limit)?,
            None,
        )))
    }
}
