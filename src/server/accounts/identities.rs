//! Accounts that an identity provider vouches for.

use std::sync::Arc;

use sqlx::Row;

use super::{Accounts, NewUser, User, now, users};
use crate::model::api::Code;
use crate::server::error::{Error, Result};
use crate::server::oidc::Identity;

impl Accounts {
    /// The account of an identity, made on its first sign-in.
    ///
    /// An equal address is not enough to take an account: whoever typed it may still hold a token.
    pub async fn user_for(&self, identity: &Identity) -> Result<Arc<User>> {
        let mut tx = self.db.begin().await?;
        let known =
            sqlx::query_scalar("SELECT user_id FROM identities WHERE issuer = ? AND subject = ?");
        let known: Option<String> =
            known.bind(&identity.issuer).bind(&identity.subject).fetch_optional(&mut *tx).await?;
        if let Some(id) = known {
            tx.rollback().await?;
            return self.enabled_user(&id).await;
        }
        let email = identity.email.as_deref().ok_or_else(|| {
Code::Unauthorized.error("the identity provider gave no verified email address, which a first sign-in needs; the operator may have to set oidc_trust_emails")
})?;
        let namesake = sqlx::query("SELECT id, linkable FROM users WHERE email = ?");
        let id = match namesake.bind(email).fetch_optional(&mut *tx).await? {
            None => {
                let user = NewUser::with_any_name(email, &identity.name)?;
                users::insert(&mut tx, &user).await?
            }
            Some(row) if row.try_get("linkable")? => row.try_get("id")?,
            Some(_) => return Err(not_linked(email)),
        };
        sqlx::query("INSERT INTO identities (issuer, subject, user_id) VALUES (?, ?, ?)")
            .bind(&identity.issuer)
            .bind(&identity.subject)
            .bind(&id)
            .execute(&mut *tx)
            .await?;
        sqlx::query("UPDATE users SET linkable = 0 WHERE id = ?")
            .bind(&id)
            .execute(&mut *tx)
            .await?;
        self.publish(tx).await?;
        self.enabled_user(&id).await
    }

    /// Whether a provider's sign-in leads to this account.
    pub async fn is_linked(&self, user: &User) -> Result<bool> {
        let query =
            sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM identities WHERE user_id = ?)");
        Ok(query.bind(&user.id).fetch_one(&mut *self.db.reader().await?).await?)
    }

    /// Lets the next verified sign-in with the user's address take the account.
    pub async fn allow_link(&self, user: &User) -> Result<()> {
        let update = sqlx::query("UPDATE users SET linkable = 1 WHERE id = ?");
        self.db.write(update.bind(&user.id)).await?;
        Ok(())
    }

    /// It is remembered until it would have expired.
    pub async fn end_session(&self, id: &str, expires_at: i64) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let end = sqlx::query(
            "DELETE FROM ended_sessions WHERE expires_at < ?3;
             INSERT OR IGNORE INTO ended_sessions VALUES (?1, ?2)",
        );
        end.bind(id).bind(expires_at).bind(now()).execute(&mut *tx).await?;
        self.publish(tx).await
    }

    /// Voids all of a user's tokens, sessions and grants.
    pub async fn sign_out_everywhere(&self, user: &User) -> Result<()> {
        let mut tx = self.db.begin().await?;
        sqlx::query("DELETE FROM tokens WHERE user_id = ?1; DELETE FROM grants WHERE user_id = ?1")
            .bind(&user.id)
            .execute(&mut *tx)
            .await?;
        // Times are whole seconds, so this one's sessions go too.
        let update =
            sqlx::query("UPDATE users SET sessions_from = max(sessions_from, ?) + 1 WHERE id = ?");
        update.bind(now()).bind(&user.id).execute(&mut *tx).await?;
        self.publish(tx).await
    }
}

fn not_linked(email: &str) -> Error {
    let advice = "sign in with its token, or ask the operator to run `ctxd user link`";
    Code::AccountNotLinked
        .error(format!("{email} has an account that is not linked to this identity; {advice}"))
}
