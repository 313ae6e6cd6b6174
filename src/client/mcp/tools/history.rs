use schemars::JsonSchema;
use serde::Deserialize;

use super::{Effect, PageName, Session, Tool};
use crate::{
    client::{
        error::Result,
        mcp::{blocks::inert, budget::Budget},
        ops::history::{Level, View},
    },
    model::render,
};

#[derive(Deserialize, JsonSchema)]
pub struct History {
    #[serde(flatten)]
    page: PageName,
    /// How many commits at most; 50 by default
    limit: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Diff {
    #[serde(flatten)]
    page: PageName,
    /// The old commit; by default the page's one before `to`
    from: Option<String>,
    /// The new commit; by default the page's last
    to: Option<String>,
    #[serde(flatten)]
    amount: Amount,
}

#[derive(Deserialize, JsonSchema)]
pub struct Evolution {
    #[serde(flatten)]
    page: PageName,
    /// How many commits at most; 20 by default
    limit: Option<i64>,
    /// Only commits older than this one
    before: Option<String>,
    #[serde(flatten)]
    amount: Amount,
}

#[derive(Deserialize, JsonSchema)]
struct Amount {
    /// Name the commit that introduced each section
    #[serde(default)]
    blame: bool,
    /// full (default): whole sections; changes: the changed lines; summary: line counts
    detail: Option<Level>,
    /// Only the section with this heading
    section: Option<String>,
    /// Give less detail, and say so, rather than a longer reply than this
    max_tokens: Option<usize>,
}

impl Amount {
    fn split(self) -> (View, Budget) {
        let Self { blame, detail, section, max_tokens } = self;
        (View { blame, detail, section }, Budget { max_tokens, detail })
    }
}

impl Tool for History {
    const NAME: &str = "ctx_history";
    const ABOUT: &str = "List who changed a page and when, newest first. Call it before editing a page \
        that exists, to learn how old and how widely worked on it is. Its shas go into ctx_diff.";
    const EFFECT: Effect = Effect::Reads;
    const GIVES_HINTS: bool = false;

    fn call(self, session: &Session) -> Result<String> {
        let subject = self.page.subject(session)?;
        Ok(inert(&match subject.history(self.limit)?.as_slice() {
            [] => format!("No commits found for {}", subject.path),
            commits => render::commits_for_agent(&subject.path, commits),
        }))
    }
}

impl Tool for Diff {
    const NAME: &str = "ctx_diff";
    const ABOUT: &str = "Compare two pushed versions of a page by field and section; by default, show \
        its latest change. Use it to check that you are not undoing a teammate's correction.";
    const EFFECT: Effect = Effect::Reads;
    const GIVES_HINTS: bool = false;

    fn call(self, session: &Session) -> Result<String> {
        let (subject, (view, budget)) = (self.page.subject(session)?, self.amount.split());
        budget.diff(&subject.path, subject.diff(self.from.as_deref(), self.to.as_deref(), &view)?)
    }
}

impl Tool for Evolution {
    const NAME: &str = "ctx_evolution";
    const ABOUT: &str = "Get a page's commits, each with its diff, in one call. Use it when you take up \
        a topic and need to see how its page came to say what it does. It can be long: give max_tokens \
        or section. For only what is contested or was dropped, ctx_sections is cheaper.";
    const EFFECT: Effect = Effect::Reads;
    const GIVES_HINTS: bool = false;

    fn call(self, session: &Session) -> Result<String> {
        let (subject, (view, budget)) = (self.page.subject(session)?, self.amount.split());
        let evolution = subject.evolution(self.limit, self.before.as_deref(), &view)?;
        if evolution.entries.is_empty() {
            return Ok(inert(&format!("No evolution found for {}", subject.path)));
        }
        budget.evolution(evolution)
    }
}
