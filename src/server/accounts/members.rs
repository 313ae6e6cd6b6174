use sqlx::SqliteConnection;

use super::{Accounts, User, now};
use crate::model::RepoId;
use crate::model::api::{Code, Member, Role};
use crate::server::error::Result;
use crate::server::sqlite::from_row;

from_row!(Member { user_id, email, name, role, added_at, is_admin, disabled });

impl Accounts {
    /// In the order in which they joined.
    pub async fn members(&self, repo: &RepoId) -> Result<Vec<Member>> {
        let query = sqlx::query_as(
            "SELECT m.user_id, u.email, u.name, m.role, m.added_at, u.is_admin, u.disabled FROM members m
             JOIN users u ON u.id = m.user_id WHERE m.repo_id = ? ORDER BY m.added_at, m.rowid",
        );
        Ok(query.bind(repo).fetch_all(&mut *self.db.reader().await?).await?)
    }

    /// Adds a member, or changes their role. The operator may leave a repo with no owner.
    pub async fn grant(&self, repo: &RepoId, user: &User, role: Role) -> Result<()> {
        let mut tx = self.db.begin().await?;
        set_role(&mut tx, repo, &user.id, role).await?;
        self.publish(tx).await
    }

    /// Changes a member's role, or with `None` removes them. The last owner stays one.
    pub async fn change_member(
        &self,
        repo: &RepoId,
        user_id: &str,
        new: Option<Role>,
    ) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let held = role(&mut tx, repo, user_id).await?;
        let held = held.ok_or_else(|| Code::MemberNotFound.error("that user is not a member"))?;
        if held == Role::Owner && new != Some(Role::Owner) {
            let owners =
                sqlx::query_scalar("SELECT count(*) FROM members WHERE repo_id = ? AND role = ?");
            let owners: i64 = owners.bind(repo).bind(Role::Owner).fetch_one(&mut *tx).await?;
            if owners == 1 {
                let advice = "cannot remove the last owner; make someone else an owner first";
                return Err(Code::LastOwner.error(advice));
            }
        }
        match new {
            Some(role) => set_role(&mut tx, repo, user_id, role).await?,
            None => remove(&mut tx, repo, user_id).await?,
        }
        self.publish(tx).await
    }
}

pub(super) async fn role(
    db: &mut SqliteConnection,
    repo: &RepoId,
    user_id: &str,
) -> Result<Option<Role>> {
    let query = sqlx::query_scalar("SELECT role FROM members WHERE repo_id = ? AND user_id = ?");
    Ok(query.bind(repo).bind(user_id).fetch_optional(db).await?)
}

pub(super) async fn set_role(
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
    .execute(&mut *db)
    .await?;
    if role != Role::Owner {
        withdraw_invites(db, repo, user_id).await?;
    }
    Ok(())
}

pub(super) async fn remove(db: &mut SqliteConnection, repo: &RepoId, user_id: &str) -> Result<()> {
    // They still know the key by which they came. `Invite::ends_with` foretells what goes here.
    let delete = sqlx::query("DELETE FROM members WHERE repo_id = ?1 AND user_id = ?2;
         DELETE FROM grants WHERE repo_id = ?1 AND user_id = ?2;
         DELETE FROM invites WHERE repo_id = ?1 AND id IN (SELECT invite_id FROM admissions WHERE user_id = ?2)");
    delete.bind(repo).bind(user_id).execute(&mut *db).await?;
    withdraw_invites(db, repo, user_id).await
}

/// A former owner must not get back in with a key of their own making.
async fn withdraw_invites(db: &mut SqliteConnection, repo: &RepoId, user_id: &str) -> Result<()> {
    let delete = sqlx::query("DELETE FROM invites WHERE repo_id = ? AND created_by = ?");
    delete.bind(repo).bind(user_id).execute(db).await?;
    Ok(())
}
