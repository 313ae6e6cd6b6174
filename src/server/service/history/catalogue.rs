//! What someone who browses needs: the pages with their labels, and a page's versions.

use crate::{
    model::{PagePath, api::Commit},
    server::{
        error::Result,
        index::{Revision, Span, catalogue::ListedPage},
        service::View,
    },
};

/// A commit that changed a page, and the page's name at that time.
pub struct NamedVersion {
    pub commit: Commit,
    pub path: PagePath,
    /// The commit deleted the page, or moved it away.
    pub is_removal: bool,
    pub moved_to: Option<PagePath>,
}

impl View {
    pub async fn catalogue(&self) -> Result<Vec<ListedPage>> {
        Ok(self.index.catalogue().await?)
    }

    /// Newest first, back through the page's moves.
    pub async fn versions(&self, path: &PagePath) -> Result<Vec<NamedVersion>> {
        let named = |Revision { commit, path, blob, moved_to, .. }| NamedVersion {
            commit,
            path,
            is_removal: blob.is_none(),
            moved_to,
        };
        let revisions = self.trail(path, true).await?.revisions(Span::ALL).await?;
        Ok(revisions.into_iter().map(named).collect())
    }
}
