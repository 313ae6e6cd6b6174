use std::path::Path;

use sqlx::Connection;

use super::members::set_role;
use super::record::RepoRecord;
use super::{Accounts, User, now};
use crate::model::api::{Code, DEFAULT_KEEP_DAYS, Role};
use crate::model::run::Digest;
use crate::model::{RepoId, fold};
use crate::server::error::{Error, Result};
use crate::server::sqlite;

impl Accounts {
    /// Registers a repo and its owner. `put_in_place` runs once the id is known to be free, and
    /// while no other process can take it.
    pub async fn add_repo(
        &self,
        id: &RepoId,
        owner: Option<&User>,
        git_access: Option<bool>,
        put_in_place: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let insert = sqlx::query(
            "INSERT INTO repos (id, created_at, git_access) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        );
        if insert.bind(id).bind(now()).bind(git_access).execute(&mut *tx).await?.rows_affected()
            == 0
        {
            return Err(Error::repo_exists());
        }
        if let Some(owner) = owner {
            set_role(&mut tx, id, &owner.id, Role::Owner).await?;
        }
        put_in_place.await?;
        self.publish(tx).await
    }

    /// The old id's row stays, and leads to the new one. A repo may take one of its old ids again.
    pub async fn rename_repo(&self, old: &RepoId, new: &RepoId) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let free = sqlx::query("DELETE FROM repos WHERE id = ?2 AND renamed_to = ?1");
        free.bind(old).bind(new).execute(&mut *tx).await?;
        let insert = sqlx::query(
            "INSERT INTO repos (id, created_at, folder, git_access)
         SELECT ?2, created_at, coalesce(folder, id), git_access FROM repos
         WHERE id = ?1 AND renamed_to IS NULL AND erase_at IS NULL ON CONFLICT DO NOTHING",
        );
        if insert.bind(old).bind(new).execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(Code::RepoExists
                .error(format!("the id {new} is in use, or is reserved since it once was")));
        }
        let hand_over = sqlx::query(
            "UPDATE repos SET renamed_to = ?2 WHERE id = ?1 OR renamed_to = ?1;
         UPDATE members SET repo_id = ?2 WHERE repo_id = ?1;
         UPDATE invites SET repo_id = ?2 WHERE repo_id = ?1;
         UPDATE grants SET repo_id = ?2 WHERE repo_id = ?1;
         UPDATE activity SET repo_id = ?2 WHERE repo_id = ?1;
         UPDATE checks SET repo_id = ?2 WHERE repo_id = ?1;
         UPDATE stale_sections SET repo_id = ?2 WHERE repo_id = ?1;
         UPDATE dismissals SET repo_id = ?2 WHERE repo_id = ?1;
         UPDATE protected SET repo_id = ?2 WHERE repo_id = ?1;
         UPDATE deleted_packs SET repo_id = ?2 WHERE repo_id = ?1",
        );
        hand_over.bind(old).bind(new).execute(&mut *tx).await?;
        self.publish(tx).await
    }

    /// With no time, brings it back, unless it has been erased.
    pub async fn delete_repo(&self, id: &RepoId, erase_at: Option<i64>) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let update = sqlx::query(
            "UPDATE repos SET erase_at = ? WHERE id = ? AND renamed_to IS NULL AND NOT erased",
        );
        if update.bind(erase_at).bind(id).execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(Code::RepoNotFound.error(format!("{id} has been renamed or erased")));
        }
        sqlx::query("DELETE FROM invites WHERE repo_id = ?").bind(id).execute(&mut *tx).await?;
        sqlx::query("DELETE FROM grants WHERE repo_id = ?").bind(id).execute(&mut *tx).await?;
        self.publish(tx).await
    }

    /// Says whether it was still due. Its members' rows stay, so that they can be told what became of it.
    pub async fn mark_erased(&self, id: &RepoId) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        let mark = sqlx::query("UPDATE repos SET erased = 1 WHERE id = ? AND erase_at <= ?");
        if mark.bind(id).bind(now()).execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        let forget = sqlx::query(
            "DELETE FROM activity WHERE repo_id = ?1;
         DELETE FROM protected WHERE repo_id = ?1;
         DELETE FROM checks WHERE repo_id = ?1;
         DELETE FROM stale_sections WHERE repo_id = ?1;
         DELETE FROM dismissals WHERE repo_id = ?1;
         DELETE FROM deleted_packs WHERE repo_id = ?1",
        );
        forget.bind(id).execute(&mut *tx).await?;
        super::usage::erase(&mut tx, id).await?;
        self.publish(tx).await.map(|()| true)
    }

    /// With no time, it is no longer among the deleted.
    pub async fn delete_pack(
        &self,
        id: &RepoId,
        hash: Digest,
        erase_at: Option<i64>,
    ) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let change = sqlx::query(
            "DELETE FROM deleted_packs WHERE repo_id = ?1 AND hash = ?2;
         INSERT INTO deleted_packs SELECT ?1, ?2, ?3 WHERE ?3 IS NOT NULL",
        );
        change.bind(id).bind(hash.hex()).bind(erase_at).execute(&mut *tx).await?;
        self.publish(tx).await
    }

    pub async fn set_git_access(&self, id: &RepoId, is_on: bool) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let update = sqlx::query("UPDATE repos SET git_access = ? WHERE id = ?");
        update.bind(is_on).bind(id).execute(&mut *tx).await?;
        self.publish(tx).await
    }

    pub async fn set_protected(&self, id: &RepoId, paths: &[&str], is_on: bool) -> Result<()> {
        let mut tx = self.db.begin().await?;
        for path in paths {
            let change = sqlx::query(
                "DELETE FROM protected WHERE repo_id = ?1 AND folded = ?2;
             INSERT INTO protected SELECT ?1, ?2, ?3 WHERE ?4",
            );
            change.bind(id).bind(fold(path)).bind(path).bind(is_on).execute(&mut *tx).await?;
        }
        self.publish(tx).await
    }
}

/// When data that is deleted now is to be erased.
pub fn erase_at(keep_days: Option<u16>) -> i64 {
    now() + i64::from(keep_days.unwrap_or(DEFAULT_KEEP_DAYS)) * 24 * 60 * 60
}

/// The folders that a copy of the accounts counts on. The copy is left as it is.
pub async fn folders_in(copy: &Path) -> Result<Vec<String>> {
    let mut db = sqlite::connect(copy).await?;
    let repos = sqlx::query("SELECT * FROM repos")
        .try_map(|row| RepoRecord::of(&row))
        .fetch_all(&mut db)
        .await?;
    db.close().await?;
    Ok(repos.iter().filter(|repo| repo.has_data()).map(|repo| repo.folder.to_string()).collect())
}
