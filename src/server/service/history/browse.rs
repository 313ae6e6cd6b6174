//! What someone who browses needs: the pages with their labels, and a page among its versions.

use crate::model::api::{
    BrowsedPage, Code, ListedPage, NamedVersion, Origin, PageQuery, Place, SectionsQuery,
};
use crate::model::{CommitName, PagePath};
use crate::server::error::{Error, Result};
use crate::server::index::{Revision, Seq, Span};
use crate::server::service::View;
use crate::server::service::trail::of_last_page;

impl View {
    pub async fn catalogue(&self) -> Result<Vec<ListedPage>> {
        Ok(self.index.catalogue().await?)
    }

    /// Newest first, back through the page's moves.
    pub async fn versions(&self, path: &PagePath) -> Result<Vec<NamedVersion>> {
        let revisions = self.trail(path, true).await?.revisions(Span::ALL).await?;
        Ok(revisions.into_iter().map(named).collect())
    }

    /// A deleted page is given as it last was.
    pub async fn browse(&self, path: &PagePath, at: Option<CommitName>) -> Result<BrowsedPage> {
        let mut revisions = self.trail(path, true).await?.revisions(Span::ALL).await?;
        let of_others = revisions.split_off(of_last_page(&revisions));
        let last = revisions.first().cloned().ok_or_else(Error::page_not_found)?;
        let last_text = last.previous.filter(|_| last.blob.is_none()).map(|it| it.commit);
        let at = at.or(Some(last_text.unwrap_or(last.commit.sha).into()));
        let version = self.find_page(path, &PageQuery { at, follow: true }).await?;
        let lineage = match self.sections(path, &SectionsQuery { text: false }).await {
            Err(error) if error.code == Code::ReplyTooLarge || error.damaged_object().is_some() => {
                Err(error.message)
            }
            lineage => Ok(lineage?),
        };
        let place = place_of(version.seq, &revisions);
        let mut anchors = self.index.section_anchors(path).await?.into_iter();
        // The lineage is of the latest version, and would misname an earlier one's sections.
        let (mut origins, mut dropped) = Default::default();
        let no_lineage = lineage.as_ref().err().cloned();
        if let Some(lineage) = lineage.ok().filter(|_| version.seq == last.seq) {
            let sections = lineage.sections.into_iter().zip(&mut anchors).map(Origin::new);
            origins = self.origins(revisions, sections.collect()).await?;
            dropped = Vec::from_iter(lineage.removed.into_iter().zip(anchors));
        }
        let later = of_others.into_iter().take_while(|it| it.seq > version.seq);
        Ok(BrowsedPage {
            content: self.content(&version).await?,
            place,
            commit: version.commit,
            last: named(last),
            belongs_to: later.filter_map(|it| it.moved_to).last(),
            no_lineage,
            origins,
            dropped,
        })
    }
}

fn named(Revision { seq, commit, path, blob, moved_to, .. }: Revision) -> NamedVersion {
    NamedVersion { seq, commit, path, is_removal: blob.is_none(), moved_to }
}

/// Where a version stands among the page's others. Revisions are newest first.
fn place_of(version: Seq, revisions: &[Revision]) -> Place {
    let mut versions = revisions.iter().filter(|it| it.blob.is_some());
    let mut older = versions.clone().filter(|it| it.seq < version);
    Place {
        number: 1 + older.clone().count(),
        total: versions.clone().count(),
        older: older.next().map(|it| it.commit.sha),
        newer: versions.rfind(|it| it.seq > version).map(|it| it.commit.sha),
    }
}
