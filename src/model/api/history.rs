use serde::{Deserialize, Serialize};
use std::fmt::Write;

use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::{Commit, RemovedSection, SectionLineage};
use crate::model::diff::SectionDiff;
use crate::model::page::Retirement;
use crate::model::{PagePath, Sha};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CommitList {
    pub commits: Vec<Commit>,
}

/// A live page and the last commit that changed it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PageSummary {
    pub path: String,
    #[serde(flatten)]
    pub commit: Commit,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<Retirement>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PageList {
    /// Given if only the pages that changed are listed: the SHA-256 of a line for each live page,
    /// in order, with its path, a space and its last commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    pub pages: Vec<PageSummary>,
}

/// What a page is called, and what a search can be narrowed by.
pub struct Labels {
    pub kind: Option<String>,
    /// In lower case.
    pub tags: Vec<String>,
    pub title: Option<String>,
    pub aliases: Vec<String>,
}

/// A live page, as someone who browses sees it.
pub struct ListedPage {
    pub path: PagePath,
    pub labels: Labels,
    /// Counted through moves.
    pub revisions: u32,
    /// With only the start of a long message.
    pub last_commit: Commit,
}

/// A commit that changed a page, and the page's name at that time.
pub struct NamedVersion {
    /// Its commit's place in the repo's history.
    pub seq: i64,
    pub commit: Commit,
    pub path: PagePath,
    /// The commit deleted the page, or moved it away.
    pub is_removal: bool,
    pub moved_to: Option<PagePath>,
}

/// One version of a page, with all that is shown around it.
pub struct BrowsedPage {
    pub commit: Commit,
    pub content: Vec<u8>,
    pub place: Place,
    /// What last happened at the page's path.
    pub last: NamedVersion,
    /// Where the version's page went, if another page has had the path since.
    pub belongs_to: Option<PagePath>,
    /// Why nothing is known of the past of its parts.
    pub no_lineage: Option<String>,
    /// Only the latest version has these two.
    pub origins: Origins,
    /// Each with where it is shown in the diff that began it, and in the one that removed it.
    pub dropped: Vec<(RemovedSection, [String; 2])>,
}

#[derive(Default)]
pub struct Origins {
    /// For the introduction, and then for each heading before the first section.
    pub preamble: Vec<Option<Origin>>,
    pub sections: Vec<Origin>,
}

/// What is known of the past of one part of a page.
pub struct Origin {
    pub lineage: SectionLineage,
    /// Otherwise its history was too long to follow to the end, and `introduced_by` only had it.
    pub is_whole: bool,
    /// `introduced_by` put its heading over text that the page already had.
    pub is_over_earlier_text: bool,
    /// Where it is shown in the diff that began it, and in the one that last changed it.
    pub anchors: [String; 2],
}

impl Origin {
    pub fn new((lineage, anchors): (SectionLineage, [String; 2])) -> Self {
        Self { lineage, is_whole: true, is_over_earlier_text: false, anchors }
    }

    /// Adds what happened to a section's text up to the commit that made it a section.
    pub fn go_back(&mut self, earlier: Self) {
        let Self { lineage: mut past, is_whole, is_over_earlier_text, anchors: [first, last] } =
            earlier;
        let lineage = &mut self.lineage;
        (self.is_whole, self.is_over_earlier_text) = (is_whole, is_over_earlier_text);
        (lineage.introduced_by, self.anchors[0]) = (past.introduced_by, first);
        // Whoever only changed its level wrote none of it.
        let editors = lineage.authors.drain(..).skip((lineage.edits == 0).into());
        let editors = Vec::from_iter(editors.filter(|name| !past.authors.contains(name)));
        past.authors.extend(editors);
        if lineage.edits == 0 {
            (lineage.last_changed_by, self.anchors[1]) = (past.last_changed_by, last);
        }
        lineage.authors = past.authors;
        lineage.edits += past.edits;
        lineage.reverts += past.reverts;
    }
}

/// Which of a page's versions one is, counted from 1, and the commits of its neighbours.
pub struct Place {
    pub number: usize,
    pub total: usize,
    pub older: Option<Sha>,
    pub newer: Option<Sha>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EvolutionEntry {
    pub commit: Commit,
    pub diff: SectionDiff,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Evolution {
    pub path: PagePath,
    pub entries: Vec<EvolutionEntry>,
}

impl PageList {
    /// Of each page with its last commit, in order of path.
    pub fn fingerprint_of<'p>(pages: impl IntoIterator<Item = (&'p str, Sha)>) -> String {
        let (mut hash, mut line) = (Sha256::new(), String::new());
        for (path, commit) in pages {
            line.clear();
            writeln!(line, "{path} {commit}").ok();
            hash.update(&line);
        }
        hex::encode(hash.finalize())
    }
}
