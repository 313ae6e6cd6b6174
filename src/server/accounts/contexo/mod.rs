//! Taking Contexo's accounts over, any number of times.
//!
//! Each row is taken once and noted in the table `imported`. So another run brings back nothing
//! that was revoked here, and can tell what has since been revoked there.

mod read;

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

pub use read::ContexoAccounts;

use super::invites::LIFETIME_SECONDS;
use super::{Accounts, NewUser, members};
use crate::model::RepoId;
use crate::model::api::Role;
use crate::server::oidc::GOOGLE;
use crate::server::sqlite::from_row;

/// How many rows one run added, and how many it revoked.
#[derive(Default)]
pub struct Taken {
    pub users: usize,
    pub tokens: usize,
    pub members: usize,
    pub invites: usize,
    pub events: usize,
    pub revoked: usize,
}

/// Names one row of the source.
#[derive(PartialEq, Eq, Hash)]
struct RowName {
    kind: String,
    /// The user or repo that it belongs to.
    scope: String,
    key: String,
}

from_row!(RowName { kind, scope, key });

struct Merge<'m> {
    db: &'m mut SqliteConnection,
    repos: &'m BTreeSet<RepoId>,
    earlier: HashSet<RowName>,
    present: HashSet<RowName>,
    users: HashSet<String>,
    taken: Taken,
}

impl Accounts {
    /// Whether this id is, or may become, the repo that Contexo has under it. One that was made
    /// here is not, and Contexo's members must not be let into it.
    pub async fn claim_for_import(&self, id: &RepoId) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        let claim = sqlx::query(
            "INSERT OR IGNORE INTO imported SELECT 'repo', ?1, ''
             WHERE NOT EXISTS (SELECT 1 FROM repos WHERE id = ?1 COLLATE NOCASE)",
        );
        claim.bind(id).execute(&mut *tx).await?;
        let claimed = sqlx::query("SELECT 1 FROM imported WHERE kind = 'repo' AND scope = ?");
        let claimed = claimed.bind(id).fetch_optional(&mut *tx).await?.is_some();
        tx.commit().await?;
        Ok(claimed)
    }

    /// Refuses an address that has another account here: whoever typed it would gain the repos.
    pub async fn check_importable(&self, source: &ContexoAccounts) -> Result<()> {
        let directory = self.directory().await?;
        let mut addresses = HashSet::new();
        for row in &source.users {
            let (id, email) = (text(row, "id")?, text(row, "email")?);
            NewUser::with_any_name(&email, "").with_context(|| format!("the user {email:?}"))?;
            ensure!(
                addresses.insert(email.to_ascii_lowercase()),
                "two of its users have the address {email}, in different case"
            );
            ensure!(
                directory.user_by_email(&email).is_none_or(|user| user.id == id),
                "{email} already has another account here; import into a new data root"
            );
        }
        Ok(())
    }

    /// Takes every user, and what belongs to `repos`, in one transaction.
    pub async fn import(
        &self,
        source: &ContexoAccounts,
        repos: &BTreeSet<RepoId>,
    ) -> Result<Taken> {
        let mut tx = self.db.begin().await?;
        let earlier = sqlx::query_as("SELECT kind, scope, key FROM imported");
        let mut merge = Merge {
            earlier: earlier.fetch_all(&mut *tx).await?.into_iter().collect(),
            db: &mut tx,
            repos,
            present: HashSet::new(),
            users: HashSet::new(),
            taken: Taken::default(),
        };
        for row in &source.users {
            merge.user(row).await.context("in the table users")?;
        }
        for row in &source.tokens {
            merge.token(row).await.context("in the table personal_access_tokens")?;
        }
        for row in &source.members {
            merge.member(row).await.context("in the table repo_members")?;
        }
        for row in &source.invites {
            merge.invite(row).await.context("in the table repo_invite_keys")?;
        }
        for row in &source.activity {
            merge.event(row).await.context("in the table repo_activity")?;
        }
        merge.revoke_missing().await?;
        let taken = merge.taken;
        self.publish(tx).await?;
        Ok(taken)
    }
}

