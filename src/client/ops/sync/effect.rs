//! What a sync did to a page, as it is reported to the user.

use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct PageEffect {
    pub path: String,
    #[serde(flatten)]
    pub effect: Effect,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "effect", rename_all = "lowercase")]
pub enum Effect {
    Added,
    Updated,
    /// The file holds both the server's changes and its own.
    Merged,
    Moved {
        from: String,
    },
    Deleted,
    /// It was to be deleted, but someone has changed it since.
    Revived,
    /// It was to be moved to `from`, but the server has given that name to another page.
    Unmoved {
        from: String,
    },
    Conflict,
    /// A text that was purged on the server has been taken out.
    Redacted,
    /// It has no place in a checkout, or in one on this system.
    Skipped {
        reason: String,
    },
    /// It could not be written, and is still to be pulled.
    Failed {
        reason: String,
    },
}

impl PageEffect {
    pub fn new(path: &str, effect: Effect) -> Self {
        Self { path: path.to_owned(), effect }
    }

    pub fn failed(&self) -> bool {
        matches!(self.effect, Effect::Failed { .. })
    }
}
