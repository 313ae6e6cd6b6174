use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use sqlx::SqliteConnection;

use super::directory::Token;
use super::{Accounts, User, new_id, now};
use crate::model::api::{Code, MintedToken, TokenInfo};
use crate::server::error::Result;
use crate::server::secret;
use crate::server::sqlite::from_row;

/// A token's last use is recorded to within this many seconds, so that reads stay reads.
const LAST_USE_PRECISION: i64 = 60;
const MAX_LABEL_CHARS: usize = 200;
pub(super) const FIRST_LABEL: &str = "first token";

pub fn new_token() -> String {
    format!("ctxp_{}", secret::random_hex(24))
}

from_row!(TokenInfo { id, label, created_at, last_used_at });

impl Accounts {
    pub async fn mint_token(&self, user: &User, label: &str) -> Result<MintedToken> {
        let label = checked_label(label)?;
        let token = new_token();
        let mut tx = self.db.begin().await?;
        let pat = insert(&mut tx, &user.id, label, &token).await?;
        self.publish(tx).await?;
        Ok(MintedToken { pat, token })
    }

    /// Newest first.
    pub async fn tokens_of(&self, user: &User) -> Result<Vec<TokenInfo>> {
        let directory = self.directory().await?;
        let query = sqlx::query_as("SELECT * FROM tokens WHERE user_id = ? ORDER BY rowid DESC");
        let mut tokens: Vec<TokenInfo> =
            query.bind(&user.id).fetch_all(&mut *self.db.reader().await?).await?;
        for token in &mut tokens {
            let seen = directory.token_by_id(&token.id).map(|it| it.last_used_at.load(Relaxed));
            token.last_used_at = token.last_used_at.max(seen.filter(|&at| at > 0));
        }
        Ok(tokens)
    }

    pub async fn revoke_token(&self, user: &User, id: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let delete =
            sqlx::query("DELETE FROM tokens WHERE id = ? AND user_id = ?").bind(id).bind(&user.id);
        if delete.execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(Code::TokenNotFound.error("you have no token with that id"));
        }
        self.publish(tx).await
    }

    /// Records in the background that a token was just used.
    pub fn note_use(self: &Arc<Self>, token: &Token) {
        let update = "UPDATE tokens SET last_used_at = ? WHERE id = ?";
        self.note_last_use(update, &token.id, &token.last_used_at);
    }

    pub(super) fn note_last_use(self: &Arc<Self>, sql: &'static str, id: &str, last: &AtomicI64) {
        let (now, before) = (now(), last.load(Relaxed));
        if now - before < LAST_USE_PRECISION || last.swap(now, Relaxed) != before {
            return;
        }
        let (accounts, id) = (self.clone(), id.to_owned());
        tokio::spawn(async move {
            let update = sqlx::query(sql);
            if let Err(error) = accounts.db.write(update.bind(now).bind(id)).await {
                tracing::warn!(%error, "cannot record a token's last use");
            }
        });
    }
}

pub(super) async fn insert(
    db: &mut SqliteConnection,
    user_id: &str,
    label: &str,
    token: &str,
) -> Result<TokenInfo> {
    let info =
        TokenInfo { id: new_id(), label: label.to_owned(), created_at: now(), last_used_at: None };
    sqlx::query(
        "INSERT INTO tokens (id, user_id, digest, label, created_at) VALUES (?, ?, ?, ?, ?)",
    )
    .bind(&info.id)
    .bind(user_id)
    .bind(secret::digest(token))
    .bind(label)
    .bind(info.created_at)
    .execute(db)
    .await?;
    Ok(info)
}

pub fn checked_label(label: &str) -> Result<&str> {
    let label = label.trim();
    if label.chars().count() > MAX_LABEL_CHARS || label.contains(char::is_control) {
        let rule = format!("a label is one line of at most {MAX_LABEL_CHARS} characters");
        return Err(Code::InvalidLabel.error(rule));
    }
    Ok(label)
}
