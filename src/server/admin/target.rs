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
        staged.repo().with(Handle::verify).with_context(|| {
            format!(
                "cannot read the history of {id}; run `git fsck` there, or import a fresh clone"
            )
        })?;
        let summary = index_repo(&self.index, id, &staged.repo()).await;
        if summary.is_err() {
            self.index.forget(id).await?;
        }
        let summary = summary.with_context(|| format!("cannot read the history of {id}"))?;
        service::register(&self.accounts, &self.store, staged, id, owner, Some(false)).await?;
        Ok(summary)
    }
}
