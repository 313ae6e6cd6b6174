use schemars::JsonSchema;
use serde::Deserialize;

use super::blocks::{inert, merge_required};
use super::error::Result;
use super::tool::{Effect, Tool};
use super::workspace::{Push, Synced, Workspace};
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

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        Ok(inert(&workspace.status()?))
    }
}

impl Tool for Pull {
    const NAME: &str = "ctx_pull";
    const ABOUT: &str = "Bring in teammates' changes, merging them with local edits, none of which is ever \
        lost. Call it when you start work, and after a DRIFT_NOTICE.";
    const EFFECT: Effect = Effect::Adds;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        workspace.pull(self.full).map(with_conflicts)
    }
}

impl Tool for Push {
    const NAME: &str = "ctx_push";
    const ABOUT: &str = "Share local changes with the team, merging with theirs. Call it once you have \
        written or edited pages. If a section clashes, the reply is a MERGE_REQUIRED block that says what to do.";
    const EFFECT: Effect = Effect::Replaces;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        workspace.push(self).map(with_conflicts)
    }
}

impl Tool for Resolve {
    const NAME: &str = "ctx_resolve";
    const ABOUT: &str = "Settle a MERGE_REQUIRED by taking one side, for a whole page or some sections. \
        Whatever merged cleanly is kept from both. Prefer rewriting a section where both sides have a point.";
    const EFFECT: Effect = Effect::Replaces;
    const IS_STRICT: bool = true;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        Ok(inert(&workspace.resolve(&self.page, self.take, &self.sections)?))
    }
}

fn with_conflicts(Synced { report, conflicts }: Synced) -> String {
    merge_required(&conflicts) + &inert(&report)
}
