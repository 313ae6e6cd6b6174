//! The ways in. Each takes the caller's address, where a failure counts against it.

use std::net::IpAddr;
use std::sync::Arc;

use super::{Caller, Service};
use crate::model::api::{Code, Joined, Session, SignIn, SignUp, SignedUp};
use crate::server::accounts::{NewUser, new_token};
use crate::server::error::Result;
use crate::server::oidc::Provider;

/// How long after a sign-up its form may come again as the second half of a double click.
const DOUBLE_CLICK_SECONDS: i64 = 30;

/// The answer to the form that makes an account.
pub struct Welcome {
    pub joined: Joined,
    /// Only the first sending gets it.
    pub token: Option<String>,
    /// Also given to a double click, since the browser drops the first answer.
    pub session: Option<Session>,
}

impl Service {
    pub async fn sign_in(
        &self,
        provider: &Provider,
        proof: &SignIn,
        from: IpAddr,
    ) -> Result<Session> {
        let identity = self.rates.attempt(from, provider.identify(proof)).await?;
        self.sessions.issue(&*self.accounts.user_for(&identity).await?, None)
    }

    /// Trades a personal token for a session, which ends if that token is revoked.
    pub fn start_session(&self, caller: &Caller) -> Result<Session> {
        self.sessions.issue(caller.require_user()?, Some(caller.require_personal_token()?))
    }

    /// Ends the session by which the caller came, and no other.
    pub async fn end_session(&self, caller: &Caller) -> Result<()> {
        let session = caller.session().ok_or_else(|| {
            Code::InvalidSignIn.error("this token is no session; revoke it instead")
        })?;
        self.accounts.end_session(&session.id(), session.exp).await
    }

    /// What an invite key would grant.
    pub async fn invitation(&self, key: &str, from: IpAddr) -> Result<Joined> {
        self.rates.attempt(from, self.accounts.invitation(key)).await
    }

    pub async fn join(&self, caller: &Caller, key: &str, from: IpAddr) -> Result<Joined> {
        let caller = self.refresh(caller).await?;
        self.rates.attempt(from, self.accounts.join(key, caller.require_user()?)).await
    }

    /// Makes an account for someone who was invited. It never touches an existing one.
    pub async fn sign_up(&self, request: &SignUp, from: IpAddr) -> Result<SignedUp> {
        if !self.config.invite_signup {
            let advice = "this server makes no accounts from invites; sign in first, then join";
            return Err(Code::SignupDisabled.error(advice));
        }
        let (user, token) = (NewUser::new(&request.email, &request.name, false)?, new_token());
        let (Joined { repo_id, role }, user) =
            self.rates.attempt(from, self.accounts.sign_up(&request.key, &user, &token)).await?;
        Ok(SignedUp { repo_id, role, token, user: user.profile() })
    }

    /// Signs up and in. The form does not come again once the session that it began has ended.
    pub async fn sign_up_once(
        self: &Arc<Self>,
        request: SignUp,
        key: Option<String>,
        from: IpAddr,
    ) -> Result<Welcome> {
        let service = self.clone();
        let act = async move {
            let SignedUp { repo_id, role, token, .. } = service.sign_up(&request, from).await?;
            let session = service.start_session(&service.authenticate(&token, from).await?)?;
            // Without their signature, a session's claims let nobody in.
            Ok(((Joined { repo_id, role }, service.sessions.read(&session.access_token)), token))
        };
        let ((joined, claims), token) = self.sign_up_form(key).once_with_secret(act).await?;
        let ended = || Code::InvalidSignIn.error("this form has made its account; sign in instead");
        let claims = claims.ok_or_else(ended)?;
        let caller = self.caller_of(claims.clone()).await.map_err(|_| ended())?;
        let user = caller.require_user()?;
        let is_recent = chrono::Utc::now().timestamp() - claims.iat <= DOUBLE_CLICK_SECONDS;
        let session = (token.is_some() || is_recent).then(|| self.sessions.sign(&claims, user));
        Ok(Welcome { joined, token, session: session.transpose()? })
    }
}
