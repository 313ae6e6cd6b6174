//! Who did what to a page after the version that someone knows.

use std::collections::BTreeSet;

use super::View;
use super::diff::{DiffMethod, Sides};
use super::trail::LATEST;
use crate::model::api::Commit;
use crate::model::diff::{FrontmatterDiff, SectionDiff, Status};
use crate::model::{PagePath, Sha};
use crate::server::error::Result;
use crate::server::index::{Revision, Span};

/// Each costs a diff.
pub const MAX_LATER_CHANGES: usize = 50;

#[derive(Clone)]
pub struct LaterChange {
    pub commit: Commit,
    /// The name that it gave to the page, if it moved it.
    pub moved_to: Option<PagePath>,
    pub is_deletion: bool,
    /// The headings and the fields that it changed. A renamed section is there by both names.
    pub parts: BTreeSet<String>,
    blob: Option<Sha>,
}

impl View {
    /// Whether the page that had this path at `seen` has been moved or deleted since.
    pub async fn has_left(&self, path: &PagePath, seen: Sha) -> Result<bool> {
        let seen = self.described(&seen.into()).await?.0;
        Ok(self.departure(path, seen, LATEST).await?.is_some())
    }

    /// Of the page that had this path at `seen`, wherever it is now.
    pub async fn changes_since(&self, path: &PagePath, seen: Sha) -> Result<Vec<LaterChange>> {
        let fate = self.follow(path, self.described(&seen.into()).await?.0, LATEST).await?;
        self.changes_after(&fate.place, seen).await
    }

    /// Of the page that has this path now, the newest first.
    pub async fn changes_after(&self, path: &PagePath, sha: Sha) -> Result<Vec<LaterChange>> {
        let (trail, after) = (self.trail(path, true).await?, self.described(&sha.into()).await?.0);
        let span = Span { limit: MAX_LATER_CHANGES, ..Span::ALL };
        let mut changes = Vec::new();
        for revision in trail.revisions_after(after, span).await? {
            let Revision { path, seq, commit, blob, previous, moved_to, .. } = revision;
            let is_deletion = blob.is_none() && moved_to.is_none();
            let moved_to = moved_to.or((trail.name_at(seq - 1) != Some(&path)).then_some(path));
            let mut parts = BTreeSet::new();
            if blob.is_some() {
                let from = previous.and_then(|previous| previous.blob);
                let sides = Sides { from, to: blob, method: DiffMethod::ByLineage };
                parts = changed_parts(&*self.diff_blobs(sides).await?);
            }
            changes.push(LaterChange { commit, moved_to, is_deletion, parts, blob });
        }
        Ok(changes)
    }

    /// The page as a change left it.
    pub async fn text_after(&self, change: &LaterChange) -> Result<String> {
        let Some(blob) = change.blob else { return Ok(String::new()) };
        let bytes = self.git.read(move |git| git.blob(blob)).await?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}

fn changed_parts(diff: &SectionDiff) -> BTreeSet<String> {
    let FrontmatterDiff { changed, added, removed, .. } = &diff.frontmatter;
    let fields = (changed.iter().map(|it| &it.field))
        .chain(added.iter().map(|it| &it.field))
        .chain(removed.iter().map(|it| &it.field));
    let sections = diff.preamble.iter().chain(&diff.sections);
    let sections = sections.filter(|section| section.status != Status::Unchanged);
    let headings = sections.flat_map(|it| it.old_heading.iter().chain([&it.heading]));
    fields.chain(headings).cloned().collect()
}
