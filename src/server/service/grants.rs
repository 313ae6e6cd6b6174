//! A person lets an OAuth client into one repo, and the client gets its tokens.

use serde::{Deserialize, Serialize};

use super::{Caller, RepoAccess, Service};
use crate::model::api::Role;
use crate::server::accounts::{Exchange, GrantInfo, Proof};
use crate::server::error::Result;
use crate::server::oauth::{Ask, Client, scope};

const ACCESS_SECONDS: i64 = 60 * 60;

/// What an access token says. All else is looked up at each request.
#[derive(Serialize, Deserialize)]
struct Access {
    grant: String,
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
    pub async fn exchange(&self, exchange: &Exchange<'_>) -> Result<Tokens> {
        let renewed = self.accounts.renew_grant(exchange).await?;
        let exp = chrono::Utc::now().timestamp() + ACCESS_SECONDS;
        Ok(Tokens {
            access_token: self.access_tokens.sign(&Access { grant: renewed.grant_id, exp })?,
            token_type: "Bearer",
            expires_in: ACCESS_SECONDS,
            refresh_token: renewed.refresh_token,
            scope: scope(renewed.may_write),
        })
    }

    /// The id of the grant of an access token that is genuine and has not expired.
    pub(super) fn grant_behind(&self, access_token: &str) -> Option<String> {
        self.access_tokens.read(access_token).map(|access: Access| access.grant)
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
        let id = match self.grant_behind(token) {
            Some(id) => Some(id),
            None => self.accounts.grant_of(&Proof::Refresh(token)).await?,
        };
        let directory = self.accounts.directory().await?;
        let Some(grant) = id.and_then(|id| directory.grant(&id)) else { return Ok(()) };
        self.accounts.end_grants(&grant.user_id, Some(&grant.id)).await
    }
}
