use sqlx::SqliteConnection;

use super::{Accounts, User, now};
use crate::{
    model::{RepoId, wire::Role},
    server::error::{Error, Result},
};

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

    /// Adds a member, or changes their role.
    pub async fn grant(&self, repo: &RepoId, user: &User, role: Role) -> Result<()> {
        let mut tx = self.db.begin().await?;
        set_role(&mut tx, repo, &user.id, role).await?;
        self.publish(tx).await
    }
}

async fn set_role(
    db: &mut SqliteConnection,
    repo: &RepoId,
    user_id: &str,
    role: Role,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO members (repo_id, user_id, role, added_at) VALUES (?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET role = excluded.role",
    )
    .bind(repo)
    .bind(user_id)
    .bind(role)
    .bind(now())
    .execute(db)
    .await?;
    Ok(())
}
