//! A person lets an OAuth client into one repo, and the client gets its tokens.

use serde::{Deserialize, Serialize};

use super::{Caller, RepoAccess, Service};
use crate::model::api::Role;
use crate::server::accounts::{Exchange, GrantInfo, Proof};
use crate::server::error::Result;
use crate::server::oauth::{Ask, Client, asks_to_write, scope};

const ACCESS_SECONDS: i64 = 60 * 60;

/// What an access token says. All else is looked up at each request.
#[derive(Serialize, Deserialize)]
pub(super) struct Access {
    pub grant: String,
    /// Whether the client asked only to read, whatever its grant allows.
    pub only_reads: bool,
    exp: i64,
}

#[derive(Serialize)]
pub struct Tokens {
    access_token: String,
    token_type: &'static str,
    expires_in: i64,
    refresh_token: String,
    scope: String,
}

impl RepoAccess {
    /// Returns the code for the client.
    pub async fn allow(&self, client: &Client, ask: &Ask, may_write: bool) -> Result<String> {
        let (now, may_write) = (self.refreshed().await?, may_write && ask.wants_to_write());
        now.require(if may_write { Role::Member } else { Role::Reader })?;
        let user = now.caller().require_user()?;
        self.accounts().add_grant(user, self.id(), (client, ask), may_write).await
    }
}

impl Service {
    /// `scopes` can narrow the access token, and leaves the grant as it is.
    pub async fn exchange(&self, exchange: &Exchange<'_>, scopes: &str) -> Result<Tokens> {
        let renewed = self.accounts.renew_grant(exchange).await?;
        let exp = chrono::Utc::now().timestamp() + ACCESS_SECONDS;
        let only_reads = !asks_to_write(scopes);
        let access = Access { grant: renewed.grant_id, only_reads, exp };
        Ok(Tokens {
            access_token: self.access_tokens.sign(&access)?,
            token_type: "Bearer",
            expires_in: ACCESS_SECONDS,
            refresh_token: renewed.refresh_token,
            scope: scope(renewed.may_write && !only_reads),
        })
    }

    /// What an access token says, if it is genuine and has not expired.
    pub(super) fn access_of(&self, token: &str) -> Option<Access> {
        self.access_tokens.read(token)
    }

    /// Newest first.
    pub async fn grants(&self, caller: &Caller) -> Result<Vec<GrantInfo>> {
        self.accounts.grants_of(caller.require_user()?).await
    }

    pub async fn end_grant(&self, caller: &Caller, id: &str) -> Result<()> {
        self.accounts.end_grants(&self.refresh(caller).await?.require_user()?.id, Some(id)).await
    }

    /// A client ends its own grant, by either of its tokens.
    pub async fn give_up_grant(&self, token: &str) -> Result<()> {
        let id = match self.access_of(token) {
            Some(access) => Some(access.grant),
            None => self.accounts.grant_of(&Proof::Refresh(token)).await?,
        };
        let directory = self.accounts.directory().await?;
        let Some(grant) = id.and_then(|id| directory.grant(&id)) else { return Ok(()) };
        self.accounts.end_grants(&grant.user_id, Some(&grant.id)).await
    }
}
