//! What users have allowed OAuth clients to do. A grant begins as a code, which its client trades
//! for a refresh token, and each of those for the next.

use std::sync::Arc;

use sqlx::Row;

use super::{Accounts, Grant, User, new_id, now};
use crate::model::RepoId;
use crate::model::api::Code;
use crate::server::error::{Error, Result};
use crate::server::oauth::{Ask, Client, challenge_of};
use crate::server::secret::{self, digest};
use crate::server::sqlite::from_row;

const CODE_SECONDS: i64 = 5 * 60;
const REFRESH_SECONDS: i64 = 90 * 24 * 60 * 60;
const MAX_OF_ONE_USER: i64 = 100;

/// One whose code has been used.
pub struct GrantInfo {
    pub id: String,
    pub repo_id: RepoId,
    pub may_write: bool,
    pub client_name: String,
    pub client_host: String,
    pub created_at: i64,
    pub last_used_at: Option<i64>,
}

from_row!(GrantInfo { id, repo_id, may_write, client_name, client_host, created_at, last_used_at });

/// What a client brings for new tokens.
pub struct Exchange<'e> {
    pub client_id: &'e str,
    /// The repo that it wants them for, if it says.
    pub repo: Option<RepoId>,
    pub proof: Proof<'e>,
}

pub enum Proof<'p> {
    Code { code: &'p str, verifier: &'p str, redirect_uri: Option<&'p str> },
    Refresh(&'p str),
}

pub struct Renewed {
    pub grant_id: String,
    pub may_write: bool,
    pub refresh_token: String,
}

impl Accounts {
    /// Returns the code.
    pub async fn add_grant(
        &self,
        user: &User,
        repo: &RepoId,
        (client, ask): (&Client, &Ask),
        may_write: bool,
    ) -> Result<String> {
        let code = secret::random_hex(32);
        let mut tx = self.db.begin().await?;
        let prune = sqlx::query("DELETE FROM grants WHERE user_id = ? AND expires_at <= ?");
        prune.bind(&user.id).bind(now()).execute(&mut *tx).await?;
        let count = sqlx::query_scalar("SELECT count(*) FROM grants WHERE user_id = ?");
        let held: i64 = count.bind(&user.id).fetch_one(&mut *tx).await?;
        if held >= MAX_OF_ONE_USER {
            return Err(Code::Forbidden.error(format!(
                "you have allowed {MAX_OF_ONE_USER} clients; disconnect one on your tokens page"
            )));
        }
        sqlx::query(
            "INSERT INTO grants (id, user_id, repo_id, may_write, client_digest, client_name,
                 client_host, redirect_digest, challenge, code_digest, created_at, expires_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )
        .bind(new_id())
        .bind(&user.id)
        .bind(repo)
        .bind(may_write)
        .bind(digest(&ask.client_id))
        .bind(&client.name)
        .bind(&client.redirect.host)
        .bind(digest(&ask.redirect_uri))
        .bind(&ask.code_challenge)
        .bind(digest(&code))
        .bind(now())
        .bind(now() + CODE_SECONDS)
        .execute(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(code)
    }

    /// A code or a refresh token that comes twice, or from the wrong hands, has got out. That ends
    /// its grant, since nobody can tell which of its holders is the client.
    pub async fn renew_grant(&self, exchange: &Exchange<'_>) -> Result<Renewed> {
        // Anyone may ask, so a made-up secret must not get as far as the one writer.
        let id = self.grant_of(&exchange.proof).await?.ok_or_else(spent)?;
        let mut tx = self.db.begin().await?;
        let find = sqlx::query("SELECT * FROM grants WHERE id = ? AND expires_at > ?");
        let row = find.bind(&id).bind(now()).fetch_optional(&mut *tx).await?.ok_or_else(spent)?;
        let stored = |column| row.try_get::<Option<&str>, _>(column);
        let holds = |column, text| Ok::<_, Error>(stored(column)? == Some(&digest(text)));
        let (is_right, family) = match exchange.proof {
            Proof::Code { verifier, redirect_uri, .. } => (
                stored("refresh_digest")?.is_none()
                    && stored("challenge")? == Some(&challenge_of(verifier))
                    && redirect_uri.map_or(Ok(true), |uri| holds("redirect_digest", uri))?,
                format!("ctxr_{}", secret::random_hex(16)),
            ),
            Proof::Refresh(token) => (holds("refresh_digest", token)?, family_of(token).to_owned()),
        };
        if !is_right || !holds("client_digest", exchange.client_id)? {
            let (user, repo) = (stored("user_id")?, stored("repo_id")?);
            let client = stored("client_host")?;
            tracing::warn!(user, repo, client, "ended a grant whose code or token was misused");
            sqlx::query("DELETE FROM grants WHERE id = ?").bind(&id).execute(&mut *tx).await?;
            self.publish(tx).await?;
            return Err(spent());
        }
        let repo: RepoId = row.try_get("repo_id")?;
        if exchange.repo.as_ref().is_some_and(|wanted| *wanted != repo) {
            return Err(Code::InvalidTarget.error("this grant is for another repo"));
        }
        let refresh_token = format!("{family}.{}", secret::random_hex(24));
        let update = sqlx::query(
            "UPDATE grants SET family_digest = ?, refresh_digest = ?, expires_at = ? WHERE id = ?",
        );
        let update = update.bind(digest(&family)).bind(digest(&refresh_token));
        update.bind(now() + REFRESH_SECONDS).bind(&id).execute(&mut *tx).await?;
        match exchange.proof {
            Proof::Code { .. } => self.publish(tx).await?,
            // The directory holds nothing that this changes.
            Proof::Refresh(_) => tx.commit().await?,
        }
        Ok(Renewed { grant_id: id, may_write: row.try_get("may_write")?, refresh_token })
    }

    /// The id of the grant that a code or a refresh token is of, or once was.
    pub async fn grant_of(&self, proof: &Proof<'_>) -> Result<Option<String>> {
        let (sql, key) = match *proof {
            Proof::Code { code, .. } => ("SELECT id FROM grants WHERE code_digest = ?", code),
            Proof::Refresh(it) => ("SELECT id FROM grants WHERE family_digest = ?", family_of(it)),
        };
        let query = sqlx::query_scalar(sql).bind(digest(key));
        Ok(query.fetch_optional(&mut *self.db.reader().await?).await?)
    }

    /// Newest first.
    pub async fn grants_of(&self, user: &User) -> Result<Vec<GrantInfo>> {
        let query = sqlx::query_as(
            "SELECT * FROM grants WHERE user_id = ? AND refresh_digest IS NOT NULL AND expires_at > ?
             ORDER BY rowid DESC",
        );
        Ok(query.bind(&user.id).bind(now()).fetch_all(&mut *self.db.reader().await?).await?)
    }

    /// One of a user's grants, or with `None` all of them.
    pub async fn end_grants(&self, user_id: &str, id: Option<&str>) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let delete = sqlx::query("DELETE FROM grants WHERE user_id = ? AND id = coalesce(?, id)");
        delete.bind(user_id).bind(id).execute(&mut *tx).await?;
        self.publish(tx).await
    }

    pub async fn end_all_grants(&self) -> Result<()> {
        let mut tx = self.db.begin().await?;
        sqlx::query("DELETE FROM grants").execute(&mut *tx).await?;
        self.publish(tx).await
    }

    pub fn note_grant_use(self: &Arc<Self>, grant: &Grant) {
        let update = "UPDATE grants SET last_used_at = ? WHERE id = ?";
        self.note_last_use(update, &grant.id, &grant.last_used_at);
    }
}

/// What all the refresh tokens of one grant start with.
fn family_of(refresh_token: &str) -> &str {
    refresh_token.split('.').next().unwrap_or_default()
}

fn spent() -> Error {
    Code::InvalidGrant.error("this code or token is wrong, used, expired or revoked; sign in again")
}
