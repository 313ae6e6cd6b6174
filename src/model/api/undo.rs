//! What it would take to undo some commits.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Commit, is_false};
use crate::model::{CommitName, PagePath, Sha};

pub const MAX_UNDONE_COMMITS: usize = 1000;

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct UndoRequest {
    pub commits: Vec<CommitName>,
    /// Also every commit of this run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// Undo what has been built upon too, which drops that later work. If all the commits have
    /// been undone already, undo them again.
    pub force: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Undo {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// Those of them that later commits have undone, wholly or in part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undone: Vec<UndoneCommit>,
    /// In order of path. Those that are undone already are left out.
    pub pages: Vec<UndonePage>,
}

/// A commit that later ones have taken back.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UndoneCommit {
    pub sha: Sha,
    /// Oldest first.
    pub by: Vec<Commit>,
    /// Some of what it did still stands.
    pub partly: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct UndonePage {
    pub path: PagePath,
    /// Where it is now, if it goes back to `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<PagePath>,
    /// Its last commit and its text, unless it is deleted now.
    pub sha: Option<Sha>,
    pub current: Option<String>,
    /// Without the commits. With none, it is to be deleted.
    pub content: Option<String>,
    /// The sections and fields that later work rests on, or `_page`. They are undone only by force.
    pub built_upon: BTreeSet<String>,
    /// A path that it should go back to, but which another page has or which it has left since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub out_of_reach: Option<PagePath>,
    pub intent: Intent,
}

/// What an edit means that its text cannot show. It decides whether a section is contested, and
/// whether a commit has been undone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Intent {
    /// The commits whose changes to the page it takes back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undoes: Vec<Sha>,
    /// It may take back only some of those changes, as when one section is restored.
    #[serde(skip_serializing_if = "is_false")]
    pub partial: bool,
    /// The sections, or `_page`, in which it was chosen over someone else's side of a conflict.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub overrides: BTreeSet<String>,
}

impl Undo {
    /// Whether every one of the commits had been wholly undone before.
    pub fn is_repeated(&self) -> bool {
        self.undone.iter().filter(|it| !it.partly).count() == self.commits.len()
    }
}

impl Intent {
    pub fn is_empty(&self) -> bool {
        self.undoes.is_empty() && self.overrides.is_empty()
    }

    /// Adds that of a later edit of the same page.
    pub fn then(mut self, later: Self) -> Self {
        self.undoes.retain(|sha| !later.undoes.contains(sha));
        self.undoes.splice(..0, later.undoes);
        self.partial |= later.partial;
        self.overrides.extend(later.overrides);
        self
    }
}
