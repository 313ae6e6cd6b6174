use schemars::JsonSchema;
use serde::Deserialize;

use super::blocks::{inert, merge_required};
use super::budget::Budget;
use super::error::Result;
use super::tool::{Call, Effect, Tool};
use super::workspace::{Push, Synced};
use crate::model::PageName;
use crate::model::outcome::Take;

#[derive(Deserialize, JsonSchema)]
pub struct Status {}

#[derive(Deserialize, JsonSchema)]
pub struct Pull {
    /// Fetch every page, and bring back files that are missing
    #[serde(default)]
    full: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Resolve {
    #[serde(flatten)]
    page: PageName,
    /// What wins where the two clash; edited is the file as it is now
    take: Take,
    /// Decide only these sections or fields
    #[serde(default)]
    sections: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Confirm {
    #[serde(flatten)]
    page: PageName,
    /// Only the section with this heading
    section: Option<String>,
    /// It speaks of files or names that are gone, on purpose
    #[serde(default)]
    gone: bool,
}

impl Tool for Status {
    const NAME: &str = "ctx_status";
    const ABOUT: &str = "Show which local pages are unpushed or in conflict, and which are \
        newer on the server.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS_CHECKOUT: bool = true;

    fn call(self, Call { workspace, .. }: Call) -> Result<String> {
        Ok(inert(&workspace.checkout()?.status()?))
    }
}

impl Tool for Pull {
    const NAME: &str = "ctx_pull";
    const ABOUT: &str = "Merge in teammates' changes; no local edit is lost. Call it when you \
        start, and after a DRIFT_NOTICE.";
    const EFFECT: Effect = Effect::Adds;
    const IS_CORE: bool = true;
    const SELDOM: &[&str] = &["full"];
    const NEEDS_CHECKOUT: bool = true;

    fn call(self, Call { workspace, budget, .. }: Call) -> Result<String> {
        Ok(with_conflicts(workspace.checkout()?.pull(self.full)?, budget))
    }
}

impl Tool for Push {
    const NAME: &str = "ctx_push";
    const ABOUT: &str = "Share local changes with the team. If a section clashes, a \
        MERGE_REQUIRED block says what to do.";
    const EFFECT: Effect = Effect::Replaces;
    const IS_CORE: bool = true;
    const SELDOM: &[&str] = &["feature", "tag", "type", "no_distill"];
    const NEEDS_CHECKOUT: bool = true;

    fn call(self, Call { workspace, budget, .. }: Call) -> Result<String> {
        Ok(with_conflicts(workspace.checkout()?.push(self)?, budget))
    }
}

impl Tool for Resolve {
    const NAME: &str = "ctx_resolve";
    const ABOUT: &str = "Settle a MERGE_REQUIRED by taking one side. What merged cleanly is \
        kept from both.";
    const EFFECT: Effect = Effect::Replaces;
    const NEEDS_CHECKOUT: bool = true;
    const IS_STRICT: bool = true;

    fn call(self, Call { workspace, .. }: Call) -> Result<String> {
        Ok(inert(&workspace.checkout()?.resolve(&self.page, self.take, &self.sections)?))
    }
}

impl Tool for Confirm {
    const NAME: &str = "ctx_confirm";
    const ABOUT: &str = "Tell the team that stale or contested text is true, once the code \
        or your user bears it out. If it is not, edit it.";
    const EFFECT: Effect = Effect::Adds;
    const NEEDS_CHECKOUT: bool = true;
    const IS_STRICT: bool = true;

    fn call(self, Call { workspace, .. }: Call) -> Result<String> {
        Ok(inert(&workspace.checkout()?.confirm(&self.page, self.section.as_deref(), self.gone)?))
    }
}

/// A MERGE_REQUIRED block and then the report. The block leaves room, so a cut falls in the report.
fn with_conflicts(Synced { report, conflicts }: Synced, budget: Budget) -> String {
    merge_required(&conflicts, budget.bytes() / 4 * 3) + &inert(&report)
}
