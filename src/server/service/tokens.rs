//! A user's personal tokens. Each change looks its caller up again: a token that was revoked while
//! the request was arriving must not beget another.

use super::{Caller, Service};
use crate::model::api::{MintedToken, NewToken, TokenList};
use crate::server::accounts::{NewUser, new_token};
use crate::server::data_root::write_private;
use crate::server::error::Result;

/// What revoking a token would do to its owner's ways in.
pub struct RevocationRisk {
    pub is_last: bool,
    /// The one that asks.
    pub ends_session: bool,
    pub has_single_sign_on: bool,
}

impl Service {
    pub async fn mint_token(&self, caller: &Caller, token: &NewToken) -> Result<MintedToken> {
        self.accounts.mint_token(self.refresh(caller).await?.require_user()?, &token.label).await
    }

    /// Newest first.
    pub async fn tokens(&self, caller: &Caller) -> Result<TokenList> {
        Ok(TokenList { pats: self.accounts.tokens_of(caller.require_user()?).await? })
    }

    pub async fn revocation_risk(&self, caller: &Caller, id: &str) -> Result<RevocationRisk> {
        let user = caller.require_user()?;
        Ok(RevocationRisk {
            is_last: self.accounts.tokens_of(user).await?.iter().all(|token| token.id == id),
            ends_session: caller.token_behind_session() == Some(id),
            has_single_sign_on: self.providers.main().is_ok()
                && self.accounts.is_linked(user).await?,
        })
    }

    pub async fn revoke_token(&self, caller: &Caller, id: &str) -> Result<()> {
        self.accounts.revoke_token(self.refresh(caller).await?.require_user()?, id).await
    }

    /// If nobody could sign in, makes an administrator, with its token in the data root.
    pub async fn ensure_administrator(&self, email: &str) -> anyhow::Result<bool> {
        if self.config.api_key.is_some() || self.accounts.directory().await?.has_users() {
            return Ok(false);
        }
        let token = new_token();
        // The file first: an administrator whose token nobody has would lock everyone out.
        write_private(&self.root.admin_token(), &format!("{token}\n"))?;
        self.accounts.add_user(&NewUser::new(email, "admin", true)?, &token).await?;
        Ok(true)
    }
}
