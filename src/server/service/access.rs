//! Who is calling, and which repos they reach.
//!
//! A repo's data is reachable only through a [`RepoAccess`], and only the membership check here
//! makes one. A new route therefore cannot forget the check.

use std::sync::Arc;

use subtle::ConstantTimeEq;

use super::{Service, View, view::Repo};
use crate::{
    model::{RepoId, wire::Role},
    server::{
        accounts::{Directory, User},
        error::{Error, Result},
        secret,
    },
};

/// Someone who showed a valid token, and what the accounts said at that moment.
#[derive(Clone)]
pub struct Caller {
    /// `None` is the shared key.
    user: Option<Arc<User>>,
    directory: Arc<Directory>,
}

impl Caller {
    pub fn user(&self) -> Option<&User> {
        self.user.as_deref()
    }

    pub fn require_user(&self) -> Result<&User> {
        self.user()
            .ok_or_else(|| Error::forbidden("this needs a user's own token, not the shared key"))
    }

    pub(super) fn directory(&self) -> &Directory {
        &self.directory
    }

    pub(super) fn role_in(&self, repo: &RepoId) -> Option<Role> {
        match self.user() {
            Some(user) if !user.is_admin => user.role_in(repo),
            _ => self.directory.has_repo(repo).then_some(Role::Owner),
        }
    }
}

/// Proof that a caller is a member of a repo.
#[derive(Clone)]
pub struct RepoAccess {
    service: Arc<Service>,
    repo: Arc<Repo>,
    role: Role,
}

impl RepoAccess {
    pub fn id(&self) -> &RepoId {
        &self.repo.id
    }

    /// Runs a read on the repo, once its index has caught up with git.
    pub async fn read<T>(&self, read: impl AsyncFn(&View) -> Result<T>) -> Result<T> {
        self.service.recovering(async || read(&*self.service.view(&self.repo).await?).await).await
    }

    /// The repo, for a caller with at least this role.
    pub(super) fn require(&self, role: Role) -> Result<&Arc<Repo>> {
        if self.role < role {
            return Err(Error::forbidden(format!(
                "this needs the role {role} in {}, and yours is {}",
                self.id(),
                self.role
            )));
        }
        Ok(&self.repo)
    }
}

impl Service {
    pub async fn authenticate(&self, token: &str) -> Result<Caller> {
        let directory = self.accounts.directory().await?;
        let user = if let Some(personal) = directory.token(token) {
            self.accounts.note_use(personal);
            Some(personal.user.clone())
        } else if self.is_shared_key(token) {
            None
        } else {
            let user = self.sessions.user_id(token).and_then(|id| directory.user(&id).cloned());
            Some(user.ok_or_else(invalid_token)?)
        };
        Ok(Caller { user, directory })
    }

    fn is_shared_key(&self, token: &str) -> bool {
        // Comparing digests hides the key's length too.
        let same =
            |key: &str| secret::digest(key).as_bytes().ct_eq(secret::digest(token).as_bytes());
        self.config.api_key.as_deref().is_some_and(|key| same(key).into())
    }

    /// The same caller, by what the accounts say now.
    pub(super) async fn refresh(&self, caller: &Caller) -> Result<Caller> {
        let directory = self.accounts.directory().await?;
        let current = |user: &User| directory.user(&user.id).cloned().ok_or_else(invalid_token);
        Ok(Caller { user: caller.user().map(current).transpose()?, directory })
    }

    /// The membership check. To a non-member a repo looks absent.
    pub fn repo(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<RepoAccess> {
        let member = id.parse().ok().and_then(|id| Some((caller.role_in(&id)?, id)));
        let (role, id) = member.ok_or_else(|| {
            Error::not_found(
                "repo_not_found",
                "repo not found: it does not exist, or you are not a member of it",
            )
        })?;
        Ok(RepoAccess { service: self.clone(), repo: self.open_repo(&id), role })
    }
}

fn invalid_token() -> Error {
    Error::unauthenticated("invalid token: it is wrong, expired or revoked")
}
