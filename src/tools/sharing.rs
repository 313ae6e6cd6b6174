//! What becomes of a write: it is a commit, waits in the checkout, or is pushed at once.

use super::blocks::merge_required;
use super::error::{Kind, Result};
use super::tool::Call;
use super::workspace::{Push, Synced};
use crate::model::outcome::Landing;

/// Two parts of a write's reply.
#[derive(Default)]
pub struct Sharing {
    /// A MERGE_REQUIRED block, if the push clashed.
    pub conflicts: String,
    pub outcome: String,
}

impl Call<'_> {
    /// Pushes the page that was written, if the call asks for that. A push that fails is no error
    /// of the tool's, since the write stands and must not be made again.
    pub fn share(&self, path: &str, landing: Landing) -> Sharing {
        let outcome = match landing {
            Landing::Committed(sha) => format!("Committed as {sha:.7}."),
            Landing::Unchanged => "That changed nothing, so there is no commit.".into(),
            Landing::Local if !self.pushes => "Call ctx_push to share it.".into(),
            Landing::Local => match self.push(path) {
                Ok(Synced { report, conflicts }) if conflicts.is_empty() => {
                    format!("\n{}", report.trim_end())
                }
                Ok(Synced { conflicts, .. }) => {
                    let conflicts = merge_required(&conflicts, self.budget.bytes() / 2);
                    let outcome = "It is NOT shared yet, since it clashes with a teammate's edit.";
                    return Sharing { conflicts, outcome: outcome.into() };
                }
                Err(error) if error.kind == Kind::Network => format!(
                    "It is saved here, but may NOT be shared, so call ctx_push later: {error}"
                ),
                Err(error) => {
                    format!("It is saved here, but NOT shared: {}", error.message.trim_end())
                }
            },
        };
        Sharing { outcome, ..Sharing::default() }
    }

    fn push(&self, path: &str) -> Result<Synced> {
        let (page, message) = (Some(path.to_owned()), self.options.message.clone());
        self.workspace.checkout()?.push(Push { page, message, ..Push::default() })
    }
}
