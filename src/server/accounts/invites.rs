use std::sync::Arc;

use sqlx::sqlite::SqliteRow;
use sqlx::{FromRow, Row, SqliteConnection};

use super::{Accounts, NewUser, User, members, new_id, now, tokens, users};
use crate::model::RepoId;
use crate::model::api::{Code, Invite, Joined, MintedInvite, NewInvite, Role};
use crate::server::error::Result;
use crate::server::secret;

pub(super) const LIFETIME_SECONDS: i64 = 7 * 24 * 60 * 60;

/// An invite that can be used now.
struct Usable {
    id: String,
    repo: RepoId,
    role: Role,
}

impl FromRow<'_, SqliteRow> for Invite {
    fn from_row(row: &SqliteRow) -> sqlx::Result<Self> {
        let admitted: Option<&str> = row.try_get("admitted")?;
        Ok(Self {
            id: row.try_get("id")?,
            label: row.try_get("label")?,
            created_at: row.try_get("created_at")?,
            expires_at: row.try_get("expires_at")?,
            role: row.try_get("role")?,
            single_use: row.try_get("single_use")?,
            uses: row.try_get("uses")?,
            created_by: row.try_get("created_by")?,
            admitted: admitted.unwrap_or_default().lines().map(str::to_owned).collect(),
        })
    }
}

impl Accounts {
    pub async fn mint_invite(
        &self,
        repo: &RepoId,
        by: &User,
        new: &NewInvite,
    ) -> Result<MintedInvite> {
        let created_at = now();
        let key = Invite {
            id: new_id(),
            label: tokens::checked_label(&new.label)?.to_owned(),
            created_at,
            expires_at: created_at + LIFETIME_SECONDS,
            role: new.role.unwrap_or_default(),
            single_use: new.single_use,
            uses: 0,
            created_by: by.id.clone(),
            admitted: Vec::new(),
        };
        let token = format!("ctxi_{}", secret::random_hex(24));
        let insert = sqlx::query("INSERT INTO invites (id, repo_id, digest, label, role, single_use, created_by, created_at, expires_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)").bind(&key.id).bind(repo).bind(secret::digest(&token)).bind(&key.label).bind(key.role).bind(key.single_use).bind(&by.id).bind(key.created_at).bind(key.expires_at);
        self.db.write(insert).await?;
        Ok(MintedInvite { key, token })
    }

    /// The invites that can still be used, newest first.
    pub async fn invites(&self, repo: &RepoId) -> Result<Vec<Invite>> {
        let query = sqlx::query_as(
            "SELECT i.*, group_concat(a.user_id, char(10)) AS admitted
             FROM invites i LEFT JOIN admissions a ON a.invite_id = i.id
             WHERE repo_id = ? AND expires_at > ? AND NOT (single_use AND uses)
             GROUP BY i.rowid ORDER BY i.rowid DESC",
        );
        Ok(query.bind(repo).bind(now()).fetch_all(&mut *self.db.reader().await?).await?)
    }

    /// Those that end if this member is given `role`, or with `None` is removed.
    pub async fn invites_ending_with(
        &self,
        repo: &RepoId,
        user_id: &str,
        role: Option<Role>,
    ) -> Result<Vec<Invite>> {
        let mut invites = self.invites(repo).await?;
        invites.retain(|invite| invite.ends_with(user_id, role));
        Ok(invites)
    }

    pub async fn revoke_invite(&self, repo: &RepoId, id: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM invites WHERE id = ? AND repo_id = ?");
        if self.db.write(delete.bind(id).bind(repo)).await? == 0 {
            return Err(Code::InviteNotFound.error("this repo has no such invite"));
        }
        Ok(())
    }

    /// What a key would grant, without using it.
    pub async fn invitation(&self, key: &str) -> Result<Joined> {
        let invite = find(&mut *self.db.reader().await?, key).await?;
        Ok(Joined { repo_id: invite.repo.to_string(), role: invite.role })
    }

    pub async fn join(&self, key: &str, user: &User) -> Result<Joined> {
        let mut tx = self.db.begin().await?;
        let invite = find(&mut tx, key).await?;
        let joined = admit(&mut tx, &invite, &user.id).await?;
        self.publish(tx).await?;
        Ok(joined)
    }

    /// Makes an account with its first token and its membership, or none of them.
    pub async fn sign_up(
        &self,
        key: &str,
        user: &NewUser,
        token: &str,
    ) -> Result<(Joined, Arc<User>)> {
        let mut tx = self.db.begin().await?;
        // The key first: only someone who was invited learns which addresses have accounts.
        let invite = find(&mut tx, key).await?;
        let id = users::insert(&mut tx, user).await?;
        tokens::insert(&mut tx, &id, tokens::FIRST_LABEL, token).await?;
        let joined = admit(&mut tx, &invite, &id).await?;
        self.publish(tx).await?;
        Ok((joined, self.enabled_user(&id).await?))
    }
}

async fn find(db: &mut SqliteConnection, key: &str) -> Result<Usable> {
    let query = sqlx::query(
        "SELECT i.id, i.repo_id, i.role, i.expires_at, i.single_use AND i.uses AS spent
         FROM invites i JOIN users u ON u.id = i.created_by WHERE i.digest = ? AND NOT u.disabled",
    );
    let row = query.bind(secret::digest(key.trim())).fetch_optional(db).await?;
    let row = row.ok_or_else(|| {
        Code::InviteNotFound.error("invite key not found: it is wrong or was revoked")
    })?;
    let gone =
        |code: Code, why| Err(code.error(format!("invite key {why}; ask an owner for a new one")));
    if row.try_get("spent")? {
        gone(Code::InviteUsed, "already used")
    } else if row.try_get::<i64, _>("expires_at")? <= now() {
        gone(Code::InviteExpired, "expired")
    } else {
        Ok(Usable {
            id: row.try_get("id")?,
            repo: row.try_get("repo_id")?,
            role: row.try_get("role")?,
        })
    }
}

/// An invite never lowers a role, and is not used up by someone who gains nothing from it.
async fn admit(db: &mut SqliteConnection, invite: &Usable, user_id: &str) -> Result<Joined> {
    let held = members::role(db, &invite.repo, user_id).await?;
    let role = held.map_or(invite.role, |held| held.max(invite.role));
    if held != Some(role) {
        members::set_role(db, &invite.repo, user_id, role).await?;
        let count = sqlx::query(
            "UPDATE invites SET uses = uses + 1 WHERE id = ?1;
             INSERT OR IGNORE INTO admissions (invite_id, user_id) VALUES (?1, ?2)",
        );
        count.bind(&invite.id).bind(user_id).execute(db).await?;
    }
    Ok(Joined { repo_id: invite.repo.to_string(), role })
}
