//! What the pages have to say to an agent that has not asked.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Commit, Hit, is_false};
use crate::model::PagePath;

pub const MAX_BRIEF_FILES: usize = 5;
/// How many stretches of one prompt or error are looked up.
pub const MAX_STRETCHES: usize = 3;

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct BriefRequest {
    /// What an agent was asked to do, or one stretch of that. It is neither logged nor stored.
    pub prompt: String,
    /// Further stretches, each of which is looked up by itself. The first two count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub more: Vec<String>,
    /// The stretches are lines of a failed command's output, so text that quotes one is wanted too.
    #[serde(skip_serializing_if = "is_false")]
    pub is_error: bool,
    /// The files that it has read or edited. The first five count.
    pub files: Vec<String>,
    /// The reply is not counted as a briefing, since the caller reports what it passes on.
    #[serde(skip_serializing_if = "is_false")]
    pub uncounted: bool,
    /// The reply is also to say which texts were weighed for the prompt.
    #[serde(skip_serializing_if = "is_false")]
    pub explain: bool,
}

impl BriefRequest {
    pub fn stretches(&self) -> impl Iterator<Item = &String> {
        [&self.prompt].into_iter().chain(&self.more).take(MAX_STRETCHES)
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Brief {
    /// The current and the removed text that clearly bears on the prompt, and the sections that
    /// cite the files or their folders.
    pub hits: Vec<Hit>,
    /// With `explain`: the texts that bear on the prompt, and the best of those that do not.
    /// Release 0.9.0 gives none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weighed: Option<Vec<Weighed>>,
}

/// A text that was weighed for a prompt.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Weighed {
    pub path: PagePath,
    pub heading: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subsection: Option<String>,
    pub is_removed: bool,
    pub rule: BearingRule,
    /// The prompt's terms that it has.
    pub has: Vec<String>,
    /// Their share of what all the terms are worth, from 0 to 1. Rare ones are worth more.
    pub covered: f32,
    /// How near it is in meaning, if the server has a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearness: Option<f32>,
}

/// What decides whether a text bears on a prompt. A later release may add to these.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BearingRule {
    Words,
    Meaning,
    RunnerUp,
    TooWeak,
    /// The prompt has one term, which is not enough for this text.
    PromptTooShort,
    /// It was removed, but its section still says it in other words.
    Reworded,
    #[serde(other)]
    Unknown,
}

impl BearingRule {
    pub fn lets_in(self) -> bool {
        matches!(self, Self::Words | Self::Meaning | Self::RunnerUp)
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct EchoRequest {
    /// The page that is being written.
    pub path: PagePath,
    pub additions: Vec<Addition>,
    /// The `##` heading of the one section that is being written. The page's other sections are
    /// then compared with the additions too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
}

/// Lines that a write puts into one section.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Addition {
    pub text: String,
    /// The lines that give way to them.
    #[serde(default)]
    pub replaced: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Echoes {
    pub echoes: Vec<Echo>,
}

/// Removed text that a write brings back, or a present section that is close to it.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Echo {
    pub path: PagePath,
    /// The section that it was removed from, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_from: Option<String>,
    /// The one that removed it, or the page's last. An unpushed page has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<Commit>,
    /// The present section, with its text. Release 0.9.0 names only the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub neighbour: Option<Hit>,
}
