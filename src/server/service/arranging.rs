//! Moving, deleting and restoring a page with no checkout, by the plans that `ctx` follows too.

use std::sync::Arc;

use super::trail::LATEST;
use super::{RepoAccess, View};
use crate::model::api::{Code, Commit, MAX_UNDONE_COMMITS, PageQuery};
use crate::model::edit::name_in_fields;
use crate::model::{CommitName, PagePath, Sha};
use crate::server::blocking;
use crate::server::error::{Error, Result};
use crate::tools::store::Plan;

pub enum Arrangement {
    MoveTo(PagePath),
    Delete,
    /// To the version of this commit.
    Restore(CommitName),
}

/// What last happened at a path.
pub struct Latest {
    pub commit: Commit,
    /// `None` if that commit deleted the page, or moved it away.
    pub bytes: Option<Vec<u8>>,
    pub moved_to: Option<PagePath>,
}

/// An earlier version of a page, as restoring it would store it.
pub struct Earlier {
    pub commit: Commit,
    pub text: String,
    /// The page's commits since, the newest first.
    later: Vec<Commit>,
}

impl View {
    pub async fn latest(&self, path: &PagePath) -> Result<Latest> {
        let last = self.index.revision_at(path, LATEST).await?.ok_or_else(Error::page_not_found)?;
        let bytes = self.git.read(move |git| last.blob.map(|blob| git.blob(blob)).transpose());
        Ok(Latest { bytes: bytes.await?, commit: last.commit, moved_to: last.moved_to })
    }

    pub async fn earlier(&self, path: &PagePath, at: CommitName) -> Result<Earlier> {
        let version = self.find_page(path, &PageQuery { at: Some(at), follow: true }).await?;
        let mut text = String::from_utf8(self.content(&version).await?).map_err(|_| {
            Code::InvalidFile.error("that version is not UTF-8, so it cannot be restored")
        })?;
        let trail = self.trail(path, true).await?;
        if trail.name_at(version.seq) != Some(path) {
            let path = path.clone();
            text = blocking::read(move || Ok(name_in_fields(&text, &path))).await?;
        }
        let commits = trail.commits(LATEST, MAX_UNDONE_COMMITS).await?.into_iter();
        let later = commits.take_while(|(seq, _)| *seq > version.seq).map(|(_, commit)| commit);
        Ok(Earlier { later: later.collect(), commit: version.commit, text })
    }

    /// The deletions of the pages whose names are still free, the newest first.
    pub async fn deletions(&self, skip: usize, limit: usize) -> Result<Vec<(PagePath, Commit)>> {
        Ok(self.index.deletions(skip, limit).await?)
    }

    /// Refuses if the page that had this path at `seen` has been moved or deleted since.
    pub async fn require_in_place(&self, path: &PagePath, seen: Sha) -> Result<()> {
        if self.has_left(path, seen).await? { Err(changed_meanwhile()) } else { Ok(()) }
    }

    /// The page's last change, unless that bars the arrangement of someone who knows it as of `seen`.
    async fn open_to(&self, how: &Arrangement, path: &PagePath, seen: Sha) -> Result<Latest> {
        let latest = self.latest(path).await?;
        // A move takes a teammate's edit along, where the others would drop it.
        match how {
            Arrangement::MoveTo(_) => self.require_in_place(path, seen).await?,
            _ if latest.commit.sha != seen => return Err(changed_meanwhile()),
            _ => {}
        }
        if let Arrangement::MoveTo(to) = how
            && self.index.revision_at(to, LATEST).await?.is_some_and(|it| it.blob.is_some())
        {
            return Err(Code::Overtaken.error(format!("a page has the name {to}; choose another")));
        }
        Ok(latest)
    }
}

impl RepoAccess {
    /// `seen` is the page's last commit when the person decided on this.
    pub async fn arrange(
        &self,
        path: &PagePath,
        seen: Sha,
        how: Arrangement,
        reason: String,
    ) -> Result<()> {
        self.require_edit(path)?;
        if let Arrangement::MoveTo(to) = &how {
            self.require_edit(to)?;
        }
        let how = &how;
        let Latest { commit, bytes, .. } =
            self.read(|view: Arc<View>| async move { view.open_to(how, path, seen).await }).await?;
        let plan = match (how, bytes) {
            (Arrangement::MoveTo(to), Some(bytes)) => Plan::moving(path, to, &bytes),
            (Arrangement::Delete, Some(_)) => Plan::deleting(path),
            (Arrangement::Restore(at), bytes) => {
                let read = |view: Arc<View>| async move { view.earlier(path, at.clone()).await };
                let Earlier { commit, text, later } = self.read(read).await?;
                if bytes.as_deref() == Some(text.as_bytes()) {
                    return Err(Code::Overtaken.error("the page has that text already"));
                }
                let undone = if bytes.is_some() { &later[..] } else { &[] };
                Plan::restoring(path, &commit.sha.short(7), text, undone, false)
            }
            (_, None) => return Err(Error::page_not_found()),
        };
        let message = if reason.trim().is_empty() { plan.summary } else { reason };
        let file = plan.action.into_file(path, Some(commit.sha));
        self.push_whole(message, vec![file]).await.map(drop)
    }
}

fn changed_meanwhile() -> Error {
    Code::Overtaken.error("the page has changed since you opened this form")
}
