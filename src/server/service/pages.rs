//! Reading pages: one, the list, or all that changed.

use super::{
    Batches, View,
    batches::{batches, row_batches},
    trail::LATEST,
};
use crate::{
    model::{
        PagePath, Sha, ShaPrefix,
        api::{Commit, DeletedFile, PageQuery, PageSummary, PullQuery, PullReply, PulledFile},
    },
    server::{
        error::{Error, Result},
        index::{Position, Revision, Seq},
    },
};

/// One version of a page, found but not yet read.
pub struct PageVersion {
    pub commit: Commit,
    blob: Sha,
}

impl View {
    /// The live pages in order of path, as of one commit.
    pub fn pages(&self) -> Batches<PageSummary> {
        let (index, at) = (self.index.clone(), self.head().map_or(0, |head| head.seq));
        row_batches(&self.index, usize::MAX, move |last: Option<String>, limit| {
            let index = index.clone();
            async move {
                let pages = index.live_pages(at, &last.unwrap_or_default(), limit).await?;
                let keyed =
                    |(path, commit): (String, _)| (path.clone(), PageSummary { path, commit });
                Ok(pages.into_iter().map(keyed).collect())
            }
        })
    }

    pub async fn find_page(&self, path: &PagePath, query: &PageQuery) -> Result<PageVersion> {
        let missing = |what: &str| match &query.at {
            Some(at) => Error::not_found("sha_not_found", format!("{what} not found at {at}")),
            None => Error::page_not_found(),
        };
        let mut seq = LATEST;
        if let Some(at) = &query.at {
            at.parse::<ShaPrefix>()
                .map_err(|error| Error::invalid("invalid_sha", format!("invalid sha: {error}")))?;
            seq = self.find_commit(at).await?.ok_or_else(|| missing("commit"))?.seq;
        }
        match self.trail(path, query.follow).await?.revision_at(seq).await? {
            Some(Revision { commit, blob: Some(blob), .. }) => Ok(PageVersion { commit, blob }),
            _ => Err(missing("page")),
        }
    }

    /// The bytes as they were pushed.
    pub async fn content(&self, page: &PageVersion) -> Result<Vec<u8>> {
        let blob = page.blob;
        self.git.read(move |git| git.blob(blob)).await
    }

    /// The reply with no files yet, and its files. Both are as of one commit, `new_head`.
    pub async fn pull(&self, query: &PullQuery) -> Result<(PullReply, Batches<PulledFile>)> {
        let mut after = 0;
        if let Some(since) = &query.since {
            let Some(commit) = self.find_commit(since).await? else {
                self.require_whole_history()?;
                let advice = format!(
                    "unknown sha: {since} is not a commit of this repo; run 'ctx pull --full'"
                );
                return Err(Error::invalid("unknown_sha", advice));
            };
            after = commit.seq;
        }
        self.changes_between(after, self.head()).await
    }

    pub(super) async fn changes_between(
        &self,
        after: Seq,
        head: Option<Position>,
    ) -> Result<(PullReply, Batches<PulledFile>)> {
        let mut changed = match head {
            Some(head) if head.seq > after => self.index.pulled_between(after, head.seq).await?,
            _ => Vec::new(),
        };
        changed.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let (live, gone): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|revision| revision.blob.is_some());
        let deleted = gone.into_iter().map(|revision| DeletedFile {
            path: revision.path.to_string(),
            sha: revision.commit.to_string(),
            moved_to: revision.moved_to.map(|path| path.to_string()),
        });
        let new_head = head.map(|head| head.sha.to_string()).unwrap_or_default();
        let files = batches(&self.git, live, |git, revision| {
            let content = git.text(revision.blob)?;
            let size = content.len();
            Ok((
                PulledFile {
                    path: revision.path.to_string(),
                    content,
                    sha: revision.commit.to_string(),
                },
                size,
            ))
        });
        Ok((PullReply { new_head, deleted: deleted.collect(), files: Vec::new() }, files))
    }
}
