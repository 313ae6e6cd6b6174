//! Erases deleted repos and packs, once their time has come. A kill leaves the rest for the next try.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;

use super::Service;
use crate::model::RepoId;
use crate::model::run::Digest;
use crate::server::accounts::{RepoRecord, RepoState};
use crate::server::blocking;
use crate::server::data_root::Lock;
use crate::server::error::Result;

const TICK: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(10 * 60);

impl Service {
    /// Until cancelled. The two are apart, so that a scrub that fails holds up no erasure.
    pub async fn keep_erasing(self: Arc<Self>) {
        tokio::join!(
            keep_trying("erase what was deleted", || self.erase_due_data()),
            keep_trying("scrub the index", || self.scrub_index()),
        );
    }

    /// With its traces in the index.
    pub async fn erase_what_is_due(self: &Arc<Self>) -> Result<()> {
        self.erase_due_data().await.and(self.scrub_index().await)
    }

    /// An index that turns out to be damaged is replaced, which also removes its traces.
    async fn scrub_index(self: &Arc<Self>) -> Result<()> {
        let index = self.index();
        match index.scrub().await {
            Ok(()) => Ok(()),
            Err(failure) => self.mend_index(index, failure.into()).await,
        }
    }

    /// One repo's fault keeps no other's data from going.
    async fn erase_due_data(&self) -> Result<()> {
        let (directory, mut outcome) = (self.accounts.directory().await?, Ok(()));
        for (id, record) in directory.records() {
            let is_due = match record.state {
                RepoState::Deleted { erase_at } => erase_at <= Utc::now().timestamp(),
                RepoState::Erased => self.store.has(&record.folder),
                RepoState::Live | RepoState::RenamedTo(_) => false,
            };
            if is_due {
                outcome = outcome.and(self.erase_repo(id, &record.folder).await);
            } else if !due_packs(record).is_empty() {
                outcome = outcome.and(self.erase_packs(id, &record.folder).await);
            }
        }
        outcome
    }

    async fn erase_repo(&self, id: &RepoId, folder: &RepoId) -> Result<()> {
        let (repo, git) = (self.open_repo(folder), self.store.repo(folder));
        let _alone = (git.without_clones().await, self.turn_of_upkeep().await?);
        // Before the writer's turn, which whoever is adding up counts may be waiting for.
        repo.counter.clear().await;
        let writer = repo.writer().await;
        if self.accounts.mark_erased(id).await? {
            writer.distrust_index();
            self.index().erase(folder).await?;
            repo.vectors.erase().await?;
            let (store, folder) = (self.store.clone(), folder.clone());
            blocking::bulk(move || store.erase(&folder)).await?;
            // Its activity named its pages.
            self.accounts.vacuum().await?;
            tracing::info!(repo = %id, "erased");
        }
        Ok(())
    }

    async fn erase_packs(&self, id: &RepoId, folder: &RepoId) -> Result<()> {
        let (repo, git) = (self.open_repo(folder), self.store.repo(folder));
        let alone = (git.without_clones().await, self.turn_of_upkeep().await?);
        let writer = repo.writer().await;
        // Looked up again: one may have been pushed anew meanwhile.
        let due = self.accounts.directory().await?.record(id).map(due_packs).unwrap_or_default();
        if !due.is_empty() {
            writer.view(self).await?.index.forget_packs().await?;
            self.index().note_traces().await?;
            let hashes = due.clone();
            blocking::bulk(move || git.erase_packs(&hashes).map(|()| drop(alone))).await?;
        }
        for hash in due {
            self.accounts.delete_pack(id, hash, None).await?;
            tracing::info!(repo = %id, pack = hash.short(), "erased");
        }
        Ok(())
    }

    /// Waits for upkeep, and for any backup or check.
    async fn turn_of_upkeep(&self) -> Result<Lock> {
        loop {
            match self.root.try_upkeep()? {
                Some(turn) => return Ok(turn),
                None => tokio::time::sleep(TICK / 10).await,
            }
        }
    }
}

async fn keep_trying<F: Future<Output = Result<()>>>(task: &str, attempt: impl Fn() -> F) {
    loop {
        tokio::time::sleep(TICK).await;
        if let Err(error) = attempt().await {
            tracing::error!(%error, "cannot {task}; will try again");
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }
}

fn due_packs(record: &RepoRecord) -> BTreeSet<Digest> {
    let due = record.deleted_packs.iter().filter(|(_, time)| **time <= Utc::now().timestamp());
    due.map(|(hash, _)| *hash).collect()
}
