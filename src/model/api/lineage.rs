use std::collections::BTreeMap;

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Commit, Dispute, Finding, is_false};
use crate::model::diff::SectionDiff;
use crate::model::page::Retirement;
use crate::model::{PagePath, Sha, blank};

/// Where each of a page's sections came from, and the ones that it has lost.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PageLineage {
    pub path: PagePath,
    /// The page's last commit.
    pub sha: Sha,
    /// Set when the page, and its sections with it, now lives elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<PagePath>,
    pub sections: Vec<SectionLineage>,
    /// Most recently removed first.
    pub removed: Vec<RemovedSection>,
    /// Given for a page that has no section.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole: Option<WholeLineage>,
}

/// Who began a page, and who last changed its text.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct WholeLineage {
    pub introduced_by: Commit,
    pub last_changed_by: Commit,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SectionLineage {
    pub heading: String,
    /// Oldest first.
    pub former_headings: Vec<String>,
    pub introduced_by: Commit,
    /// The last edit of its body.
    pub last_changed_by: Commit,
    /// Changes to its body after it began. A rename alone is none.
    pub edits: u32,
    /// Edits back to an earlier body.
    pub reverts: u32,
    /// Who began or edited it, in order of first doing so.
    pub authors: Vec<String>,
    pub standing: Standing,
    /// Only a checkout can tell this, from its project's code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Settled,
    Contested,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RemovedSection {
    pub heading: String,
    /// Its last body; left out with `text=false`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub introduced_by: Commit,
    pub removed_by: Commit,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Current,
    Removed,
    All,
    Reasons,
}

impl Scope {
    /// Whether it leaves out all that pages say now.
    pub fn is_of_history(self) -> bool {
        matches!(self, Self::Removed | Self::Reasons)
    }
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SearchReply {
    /// Best first, and current text before removed text.
    pub hits: Vec<Hit>,
    /// The commits whose message fits, best first. The scopes `reasons` and `all` give them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<CommitHit>,
    /// The query's words that occur nowhere in the scope that was searched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    /// Those of them that removed text has, if the scope was `current`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_removed: Vec<String>,
    /// How rare each of the query's terms is, so that a client can score text of its own alike.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rarities: BTreeMap<String, f32>,
    /// Among how many passages, so that a client can weigh the hits of several repos alike.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passages: Option<usize>,
    /// How many of the repo's passages wait for their vectors. So far, only their words find them.
    #[serde(default)]
    pub unembedded: usize,
    /// Some hit is a good one. This is for the server's counts, and is not sent.
    #[serde(skip)]
    pub is_answered: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CommitHit {
    /// With any secret in its message masked.
    pub commit: Commit,
    /// Only a checkout sets this, for a commit of one of its other repos.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    /// Of the message's body.
    pub snippet: String,
    /// The query's words that the message lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    pub score: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Hit {
    /// The page's present name.
    pub path: PagePath,
    /// Only a checkout sets this, for a hit in one of its other repos. Paths then start with `REPO:`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    /// The page's, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The `##` section, or `_preamble`.
    pub heading: String,
    /// The nearest heading of any other level or form within that section.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subsection: Option<String>,
    /// Where the web view shows it. This is not sent.
    #[serde(skip)]
    pub place: String,
    /// The query's words that this subsection lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// Higher is better. It means something only beside the others of one reply and scope.
    pub score: f32,
    /// How near it is to the query in meaning, up to 1. This holds across the server's repos.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearness: Option<f32>,
    pub snippet: String,
    /// Changes when the text that the snippet is from does. Release 0.9.0 gives none.
    #[serde(default)]
    pub text_hash: String,
    /// The page's last commit that has this text; empty for a file in a checkout.
    #[serde(with = "blank")]
    #[schema(value_type = String)]
    pub sha: Option<Sha>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_by: Option<Commit>,
    /// The text was removed, but what replaced it still has the words that were searched for.
    #[serde(default, skip_serializing_if = "is_false")]
    pub reworded: bool,
    /// Only a checkout has this text so far.
    #[serde(default, skip_serializing_if = "is_false")]
    pub unpushed: bool,
    /// If the query is a file's path and the section cites that file, the path as it is cited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cites: Option<String>,
    /// It cites that file among others, or with hardly a word on it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub only_lists: bool,
    /// Its page no longer holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<Retirement>,
    /// It is a hit only because its page has taken the place of this retired one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<PagePath>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contested: Option<Dispute>,
    /// Only a checkout can tell this, from its project's code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<Finding>,
}

/// What happened in a whole repo after some point.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Changes {
    /// The last commit before the changes; empty when they begin with the repo.
    #[serde(with = "blank")]
    #[schema(value_type = String)]
    pub since: Option<Sha>,
    #[serde(with = "blank")]
    #[schema(value_type = String)]
    pub head: Option<Sha>,
    /// How many pages changed, which is more than `pages` holds if `limit` cut it short.
    pub total: usize,
    /// Most recently changed first. Last, so that the server can stream it.
    pub pages: Vec<ChangedPage>,
}

/// What one commit did.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CommitDetail {
    pub commit: Commit,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undone: Option<super::UndoneCommit>,
    /// How many pages it changed, which is more than `pages` holds if `limit` cut it short.
    pub total: usize,
    /// In order of path. Last, so that the server can stream it.
    pub pages: Vec<ChangedPage>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ChangedPage {
    pub path: PagePath,
    pub status: PageStatus,
    /// Its name at `since`, if that was another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<PagePath>,
    pub commits: usize,
    /// Most recent first.
    pub authors: Vec<String>,
    /// The agents that made any of those commits, likewise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<String>,
    pub last_commit: Commit,
    /// From the page at `since` to the page now.
    pub diff: SectionDiff,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[display(rename_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum PageStatus {
    Added,
    Modified,
    Moved,
    Removed,
}
