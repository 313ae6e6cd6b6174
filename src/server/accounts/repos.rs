use std::path::Path;

use sqlx::Connection;

use super::members::set_role;
use super::{Accounts, User, now};
use crate::model::RepoId;
use crate::model::api::Role;
use crate::server::error::{Error, Result};
use crate::server::sqlite;

impl Accounts {
    /// Registers a repo and its owner. `put_in_place` runs once the id is known to be free, and
    /// while no other process can take it.
    pub async fn add_repo(
        &self,
        id: &RepoId,
        owner: Option<&User>,
        put_in_place: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let insert =
            sqlx::query("INSERT INTO repos (id, created_at) VALUES (?, ?) ON CONFLICT DO NOTHING");
        if insert.bind(id).bind(now()).execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(Error::repo_exists());
        }
        if let Some(owner) = owner {
            set_role(&mut tx, id, &owner.id, Role::Owner).await?;
        }
        put_in_place.await?;
        self.publish(tx).await
    }
}

/// The repos in a copy of the accounts, which is left as it is.
pub async fn repos_in(copy: &Path) -> Result<Vec<String>> {
    let mut db = sqlite::connect(copy).await?;
    let repos = sqlx::query_scalar("SELECT id FROM repos").fetch_all(&mut db).await?;
    db.close().await?;
    Ok(repos)
}
