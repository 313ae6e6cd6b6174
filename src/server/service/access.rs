//! Who is calling, and which repos they reach.
//!
//! A repo's data is reachable only through a [`RepoAccess`], and only the membership check here
//! makes one. A new route therefore cannot forget the check.

use std::future::ready;
use std::net::IpAddr;
use std::sync::Arc;

use super::session::Claims;
use super::view::{Repo, Summary};
use super::{Service, View};
use crate::model::RepoId;
use crate::model::api::{Code, Role};
use crate::server::accounts::{Accounts, Directory, Grant, RepoRecord, RepoState, Token, User};
use crate::server::error::{Error, Result};
use crate::server::secret;
use crate::server::store::{Author, GitRepo};

/// Someone who showed a valid token, and what the accounts said at that moment.
#[derive(Clone)]
pub struct Caller {
    /// `None` is the shared key.
    user: Option<Arc<User>>,
    credential: Credential,
    directory: Arc<Directory>,
}

#[derive(Clone)]
enum Credential {
    Personal(Arc<Token>),
    Session(Arc<Claims>),
    /// An OAuth client, which acts for its user in one repo and nowhere else, with at most this role.
    Grant(Arc<Grant>, Role),
    SharedKey,
}

impl Caller {
    fn new(credential: Credential, directory: Arc<Directory>) -> Result<Self> {
        let user = match &credential {
            Credential::SharedKey => return Ok(Self { user: None, credential, directory }),
            Credential::Personal(token) => directory.token_by_id(&token.id).map(|now| &now.user),
            Credential::Session(session) => directory.user(&session.sub).filter(|user| {
                session.iat >= user.sessions_from
                    && !directory.has_ended(&session.id())
                    && session.pat.as_ref().is_none_or(|id| directory.token_by_id(id).is_some())
            }),
            Credential::Grant(grant, _) => {
                directory.grant(&grant.id).and_then(|now| directory.user(&now.user_id))
            }
        };
        let user = user.ok_or_else(invalid_token)?.clone();
        if user.disabled {
            return Err(Code::Unauthorized.error("this account is disabled"));
        }
        Ok(Self { user: Some(user), credential, directory })
    }

    /// Gives its id.
    pub(super) fn require_personal_token(&self) -> Result<&str> {
        self.require_user()?;
        match &self.credential {
            Credential::Personal(token) => Ok(&token.id),
            _ => Err(Code::Forbidden.error("this needs a personal token, not a session")),
        }
    }

    /// The id of the personal token that this session ends with, if it is one that does.
    pub fn token_behind_session(&self) -> Option<&str> {
        self.session()?.pat.as_deref()
    }

    pub(super) fn session(&self) -> Option<&Claims> {
        match &self.credential {
            Credential::Session(claims) => Some(claims),
            Credential::Personal(_) | Credential::Grant(..) | Credential::SharedKey => None,
        }
    }

    pub fn user(&self) -> Option<&User> {
        self.user.as_deref()
    }

    /// For all that is done to an account, or in its name outside a repo.
    pub fn require_user(&self) -> Result<&User> {
        if matches!(self.credential, Credential::Grant(..)) {
            return Err(Code::Forbidden.error("this needs a user's own token, not a client's"));
        }
        self.user().ok_or_else(|| {
            Code::Forbidden.error("this needs a user's own token, not the shared key")
        })
    }

    /// For a commit whose request names none.
    pub(super) fn author(&self) -> Author {
        match self.user() {
            Some(user) => Author { name: user.name.clone(), email: user.email.clone() },
            None => Author { name: "shared key".into(), email: "shared-key@ctxd.invalid".into() },
        }
    }

    pub(super) fn directory(&self) -> &Directory {
        &self.directory
    }

    pub(super) fn role_in(&self, repo: &RepoId) -> Option<Role> {
        let own = match self.user() {
            Some(user) if !user.is_admin => user.role_in(repo),
            _ => self.directory.record(repo).map(|_| Role::Owner),
        };
        let Credential::Grant(ref grant, most) = self.credential else { return own };
        own.filter(|_| grant.repo == *repo).map(|own| if own < most { own } else { most })
    }
}

/// Proof that a caller is a member of a repo.
#[derive(Clone)]
pub struct RepoAccess {
    pub(super) service: Arc<Service>,
    id: RepoId,
    repo: Arc<Repo>,
    caller: Caller,
    role: Role,
}

impl RepoAccess {
    pub fn id(&self) -> &RepoId {
        &self.id
    }

    pub(super) fn record(&self) -> &RepoRecord {
        self.caller.directory.record(&self.id).expect("the membership check found it")
    }

    pub(super) fn git(&self) -> GitRepo {
        self.service.store.repo(&self.repo.id)
    }

    pub fn is_owner(&self) -> bool {
        self.role == Role::Owner
    }

    pub fn may_write(&self) -> bool {
        self.role >= Role::Member
    }

