//! Where a page has gone since someone saw it. Its path alone cannot say: that may be in use again.

use std::collections::HashMap;

use super::View;
use super::trail::LATEST;
use crate::model::api::{DeletedFile, SeenPage, TraceReply, TraceRequest};
use crate::model::{PagePath, Sha};
use crate::server::error::Result;
use crate::server::index::Seq;

/// How a page came to be no longer at its path.
pub struct Departure {
    /// The commit of its deletion, or of its last move.
    pub sha: Sha,
    pub moved_to: Option<PagePath>,
}

impl View {
    /// A page whose commit is not known is left out, like one that is still in its place.
    pub async fn trace(&self, request: &TraceRequest) -> Result<TraceReply> {
        let up_to = self.resolve(request.to.as_ref()).await?.map_or(LATEST, |to| to.seq);
        let (mut reply, mut commits) = (TraceReply::default(), HashMap::new());
        for SeenPage { path, sha } in &request.pages {
            if !commits.contains_key(sha) {
                commits.insert(sha, self.find_commit(sha).await?);
            }
            let Some(seen) = commits[sha] else { continue };
            if let Some(Departure { sha, moved_to }) = self.departure(path, seen.seq, up_to).await?
            {
                reply.departed.push(DeletedFile { path: path.clone(), sha, moved_to });
            }
        }
        Ok(reply)
    }

    /// `None` if the page that had this path at `seen` has it at `up_to` too.
    pub(super) async fn departure(
        &self,
        path: &PagePath,
        seen: Seq,
        up_to: Seq,
    ) -> Result<Option<Departure>> {
        let (mut place, mut since, mut last_move) = (path.clone(), seen, None);
        while let Some(removal) = self.index.next_revision(&place, since, up_to, true).await? {
            if let Some(to) = removal.moved_to {
                (place, since, last_move) = (to, removal.seq, Some(removal.commit.sha));
                continue;
            }
            // A page that was put back as it was is still that page.
            let last_blob = removal.previous.and_then(|previous| previous.blob);
            match self.index.next_revision(&place, removal.seq, up_to, false).await? {
                Some(back) if back.blob == last_blob => since = back.seq,
                _ => return Ok(Some(Departure { sha: removal.commit.sha, moved_to: None })),
            }
        }
        Ok(last_move.filter(|_| place != *path).map(|sha| Departure { sha, moved_to: Some(place) }))
    }
}