impl Merge<'_> {
    /// Notes that the source has this row, and tells whether that is news.
    async fn is_new(&mut self, kind: &str, scope: &str, key: &str) -> Result<bool> {
        let entry = RowName { kind: kind.into(), scope: scope.into(), key: key.into() };
        let is_new = !self.earlier.contains(&entry);
        self.present.insert(entry);
        if is_new {
            let note = sqlx::query("INSERT INTO imported VALUES (?, ?, ?)");
            note.bind(kind).bind(scope).bind(key).execute(&mut *self.db).await?;
        }
        Ok(is_new)
    }

    /// A row's repo and user, if both are being imported.
    fn owners(&self, row: &SqliteRow, user_column: &str) -> Result<Option<(RepoId, String)>> {
        let (repo, user) = (text(row, "repo_id")?.parse().ok(), text(row, user_column)?);
        let repo = repo.filter(|repo| self.repos.contains(repo) && self.users.contains(&user));
        Ok(repo.map(|repo| (repo, user)))
    }

    async fn user(&mut self, row: &SqliteRow) -> Result<()> {
        let id = text(row, "id")?;
        self.users.insert(id.clone());
        if !self.is_new("user", &id, "").await? {
            return Ok(());
        }
        let user = NewUser::with_any_name(&text(row, "email")?, &text(row, "name")?)?;
        sqlx::query("INSERT INTO users (id, email, name, created_at) VALUES (?, ?, ?, ?)")
            .bind(&id)
            .bind(user.email)
            .bind(user.name)
            .bind(number(row, "created_at")?)
            .execute(&mut *self.db)
            .await?;
        if let Some(subject) = text(row, "google_sub").ok().filter(|subject| !subject.is_empty()) {
            let link =
                sqlx::query("INSERT INTO identities (issuer, subject, user_id) VALUES (?, ?, ?)");
            link.bind(GOOGLE).bind(subject).bind(&id).execute(&mut *self.db).await?;
        }
        self.taken.users += 1;
        Ok(())
    }

    async fn token(&mut self, row: &SqliteRow) -> Result<()> {
        let (id, user) = (text(row, "id")?, text(row, "user_id")?);
        if self.users.contains(&user) && self.is_new("token", &user, &id).await? {
            sqlx::query(
                "INSERT INTO tokens (id, user_id, digest, label, created_at, last_used_at)
                 VALUES (?, ?, ?, ?, ?, nullif(?, 0))",
            )
            .bind(id)
            .bind(user)
            .bind(text(row, "token_hash")?)
            .bind(text(row, "label")?)
            .bind(number(row, "created_at")?)
            .bind(number(row, "last_used_at")?)
            .execute(&mut *self.db)
            .await?;
            self.taken.tokens += 1;
        }
        Ok(())
    }

    async fn member(&mut self, row: &SqliteRow) -> Result<()> {
        if let Some((repo, user)) = self.owners(row, "user_id")?
            && self.is_new("member", repo.as_str(), &user).await?
        {
            sqlx::query(
                "INSERT INTO members (repo_id, user_id, role, added_at) VALUES (?, ?, ?, ?)
                 ON CONFLICT DO NOTHING",
            )
            .bind(repo)
            .bind(user)
            .bind(text(row, "role")?.parse::<Role>()?)
            .bind(number(row, "added_at")?)
            .execute(&mut *self.db)
            .await?;
            self.taken.members += 1;
        }
        Ok(())
    }

    async fn invite(&mut self, row: &SqliteRow) -> Result<()> {
        let id = text(row, "id")?;
        if let Some((repo, user)) = self.owners(row, "created_by")?
            && self.is_new("invite", repo.as_str(), &id).await?
        {
            let created_at = number(row, "created_at")?;
            // Keys from before they could expire have no such time.
            let expires_at = number(row, "expires_at").ok().filter(|&at| at > 0);
            sqlx::query("INSERT INTO invites (id, repo_id, digest, label, role, single_use, created_by, created_at, expires_at)
                 VALUES (?, ?, ?, ?, 'member', 0, ?, ?, ?)").bind(id).bind(repo).bind(text(row, "key_hash")?).bind(text(row, "label")?).bind(user).bind(created_at).bind(expires_at.unwrap_or(created_at.saturating_add(LIFETIME_SECONDS)))
            .execute(&mut *self.db)
            .await?;
            self.taken.invites += 1;
        }
        Ok(())
    }

    async fn event(&mut self, row: &SqliteRow) -> Result<()> {
        if let Some((repo, user)) = self.owners(row, "user_id")?
            && self.is_new("event", repo.as_str(), &number(row, "id")?.to_string()).await?
        {
            sqlx::query(
                "INSERT INTO activity (repo_id, user_id, action, detail, created_at)
                 VALUES (?, ?, ?, nullif(?, ''), ?)",
            )
            .bind(repo)
            .bind(user)
            .bind(text(row, "action")?)
            .bind(text(row, "detail").unwrap_or_default())
            .bind(number(row, "created_at")?)
            .execute(&mut *self.db)
            .await?;
            self.taken.events += 1;
        }
        Ok(())
    }

    async fn revoke_missing(&mut self) -> Result<()> {
        for RowName { kind, scope, key } in self.earlier.difference(&self.present) {
            // What another Contexo server brought is not this one's to revoke.
            let repo = scope.parse().ok().filter(|repo| self.repos.contains(repo));
            let db = &mut *self.db;
            match (kind.as_str(), repo) {
                ("token", _) if self.users.contains(scope) => {
                    sqlx::query("DELETE FROM tokens WHERE id = ?").bind(key).execute(db).await?;
                }
                ("invite", Some(_)) => {
                    sqlx::query("DELETE FROM invites WHERE id = ?").bind(key).execute(db).await?;
                }
                ("member", Some(repo)) => members::remove(db, &repo, key).await?,
                _ => continue,
            }
            let forget =
                sqlx::query("DELETE FROM imported WHERE kind = ? AND scope = ? AND key = ?");
            forget.bind(kind).bind(scope).bind(key).execute(&mut *self.db).await?;
            self.taken.revoked += 1;
        }
        Ok(())
    }
}

fn text(row: &SqliteRow, column: &str) -> Result<String> {
    Ok(row.try_get::<Option<_>, _>(column)?.unwrap_or_default())
}

fn number(row: &SqliteRow, column: &str) -> Result<i64> {
    Ok(row.try_get::<Option<_>, _>(column)?.unwrap_or_default())
}
