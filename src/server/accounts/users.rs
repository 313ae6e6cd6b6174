use std::sync::Arc;

use sqlx::SqliteConnection;

use super::{Accounts, User, new_id, now, tokens};
use crate::model::api::Code;
use crate::server::error::Result;

const MAX_FIELD_CHARS: usize = 254;

/// A name and an address that git can record as an author.
pub struct NewUser {
    pub(super) email: String,
    pub(super) name: String,
    is_admin: bool,
}

impl NewUser {
    /// With no name, the part of the address before the `@` serves.
    pub fn new(email: &str, name: &str, is_admin: bool) -> Result<Self> {
        let (email, name) = (email.trim(), name.trim());
        let recordable = |text: &str| {
            text.chars().count() <= MAX_FIELD_CHARS
                && text.contains(char::is_alphanumeric)
                && !text.contains(|c: char| c.is_control() || c == '<' || c == '>')
        };
        let mailbox = email
            .split_once('@')
            .filter(|(mailbox, host)| !mailbox.is_empty() && !host.is_empty())
            .filter(|_| recordable(email) && !email.contains(char::is_whitespace))
            .ok_or_else(|| {
                Code::InvalidEmail.error("an email address looks like name@example.com")
            })?
            .0;
        let name = if name.is_empty() { mailbox } else { name };
        if !recordable(name) {
            let rule = "has a letter or digit, and no '<', '>' or control character";
            return Err(Code::InvalidName
                .error(format!("a name is at most {MAX_FIELD_CHARS} characters, {rule}")));
        }
        Ok(Self { email: email.to_owned(), name: name.to_owned(), is_admin })
    }

    /// For a name from another system, which its bearer cannot be asked to correct.
    pub fn with_any_name(email: &str, name: &str) -> Result<Self> {
        Self::new(email, name, false)
            .or_else(|_| Self::new(email, "", false))
            .or_else(|_| Self::new(email, email, false))
    }
}

impl Accounts {
    /// Makes a user together with their first token.
    pub async fn add_user(&self, user: &NewUser, token: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let id = insert(&mut tx, user).await?;
        tokens::insert(&mut tx, &id, tokens::FIRST_LABEL, token).await?;
        self.publish(tx).await
    }

    pub async fn set_disabled(&self, user: &User, disabled: bool) -> Result<()> {
        let mut tx = self.db.begin().await?;
        // With the key by which they came, they could make another account.
        let update = sqlx::query("UPDATE users SET disabled = ?1 WHERE id = ?2;
             DELETE FROM grants WHERE ?1 AND user_id = ?2;
             DELETE FROM invites WHERE ?1 AND id IN (SELECT invite_id FROM admissions WHERE user_id = ?2)");
        update.bind(disabled).bind(&user.id).execute(&mut *tx).await?;
        self.publish(tx).await
    }

    pub(super) async fn enabled_user(&self, id: &str) -> Result<Arc<User>> {
        let user = self.directory().await?.user(id).filter(|user| !user.disabled).cloned();
        user.ok_or_else(|| Code::UserDisabled.error("this account is disabled"))
    }
}

/// Returns the new user's id.
pub(super) async fn insert(db: &mut SqliteConnection, user: &NewUser) -> Result<String> {
    let id = new_id();
    let inserted = sqlx::query("INSERT INTO users (id, email, name, is_admin, created_at) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING").bind(&id).bind(&user.email).bind(&user.name).bind(user.is_admin).bind(now())
    .execute(db)
    .await?;
    if inserted.rows_affected() == 0 {
        return Err(Code::UserExists.error(format!("{} already has an account", user.email)));
    }
    Ok(id)
}
