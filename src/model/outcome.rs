//! What reading or changing a page came to. A person and an agent are told the same of it.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Sha;
use super::api::{
    Commit, CommitHit, Dispute, Finding, Hit, PageRecord, Scope, SearchQuery, SearchReply,
};
use super::citation::Claim;
use super::diff::SectionDiff;
use super::edit::Losses;
use super::page::Retirement;
use crate::model::blank;

pub struct Reading {
    pub path: String,
    /// The path that was asked for, if the page has moved from there.
    pub former: Option<String>,
    pub text: String,
    pub has_conflict: bool,
    pub drift: Option<PageDrift>,
    pub source: Source,
    pub cautions: Vec<Caution>,
    pub retired: Option<Retirement>,
}

/// A section that is stale or contested.
pub struct Caution {
    /// Its bytes in the page.
    pub span: Range<usize>,
    pub heading: String,
    pub stale: Vec<Finding>,
    pub contested: Option<Dispute>,
}

impl Caution {
    /// `None` if there is nothing to say.
    pub fn of(claim: &Claim, stale: Vec<Finding>, record: Option<&PageRecord>) -> Option<Self> {
        let contested = record.and_then(|record| record.dispute(claim)).cloned();
        let (span, heading) = (claim.span.clone(), claim.heading.clone());
        (!stale.is_empty() || contested.is_some()).then_some(Self {
            span,
            heading,
            stale,
            contested,
        })
    }
}

/// Which version of a page was read.
pub enum Source {
    /// The one that a write would change.
    Present,
    /// The server's, which the checkout lacks.
    Unpulled,
    /// The one at this commit.
    Past(String),
}

impl Reading {
    pub fn new(path: &str, text: String, source: Source) -> Self {
        let (path, cautions) = (path.to_owned(), Vec::new());
        Self {
            path,
            former: None,
            text,
            has_conflict: false,
            drift: None,
            source,
            cautions,
            retired: None,
        }
    }
}

impl Source {
    pub fn past(at: &str) -> Self {
        Self::Past(at.to_owned())
    }
}

/// How far a change has got.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Landing {
    /// It is in a checkout, and still to be pushed.
    #[default]
    Local,
    Committed(Sha),
    /// The server's page was so already.
    Unchanged,
}

/// How the server's page differs from the one that the file descends from.
pub enum PageDrift {
    Changed(Box<SectionDiff>),
    /// Deleted or moved since this commit.
    Gone(Sha),
}

#[derive(Serialize)]
pub struct Found {
    pub hits: Vec<Hit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<CommitHit>,
    /// The query's words that occur nowhere in the scope.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    /// Those of them that removed text has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_removed: Vec<String>,
    /// How many passages can only be found by their words so far.
    pub unembedded: usize,
    #[serde(skip)]
    pub scope: Scope,
    /// Why only this checkout's pages were searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_because: Option<String>,
    /// The project's other repos that were searched too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// Each that was not, with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<String>,
}

impl Found {
    pub fn of(
        query: &SearchQuery,
        SearchReply { hits, commits, absent, only_removed, unembedded, .. }: SearchReply,
    ) -> Self {
        Self {
            hits,
            commits,
            absent,
            only_removed,
            unembedded,
            scope: query.scope.unwrap_or_default(),
            local_because: None,
            also: Vec::new(),
            passed_over: Vec::new(),
        }
    }
}

/// What moving, deleting or restoring a page came to.
#[derive(Default, Serialize)]
pub struct Arranged {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    #[serde(flatten)]
    pub displaced: Displaced,
    /// What teammates wrote after the version that was restored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<LaterWork>,
    #[serde(skip)]
    pub landing: Landing,
}

/// A teammate's change to a section or field, which a restore drops.
#[derive(Serialize)]
pub struct LaterWork {
    pub heading: String,
    pub commit: Commit,
}

/// The text that a change removed from a page.
#[derive(Default, Serialize)]
pub struct Displaced {
    /// Where the file is kept, if that had text which was never pushed.
    pub kept: Option<String>,
    pub removed_sections: Vec<String>,
    /// Those that are still there, without some of their text.
    pub replaced_sections: Vec<String>,
}

impl Displaced {
    /// What `old` has and `new` lacks. `kept` is left empty.
    pub fn between(old: &str, new: &str) -> Self {
        let Losses { removed, replaced } = Losses::between(old, new);
        Self { kept: None, removed_sections: removed, replaced_sections: replaced }
    }
}

#[derive(Serialize)]
pub struct Conflict {
    pub path: String,
    pub cause: Cause,
    #[serde(with = "blank")]
    pub base_sha: Option<Sha>,
    #[serde(with = "blank")]
    pub their_sha: Option<Sha>,
    /// The sections and fields that are still undecided.
    pub parts: Vec<Disputed>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    BothEdited,
    /// Two people made the page, or what it was is not known.
    NoCommonVersion,
    DeletedOnServer,
}

/// A section or a frontmatter field in its three versions; `None` where one does not have it.
#[derive(Serialize)]
pub struct Disputed {
    pub name: String,
    pub base: Option<String>,
    pub theirs: Option<String>,
    pub mine: Option<String>,
}

/// Which side settles a conflict. `Edited` is the file as it has been edited since.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Take {
    Ours,
    Theirs,
    Edited,
}

/// A file that new text cites, in a folder of the project that has never had it.
pub struct UnknownFile {
    pub page: String,
    pub path: String,
    /// The file that was likely meant.
    pub near: Option<String>,
}
