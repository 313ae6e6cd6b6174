use anyhow::{Context, Result};

use super::progress::index_repo;
use crate::model::RepoId;
use crate::server::accounts::{Accounts, User};
use crate::server::data_root::DataRoot;
use crate::server::index::Index;
use crate::server::service;
use crate::server::store::{Handle, StagedRepo, Store};

/// The data root that is imported into.
pub struct Target<'r> {
    pub root: &'r DataRoot,
    pub store: Store,
    pub accounts: Accounts,
    pub index: Index,
    /// No server runs on it, so an existing repo may be written to.
    pub alone: bool,
}

impl Target<'_> {
    /// Indexes a copy and makes it a repo, and says what it holds.
    pub async fn adopt(
        &self,
        staged: StagedRepo,
        id: &RepoId,
        owner: Option<&User>,
    ) -> Result<String> {
        let git = staged.repo();
        // Each takes about as long as the other, on a core of its own.
        let (verified, summary) =
            tokio::join!(git.write(Handle::verify), index_repo(&self.index, id, &git));
        if verified.is_err() || summary.is_err() {
            self.index.forget(id).await?;
        }
        let unreadable = || format!("cannot read the history of {id}");
        verified.with_context(|| {
            format!("{}; run `git fsck` there, or import a fresh clone", unreadable())
        })?;
        let summary = summary.with_context(unreadable)?;
        service::register(&self.accounts, &self.store, staged, id, owner, Some(false)).await?;
        Ok(summary)
    }
}
