//! Reading pages: one, the list, or all that changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::batches::{batches, parallel_batches, row_batches};
use super::trail::LATEST;
use super::view::Retirements;
use super::{Batches, View};
use crate::model::api::{
    Code, Commit, DeletedFile, KeptOriginal, PageList, PageQuery, PageSummary, PullQuery,
    PullReply, PulledFile,
};
use crate::model::{PagePath, Sha};
use crate::server::error::{Error, Result};
use crate::server::index::{Position, PulledRevision, Revision, Seq};

/// One version of a page, found but not yet read.
pub struct PageVersion {
    pub commit: Commit,
    pub(super) seq: Seq,
    blob: Sha,
}

impl View {
    /// The live pages in order of path, as of one commit. All are listed if `since` is unknown.
    pub async fn pages(&self, query: &PullQuery) -> Result<(PageList, Batches<PageSummary>)> {
        let (mut list, mut since) = (PageList { fingerprint: None, pages: Vec::new() }, 0);
        if let Some(name) = &query.since
            && let Some(commit) = self.find_commit(name).await?
        {
            let live = self.last_versions().await?;
            let commits = live.iter().map(|(path, page)| (path.as_str(), page.commit));
            list.fingerprint = Some(PageList::fingerprint_of(commits));
            since = commit.seq;
        }
        Ok((list, self.pages_changed_after(since, self.retirements().await?)))
    }

    fn pages_changed_after(
        &self,
        since: Seq,
        retirements: Arc<Retirements>,
    ) -> Batches<PageSummary> {
        let (index, at) = (self.index.clone(), self.head().map_or(0, |head| head.seq));
        row_batches(&self.index, usize::MAX, move |last: Option<String>, limit| {
            let (index, retirements) = (index.clone(), retirements.clone());
            async move {
                let pages = index.live_pages([since, at], &last.unwrap_or_default(), limit).await?;
                let keyed = |(path, commit): (String, _)| {
                    let retired = retirements.get(path.as_str()).cloned();
                    (path.clone(), PageSummary { path, commit, retired })
                };
                Ok(pages.into_iter().map(keyed).collect())
            }
        })
    }

    pub async fn find_page(&self, path: &PagePath, query: &PageQuery) -> Result<PageVersion> {
        let missing = |what: &str| match &query.at {
            Some(at) => Code::ShaNotFound.error(format!("{what} not found at {at}")),
            None => Error::page_not_found(),
        };
        let mut seq = LATEST;
        if let Some(at) = &query.at {
            if !at.is_well_formed() {
                return Err(Code::InvalidSha.error("invalid sha: a sha is 4 to 64 hex digits"));
            }
            seq = self.find_commit(at).await?.ok_or_else(|| missing("commit"))?.seq;
        }
        match self.trail(path, query.follow).await?.revision_at(seq).await? {
            Some(Revision { commit, seq, blob: Some(blob), .. }) => {
                Ok(PageVersion { commit, seq, blob })
            }
            _ => Err(missing("page")),
        }
    }

    /// The bytes as they were pushed.
    pub async fn content(&self, page: &PageVersion) -> Result<Vec<u8>> {
        let blob = page.blob;
        self.git.read(move |git| git.blob(blob)).await
    }

    pub async fn originals(&self) -> Result<Batches<KeptOriginal>> {
        let head = self.head().map(|head| head.sha);
        let kept = self
            .git
            .read(move |git| head.map_or(Ok(Vec::new()), |head| git.originals(head)))
            .await?;
        Ok(batches(&self.git, kept, |git, (path, blob)| {
            let original = git.text(Some(blob))?;
            let size = original.len();
            Ok((KeptOriginal { path, original }, size))
        }))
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
                return Err(Code::UnknownSha.error(advice));
            };
            after = commit.seq;
        }
        let (reply, files) = self.changes_between(after, self.listed_head().await?).await?;
        Ok((PullReply { purged: self.purged_since(after), ..reply }, files))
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
        changed.extend(self.redacted_between(after, head.map_or(0, |head| head.seq)).await?);
        changed.sort_by(|a, b| a.path.cmp(&b.path));
        changed.dedup_by(|a, b| a.path == b.path);
        let (live, gone): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|revision| revision.blob.is_some());
        let deleted = gone.into_iter().map(|it| DeletedFile {
            path: it.path,
            sha: it.commit,
            moved_to: it.moved_to,
        });
        let files = parallel_batches(&self.git, live, |git, revision| {
            let (path, content) = (revision.path.to_string(), git.text(revision.blob)?);
            let size = content.len();
            Ok((PulledFile { path, content, sha: Some(revision.commit) }, size))
        });
        let new_head = head.map(|head| head.sha);
        Ok((PullReply { new_head, deleted: deleted.collect(), ..PullReply::default() }, files))
    }

    /// A purge changes a page's text in commits that a client has already pulled.
    async fn redacted_between(&self, after: Seq, up_to: Seq) -> Result<Vec<PulledRevision>> {
        let purges = self.purges.iter().filter(|(seq, _)| (after + 1..=up_to).contains(seq));
        let pages = BTreeSet::from_iter(purges.flat_map(|(_, purge)| &purge.pages));
        if pages.is_empty() {
            return Ok(Vec::new());
        }
        let last = self.index.last_revisions(pages.into_iter()).await?;
        let pulled = |Revision { path, commit, blob, moved_to, .. }| PulledRevision {
            path,
            commit: commit.sha,
            blob,
            moved_to,
        };
        Ok(last.into_iter().filter(|it| it.seq <= after).map(pulled).collect())
    }
}
