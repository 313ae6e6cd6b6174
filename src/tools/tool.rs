use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::budget::Budget;
use super::error::Result;
use super::store::PageStore;
use super::workspace::{CommitOptions, Workspace};
use crate::model::PageName;

/// How often a write is planned, if other people's pushes keep coming in between.
const TRIES: usize = 5;

/// A tool is the type of its arguments.
pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// Tells an agent when to use it.
    const ABOUT: &str;
    const EFFECT: Effect;
    /// Whether an error ends with a hint. The specification fixes some tools' errors word for word.
    const GIVES_HINTS: bool = true;
    /// Whether an unknown argument is refused. Ignoring a misspelt `section` would change a whole page.
    const IS_STRICT: bool = false;
    /// Whether it is on the short list of tools.
    const IS_CORE: bool = false;
    /// The arguments that the core list leaves out. They still work.
    const SELDOM: &[&str] = &[];
    const NEEDS_CHECKOUT: bool = false;

    /// Returns the reply, which is cut if it is over the budget. Other people's text in it must have
    /// been through `blocks::inert`.
    fn call(self, call: Call) -> Result<String>;
}

/// What a tool is given besides its own arguments.
pub struct Call<'c> {
    pub workspace: &'c dyn Workspace,
    pub budget: Budget,
    pub options: &'c CommitOptions,
    /// Whether a write to a checkout is to be pushed at once.
    pub pushes: bool,
}

impl Call<'_> {
    /// Runs one of `writes` on the workspace's store, and again if it loses a race.
    pub fn write<T>(
        &self,
        page: &PageName,
        write: impl Fn(&mut dyn PageStore) -> Result<T>,
    ) -> Result<T> {
        let attempt = || write(&mut *self.workspace.page_store(page, self.options)?);
        for _ in 1..TRIES {
            match attempt() {
                Err(error) if error.lost_race => {}
                outcome => return outcome,
            }
        }
        attempt()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Changes things, but replaces no text of anyone's.
    Adds,
    Replaces,
}
