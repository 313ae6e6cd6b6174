//! What an owner decides about a repo.

use std::time::Duration;

use super::RepoAccess;
use crate::model::api::{Code, Deleted, DeletionQuery, Protected};
use crate::model::{RepoId, fold, protection};
use crate::server::accounts::erase_at;
use crate::server::blocking::to_completion;
use crate::server::error::Result;

/// The accounts are read again after each change, and kept in memory.
const MAX_PROTECTED: usize = 1000;
/// Erasing waits for backups and clones, and goes on after the reply.
const ERASING_PATIENCE: Duration = Duration::from_secs(20);

impl RepoAccess {
    pub fn protected(&self) -> Protected {
        Protected { paths: self.record().protected.values().cloned().collect() }
    }

    pub fn is_protected(&self, path: &str) -> bool {
        protection::covering(path).iter().any(|it| self.record().protected.contains_key(it))
    }

    /// In person, rather than through an agent.
    pub fn may_edit(&self, path: &str) -> bool {
        self.is_owner() || self.may_write() && !self.is_protected(path)
    }

    /// The page or folder need not exist.
    pub async fn protect(&self, path: &str, is_on: bool) -> Result<Protected> {
        let now = self.as_owner().await?;
        protection::check(path)?;
        let rules = &now.record().protected;
        if is_on && rules.len() >= MAX_PROTECTED {
            let advice =
                format!("a repo has at most {MAX_PROTECTED} protected paths; protect a folder");
            return Err(Code::TooManyFiles.error(advice));
        } else if !is_on && !rules.contains_key(&fold(path)) {
            return Err(Code::NotProtected.error(
                match protection::covering(path).iter().find_map(|it| rules.get(it)) {
                    Some(folder) => format!("{path} is protected as part of {folder}"),
                    None => format!("{path} is not protected"),
                },
            ));
        }
        self.accounts().set_protected(self.id(), &[path], is_on).await?;
        Ok(self.refreshed().await?.protected())
    }

    pub async fn rename(&self, new: &str) -> Result<()> {
        self.as_owner().await?;
        self.accounts().rename_repo(self.id(), &new.parse::<RepoId>()?).await
    }

    pub async fn delete(&self, query: &DeletionQuery) -> Result<Deleted> {
        let erase_at = self.confirmed(query).await?;
        self.accounts().delete_repo(self.id(), Some(erase_at)).await?;
        self.deleted(query, erase_at).await
    }

    /// A pack that is deleted already can be given another time.
    pub async fn delete_pack(&self, name: &str, query: &DeletionQuery) -> Result<Deleted> {
        let erase_at = self.confirmed(query).await?;
        let hash = self.hash_of_pack(name).await?;
        self.accounts().delete_pack(self.id(), hash, Some(erase_at)).await?;
        self.deleted(query, erase_at).await
    }

    /// Says when to erase.
    async fn confirmed(&self, DeletionQuery { confirm, keep_days }: &DeletionQuery) -> Result<i64> {
        self.as_owner().await?;
        if confirm != self.id().as_str() {
            let advice = format!("nothing was deleted: confirm with the repo's id, {}", self.id());
            return Err(Code::NotConfirmed.error(advice));
        }
        Ok(erase_at(*keep_days))
    }

    async fn deleted(&self, query: &DeletionQuery, erase_at: i64) -> Result<Deleted> {
        if query.keep_days == Some(0) {
            let service = self.service.clone();
            let erasing = to_completion(async move { service.erase_what_is_due().await });
            tokio::time::timeout(ERASING_PATIENCE, erasing).await.unwrap_or(Ok(()))?;
        }
        Ok(Deleted { erase_at })
    }
}
