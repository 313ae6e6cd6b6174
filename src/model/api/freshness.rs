//! What is known of whether sections are still true.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Commit;
use crate::model::{CommitName, PagePath};

/// Of one push's sightings, as JSON. They go into its commit's message.
pub const MAX_SIGHTINGS_BYTES: usize = 8 << 20;

/// The code that one section cites, as whoever wrote or confirmed the section had it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sighting {
    pub page: PagePath,
    /// The `##` section, or `_preamble`.
    pub heading: String,
    /// How many sections above it have the same heading.
    #[serde(default)]
    pub namesakes: u32,
    /// Of the section's text. For any other, the hashes of the files are out of date.
    pub digest: String,
    pub files: Vec<SeenFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trunk: Option<Trunk>,
    /// The files and names that the section mentions although they are gone.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub known_gone: BTreeSet<String>,
    /// The unmerged work that the section was written on, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<Branch>,
}

/// A branch of the project, with what it had done to the files that a section cites.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Branch {
    pub name: String,
    /// The newest commit of the main branch that it had.
    pub base: String,
    /// In Unix seconds.
    pub base_time: i64,
    /// Its own newest commit.
    pub commit: String,
    /// In Unix seconds.
    pub time: i64,
    pub changes: Vec<BranchChange>,
}

impl Branch {
    /// A reader hands its ids and paths to git.
    pub fn is_well_formed(&self) -> bool {
        let is_inside = |path: &str| {
            !path.contains(char::is_control)
                && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
        };
        [&self.base, &self.commit].iter().all(|id| CommitName::from(id.as_str()).is_well_formed())
            && self.changes.iter().all(|change| is_inside(&change.path))
    }
}

#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
pub struct BranchChange {
    /// From the top of the project's work tree.
    pub path: String,
    /// Git's id for the file at the base. One that the branch added has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// Its id on the branch. One that is deleted there, or is not tracked yet, has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Of the whole change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole: Option<Trace>,
    /// Of its last step, if it took several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<Trace>,
    /// Hashes of the lines by which a squash's message would name that step's commit.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub message: BTreeSet<u32>,
}

impl BranchChange {
    pub fn is_deletion(&self) -> bool {
        self.before.is_some() && self.after.is_none()
    }
}

/// Hashes of some of the runs of lines that a change brought into a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Trace {
    /// How many lines a run has.
    pub width: u8,
    pub hashes: BTreeSet<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SeenFile {
    /// From the top of the project's work tree.
    pub path: String,
    /// Git's id for its contents.
    pub hash: String,
    /// If the trunk had the file too, a hash of each of the section's code names that it had there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_trunk: Option<BTreeSet<String>>,
}

/// The newest commit of the project's main branch that a work tree has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trunk {
    /// A hash of the last part of the address of `origin`. Several projects may share their pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// In Unix seconds.
    pub time: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct FreshnessRequest {
    pub pages: Vec<PagePath>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Freshness {
    /// By path, for those that are live.
    pub pages: BTreeMap<String, PageRecord>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct PageRecord {
    pub sections: Vec<SectionRecord>,
    /// The last of each section.
    pub sightings: Vec<Sighting>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SectionRecord {
    pub heading: String,
    /// Of its present text. The preamble has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    pub written: DateTime<Utc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contested: Option<Dispute>,
}

/// Why a section is contested. The counts are of its page's recent revisions.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Dispute {
    pub reverts: u32,
    pub rewrites: usize,
    /// Times that someone chose their own side of a conflict.
    pub overrides: usize,
    pub last_changed_by: Commit,
}

/// Something that a section says, and that may not hold of the reader's code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub kind: FindingKind,
    /// The page's.
    pub path: String,
    pub heading: String,
    /// A file's path, a code name or a link.
    pub target: String,
    /// Where a moved file is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The file that a name has gone from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The branch whose change to the file the reader lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    OnBranch,
    FileGone,
    FileMoved,
    NameGone,
    DeadLink,
    CodeChanged,
}

impl Finding {
    /// Code changes all the time, and mostly leaves what is said of it true. And what is true
    /// of a branch is only ahead.
    pub fn is_hint(&self) -> bool {
        matches!(self.kind, FindingKind::CodeChanged | FindingKind::OnBranch)
    }
}