    /// Runs a read on the repo, once its index has caught up with git.
    pub async fn read<T, F>(&self, read: impl Fn(Arc<View>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        self.service.read(&self.repo, read).await
    }

    /// The view that a read would get, if it would not have to wait for it.
    pub fn ready_view(&self) -> Option<Arc<View>> {
        self.repo.current_view()
    }

    pub(super) async fn summary(&self) -> Result<Summary> {
        match self.repo.standing_summary() {
            Some(summary) => Ok(summary),
            None => self.read(async |view| view.summary().await).await,
        }
    }

    /// The membership check once more, for after a wait that the caller controls.
    pub async fn refreshed(&self) -> Result<Self> {
        self.service.repo(&self.service.refresh(&self.caller).await?, self.id().as_str())
    }

    /// Looked up again: an owner who was removed while sending a body must change nothing.
    pub(super) async fn as_owner(&self) -> Result<Self> {
        let now = self.refreshed().await?;
        now.require(Role::Owner)?;
        Ok(now)
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub(super) fn accounts(&self) -> &Arc<Accounts> {
        &self.service.accounts
    }

    /// For a route that refuses what it can before it reads a body.
    pub fn require_role(&self, role: Role) -> Result<()> {
        self.require(role).map(drop)
    }

    /// The repo, for a caller with at least this role.
    pub(super) fn require(&self, role: Role) -> Result<&Arc<Repo>> {
        if self.role < role {
            return Err(Code::Forbidden.error(format!(
                "this needs the role {role} in {}, and yours is {}",
                self.id(),
                self.role
            )));
        }
        Ok(&self.repo)
    }
}

impl Service {
    /// [`RepoAccess::read`], for the server's own work.
    pub(super) async fn read<T, F>(
        self: &Arc<Self>,
        repo: &Arc<Repo>,
        read: impl Fn(Arc<View>) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let read = &read;
        let attempt = move || async move {
            loop {
                let view = self.view(repo).await?;
                let answer = read(view.clone()).await;
                // Otherwise it may have met rows that were half written, or half dropped.
                if repo.is_current(&view) {
                    return answer;
                }
            }
        };
        self.recovering(repo, attempt).await
    }

    /// Fails if that session has ended.
    pub(super) async fn caller_of(&self, session: Claims) -> Result<Caller> {
        Caller::new(Credential::Session(session.into()), self.accounts.directory().await?)
    }

    /// Finds whose token this is, and counts the request against their rate limit.
    pub async fn authenticate(&self, token: &str, from: IpAddr) -> Result<Caller> {
        let directory = self.accounts.directory().await?;
        // Personal tokens and sessions cannot be guessed, so they work from a barred address too:
        // one colleague's stale token must not lock an office out.
        let credential = if let Some(personal) = directory.token(token) {
            self.accounts.note_use(personal);
            Credential::Personal(personal.clone())
        } else if let Some(claims) = self.sessions.read(token) {
            Credential::Session(Arc::new(claims))
        } else {
            let is_shared =
                self.config.api_key.as_ref().is_some_and(|key| secret::same(key, token));
            let shared = is_shared.then_some(Credential::SharedKey).ok_or_else(invalid_token);
            self.rates.attempt(from, ready(shared)).await?
        };
        let caller = Caller::new(credential, directory)?;
        self.rates.admit(caller.user().map(|user| &user.id), from)?;
        Ok(caller)
    }

    /// The same at a repo's MCP address. Only this knows the access tokens of OAuth clients.
    pub async fn authenticate_at(
        &self,
        repo: &RepoId,
        token: &str,
        from: IpAddr,
    ) -> Result<Caller> {
        if !self.access_tokens.is_of_kind(token) {
            return self.authenticate(token, from).await;
        }
        // An expired one is no guess, and a hosted client's address is that of many people.
        let directory = self.accounts.directory().await?;
        let access = self.access_of(token).ok_or_else(invalid_token)?;
        let grant = directory.grant(&access.grant).filter(|grant| grant.repo == *repo);
        let grant = grant.ok_or_else(invalid_token)?.clone();
        let most = if grant.may_write && !access.only_reads { Role::Member } else { Role::Reader };
        self.rates.admit(Some(&grant.user_id), from)?;
        self.accounts.note_grant_use(&grant);
        Caller::new(Credential::Grant(grant, most), directory)
    }

    /// The same caller, by what the accounts say now.
    pub(super) async fn refresh(&self, caller: &Caller) -> Result<Caller> {
        Caller::new(caller.credential.clone(), self.accounts.directory().await?)
    }

    /// The membership check. To a non-member a repo looks absent.
    pub fn repo(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<RepoAccess> {
        let absent = || {
            Code::RepoNotFound
                .error("repo not found: it does not exist, or you are not a member of it")
        };
        let id: RepoId = id.parse().map_err(|_| absent())?;
        let record = caller.directory.record(&id).ok_or_else(absent)?;
        let present = if let RepoState::RenamedTo(new) = &record.state { new } else { &id };
        let role = caller.role_in(present).ok_or_else(absent)?;
        match &record.state {
            RepoState::Live => {}
            RepoState::RenamedTo(new) => {
                let news =
                    format!("{id} has been renamed to {new}; run 'ctx remote set-repo {new}'");
                return Err(Code::RepoRenamed.error(news));
            }
            RepoState::Deleted { .. } | RepoState::Erased => {
                return Err(Code::RepoDeleted.error(format!("{id} has been deleted")));
            }
        }
        let repo = self.open_repo(&record.folder);
        Ok(RepoAccess { service: self.clone(), id, repo, caller: caller.clone(), role })
    }
}

fn invalid_token() -> Error {
    Code::Unauthorized.error("invalid token: it is wrong, expired or revoked")
}
