//! What someone who browses needs: the pages with their labels, and a page among its versions.

use std::collections::HashSet;

use crate::model::api::{BrowsedPage, Code, ListedPage, NamedVersion, PageQuery, SectionsQuery};
use crate::model::{CommitName, PagePath};
use crate::server::error::{Error, Result};
use crate::server::index::{Revision, Span};
use crate::server::service::View;
use crate::server::service::trail::LATEST;

impl View {
    pub async fn catalogue(&self) -> Result<Vec<ListedPage>> {
        Ok(self.index.catalogue().await?)
    }

    /// In order, the live pages that links with these folded paths or file names could lead to.
    /// `None` asks for all.
    pub async fn pages_named(&self, names: Option<HashSet<String>>) -> Result<Vec<PagePath>> {
        let Some(names) = names else {
            return Ok(self.catalogue().await?.into_iter().map(|page| page.path).collect());
        };
        let mut pages = self.index.live_pages_named(names).await?;
        pages.sort();
        Ok(pages)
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
        Ok(BrowsedPage { commit: version.commit, content, place, last: named(last), lineage })
    }
}

fn named(Revision { commit, path, blob, moved_to, .. }: Revision) -> NamedVersion {
    NamedVersion { commit, path, is_removal: blob.is_none(), moved_to }
}
