use schemars::JsonSchema;
use serde::Deserialize;

use super::{Effect, PageName, Session, Tool};
use crate::client::{
    checkout::PageType,
    error::{Error, Result},
    mcp::blocks::{inert, merge_required},
    ops::{
        conflicts::{self, Conflict, Take},
        pull::pull,
        push::{self, Message, Selection},
        status::status,
    },
    text,
};

#[derive(Deserialize, JsonSchema)]
pub struct Status {}

#[derive(Deserialize, JsonSchema)]
pub struct Pull {
    /// Fetch every page, and bring back files that are missing
    #[serde(default)]
    full: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Push {
    /// Only pages with this slug, tag or related page
    feature: Option<String>,
    /// Only pages with this tag
    tag: Option<String>,
    /// Only pages of this type
    #[serde(rename = "type")]
    kind: Option<PageType>,
    /// What changed and why, in a line
    message: Option<String>,
    /// The paths from a MERGE_REQUIRED whose parts you have now merged
    resolved: Vec<String>,
    /// Has no effect
    #[serde(rename = "no_distill")]
    _no_distill: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Resolve {
    #[serde(flatten)]
    page: PageName,
    /// What wins where the two clash: ours, theirs, or the file as you have edited it since
    take: Take,
    /// Decide only these sections or fields
    #[serde(default)]
    sections: Vec<String>,
}

impl Tool for Status {
    const NAME: &str = "ctx_status";
    const ABOUT: &str = "Show which local pages are unpushed or in conflict, and which are newer on the \
        server. Call it before you finish, to see that nothing is left unshared.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, session: &Session) -> Result<String> {
        let status = status(&session.project, false)?;
        Ok(inert(&(text::status(&status) + &warnings(&status.warnings))))
    }
}

impl Tool for Pull {
    const NAME: &str = "ctx_pull";
    const ABOUT: &str = "Bring in teammates' changes, merging them with local edits, none of which is ever \
        lost. Call it when you start work, and after a DRIFT_NOTICE.";
    const EFFECT: Effect = Effect::Adds;

    fn call(self, session: &Session) -> Result<String> {
        let pulled = pull(&session.project, self.full, &|_| {})?;
        Ok(with_conflicts(&pulled.conflicts, &text::pulled(&pulled)))
    }
}

impl Tool for Push {
    const NAME: &str = "ctx_push";
    const ABOUT: &str = "Share local changes with the team, merging with theirs. Call it once you have \
        written or edited pages. If a section clashes, the reply is a MERGE_REQUIRED block that says what to do.";
    const EFFECT: Effect = Effect::Replaces;

    fn call(self, session: &Session) -> Result<String> {
        let selection =
            Selection { names: Vec::new(), feature: self.feature, tag: self.tag, kind: self.kind };
        let mut push = push::Push::prepare(&session.project, &selection, &self.resolved, false)?;
        push.plan.same.clear();
        let preview = warnings(&push.plan.warnings) + &text::plan(&push.plan, |_| String::new());
        let outcome =
            push.send(Message { given: self.message.as_deref(), surface: "agent" }, &|_| {})?;
        let report = preview + &text::pushed(&outcome);
        if outcome.conflicts.is_empty() && !outcome.refused.is_empty() {
            return Err(Error::refused(format!("some pages could not be pushed\n{report}")));
        }
        Ok(with_conflicts(&outcome.conflicts, &report))
    }
}

impl Tool for Resolve {
    const NAME: &str = "ctx_resolve";
    const ABOUT: &str = "Settle a MERGE_REQUIRED by taking one side, for a whole page or some sections. \
        Whatever merged cleanly is kept from both. Prefer rewriting a section where both sides have a point.";
    const EFFECT: Effect = Effect::Replaces;
    const IS_STRICT: bool = true;

    fn call(self, session: &Session) -> Result<String> {
        self.page.check(session)?;
        let resolution = conflicts::resolve(
            &session.project,
            &self.page.slug,
            self.page.kind,
            self.take,
            &self.sections,
        )?;
        Ok(inert(&text::resolution(&resolution)))
    }
}

fn warnings(warnings: &[String]) -> String {
    text::lines(warnings.iter().map(|warning| format!("warning: {warning}")))
}

fn with_conflicts(conflicts: &[Conflict], report: &str) -> String {
    merge_required(conflicts) + &inert(report)
}
