//! The service's reads, for a thread that may block.

use std::sync::Arc;

use futures_util::TryStreamExt;
use tokio::runtime::Handle;

use crate::model::api::{Code, Commit, HistoryQuery, PageQuery};
use crate::model::citation::Claim;
use crate::model::outcome::Caution;
use crate::model::{CommitName, PageName, PagePath, Sha};
use crate::server::error;
use crate::server::service::{Batches, Located, RepoAccess, View};
use crate::tools::{Declared, Error, Result};

/// The most that a list may take. A tool's reply is made in memory, where the API would stream it.
const MAX_LIST_MIB: usize = 32;

pub struct Repo {
    pub access: RepoAccess,
    pub runtime: Handle,
    pub declared: Declared,
}

/// A page as one commit left it.
pub struct Version {
    pub sha: Sha,
    pub bytes: Vec<u8>,
}

impl Repo {
    pub fn wait<T>(&self, work: impl Future<Output = error::Result<T>>) -> Result<T> {
        Ok(self.runtime.block_on(work)?)
    }

    pub fn view<T, F>(&self, read: impl Fn(Arc<View>) -> F) -> Result<T>
    where
        F: Future<Output = error::Result<T>>,
    {
        self.wait(self.access.read(read))
    }

    /// `None` if no page has ever had the name.
    pub fn look_up(&self, page: &PageName) -> Result<Option<Located>> {
        self.view(async |view| view.locate(page).await)
    }

    pub fn locate(&self, page: &PageName) -> Result<Located> {
        self.look_up(page)?.ok_or_else(|| {
            Error::refused(format!("slug {:?} not found in this repo", page.slug))
                .hint("check the spelling, or find the page with ctx_search")
        })
    }

    /// Whether a folder has pages. A failure counts as no, and shows in the write that follows.
    pub fn has_pages_in(&self, folder: &str) -> bool {
        self.view(async |view| view.has_pages_in(folder).await).unwrap_or(false)
    }

    /// The latest, or as of a commit under whatever name it then had. `None` if there was none.
    pub fn version(&self, path: &PagePath, at: Option<CommitName>) -> Result<Option<Version>> {
        let query = PageQuery { follow: at.is_some(), at };
        self.view(async |view| match view.find_page(path, &query).await {
            Ok(found) => {
                Ok(Some(Version { sha: found.commit.sha, bytes: view.content(&found).await? }))
            }
            Err(error) if matches!(error.code, Code::PageNotFound | Code::ShaNotFound) => Ok(None),
            Err(error) => Err(error),
        })
    }

    pub fn existing(&self, path: &PagePath, at: Option<&str>) -> Result<Version> {
        self.version(path, at.map(Into::into))?.ok_or_else(|| Self::no_version(path, at))
    }

    pub fn no_version(path: &str, at: Option<&str>) -> Error {
        let fault = at.map_or("has been deleted".into(), |at| format!("was not there at {at}"));
        Error::not_found(format!("{path} {fault}"))
            .hint("ctx_history lists its commits, which `at` takes")
    }

    pub fn commits(&self, path: &PagePath, query: &HistoryQuery) -> Result<Vec<Commit>> {
        self.collect(self.view(async |view| view.history(path, query).await)?, Commit::weight)
    }

    /// The sections that are contested, or that a check of the code has reported as stale.
    pub fn cautions(&self, path: &PagePath, text: &str) -> Result<Vec<Caution>> {
        let known = self.view(async |view| view.freshness(vec![path.clone()]).await)?;
        let stale = self.wait(self.access.stale())?;
        let caution = |claim: &Claim| {
            Caution::of(claim, stale.of_claim(path, claim), known.pages.get(path.as_str()))
        };
        Ok(Claim::outlines_in(text).iter().filter_map(caution).collect())
    }

    pub fn collect<T>(&self, mut batches: Batches<T>, bytes: fn(&T) -> usize) -> Result<Vec<T>> {
        let (mut items, mut total) = (Vec::new(), 0);
        while let Some(batch) = self.wait(batches.try_next())? {
            total += batch.iter().map(|item| size_of::<T>() + bytes(item)).sum::<usize>();
            if total > MAX_LIST_MIB << 20 {
                let advice = "give a lower limit, or less detail";
                return Err(Error::refused(format!(
                    "this answer would be over {MAX_LIST_MIB} MiB; {advice}"
                )));
            }
            items.extend(batch);
        }
        Ok(items)
    }
}

impl From<error::Error> for Error {
    fn from(error: error::Error) -> Self {
        // The reply's status is 200 all the same, so the log would not hear of it.
        if error.code.status() >= 500 {
            tracing::error!(%error, "a tool failed");
        }
        Self::refused(error.message)
    }
}
