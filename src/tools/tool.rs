use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::error::Result;
use super::workspace::Workspace;

/// A tool is the type of its arguments.
pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// Tells an agent when to use it.
    const ABOUT: &str;
    const EFFECT: Effect;
    /// Off where the specification fixes an error's whole text.
    const GIVES_HINTS: bool = true;
    /// On where a misspelt argument, if it were passed over, would make a section mean the page.
    const IS_STRICT: bool = false;

    /// Other people's text in the reply must have been through `blocks::inert`.
    fn call(self, workspace: &dyn Workspace) -> Result<String>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Changes things, but replaces no text of anyone's.
    Adds,
    Replaces,
}
