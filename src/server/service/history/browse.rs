//! What someone who browses needs: the pages with their labels, and a page among its versions.

use std::collections::BTreeSet;

use crate::model::api::{
    BrowsedPage, Code, Commit, ListedPage, NamedVersion, PageQuery, SectionLineage, SectionsQuery,
    Standing,
};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::lineage::Mark;
use crate::model::{CommitName, PagePath};
use crate::server::error::{Error, Result};
use crate::server::index::{Revision, Seq, Span};
use crate::server::service::View;
use crate::server::service::trail::LATEST;

impl View {
    pub async fn catalogue(&self) -> Result<Vec<ListedPage>> {
        Ok(self.index.catalogue().await?)
    }

    /// A commit with its whole message, and its place in the repo's history.
    pub async fn find_described(&self, name: &CommitName) -> Result<(Seq, Commit)> {
        self.described(name).await
    }

    /// Newest first, back through the page's moves.
    pub async fn versions(&self, path: &PagePath) -> Result<Vec<NamedVersion>> {
        let revisions = self.trail(path, true).await?.revisions(Span::ALL).await?;
        Ok(revisions.into_iter().map(named).collect())
    }

    /// A deleted page is given as it last was.
    pub async fn browse(&self, path: &PagePath, at: Option<CommitName>) -> Result<BrowsedPage> {
        let trail = self.trail(path, true).await?;
        let last = trail.revision_at(LATEST).await?.ok_or_else(Error::page_not_found)?;
        let last_text = last.previous.filter(|_| last.blob.is_none()).map(|it| it.commit);
        let at = at.or(Some(last_text.unwrap_or(last.commit.sha).into()));
        let version = self.find_page(path, &PageQuery { at, follow: true }).await?;
        let lineage = match self.sections(path, &SectionsQuery { text: false }).await {
            Err(error) if error.code == Code::ReplyTooLarge || error.damaged_object().is_some() => {
                Err(error.message)
            }
            lineage => Ok(lineage?),
        };
        let (content, place) = (self.content(&version).await?, trail.place_of(version.seq).await?);
        let (anchors, preamble) =
            (self.index.section_anchors(path).await?, preamble(trail.revisions(Span::ALL).await?));
        Ok(BrowsedPage {
            commit: version.commit,
            content,
            place,
            last: named(last),
            lineage,
            anchors,
            preamble,
        })
    }
}

fn named(Revision { seq, commit, path, blob, moved_to, .. }: Revision) -> NamedVersion {
    NamedVersion { seq, commit, path, is_removal: blob.is_none(), moved_to }
}

/// The history of the text before the first section, since it was last added. Revisions are newest first.
fn preamble(revisions: Vec<Revision>) -> Option<SectionLineage> {
    let mut changes = Vec::from_iter(revisions.into_iter().filter(|it| it.preamble_mark.is_some()));
    changes.truncate(1 + changes.iter().position(|it| it.preamble_mark == Some(Mark::Added))?);
    let authors = BTreeSet::from_iter(changes.iter().map(|it| it.commit.author.clone()));
    Some(SectionLineage {
        heading: PREAMBLE_HEADING.into(),
        former_headings: Vec::new(),
        introduced_by: changes.last()?.commit.clone(),
        last_changed_by: changes[0].commit.clone(),
        edits: u32::try_from(changes.len() - 1).ok()?,
        reverts: 0,
        authors: authors.into_iter().collect(),
        standing: Standing::Settled,
        stale: Vec::new(),
    })
}
