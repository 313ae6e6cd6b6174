//! Making and listing repos.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::view::Summary;
use super::{Caller, Service};
use crate::model::RepoId;
use crate::model::api::{Code, RepoList, RepoSummary};
use crate::server::accounts::{Accounts, User};
use crate::server::blocking;
use crate::server::blocking::to_completion;
use crate::server::error::{Error, Result};
use crate::server::store::{StagedRepo, Store};

impl Service {
    pub async fn list_repos(self: &Arc<Self>, caller: &Caller) -> Result<RepoList> {
        let mut repos = Vec::new();
        for (id, _) in caller.directory().repos() {
            let Ok(repo) = self.repo(caller, id.as_str()) else { continue };
            let (Summary { page_count, last_commit }, fault) = match repo.summary().await {
                Ok(summary) => (summary, None),
                Err(error) => {
                    tracing::error!(repo = %id, %error, "cannot read a repo");
                    (Default::default(), Some(error.message))
                }
            };
            let role = caller.user().and(caller.role_in(id));
            let former_ids = caller.directory().former_ids(id).map(RepoId::to_string).collect();
            repos.push(RepoSummary {
                id: id.to_string(),
                page_count,
                last_commit,
                role,
                fault,
                former_ids,
            });
        }
        Ok(RepoList { repos })
    }

    /// Makes an empty repo, owned by the caller if they are a user.
    pub async fn create_repo(self: &Arc<Self>, caller: &Caller, id: &RepoId) -> Result<()> {
        if caller.directory().record(id).is_some() {
            return Err(Error::repo_exists());
        }
        self.check_space()?;
        let (service, caller, id) = (self.clone(), caller.clone(), id.clone());
        to_completion(async move {
            let store = service.store.clone();
            let staged = blocking::write(move || store.stage()).await?;
            register(&service.accounts, &service.store, staged, &id, caller.user(), None).await
        })
        .await
    }

    /// Makes the repo unless the caller is already in it. Never grants access to an existing one.
    pub async fn ensure_repo(self: &Arc<Self>, caller: &Caller, id: &RepoId) -> Result<()> {
        match self.create_repo(caller, id).await {
            Err(error) if error.code == Code::RepoExists => {
                match self.repo(&self.refresh(caller).await?, id.as_str()) {
                    Err(absent) if absent.code == Code::RepoNotFound => Err(error),
                    found => found.map(drop),
                }
            }
            created => created,
        }
    }

    /// Git is the truth: a history that the accounts do not know of is served, with no members.
    pub(super) async fn adopt_unregistered_repos(&self) -> Result<()> {
        let directory = self.accounts.directory().await?;
        let known = BTreeSet::from_iter(directory.records().map(|(_, repo)| &repo.folder));
        for id in self.store.list()?.iter().filter(|id| !known.contains(id)) {
            let adopted =
                match self.store.repo(id).with(|git| Ok(git.head()?.or(git.packs_head()?))) {
                    Ok(None) => continue,
                    Ok(Some(_)) => self.accounts.add_repo(id, None, None, async { Ok(()) }).await,
                    Err(error) => Err(error),
                };
            match adopted {
                Ok(()) => {
                    tracing::warn!(repo = %id, "found a repo with no members; add them with `ctxd member add`")
                }
                Err(error) => {
                    tracing::error!(repo = %id, %error, "cannot serve a repo found on disk")
                }
            }
        }
        Ok(())
    }
}

/// Gives a staged repository its id and its owner, which makes it reachable.
pub async fn register(
    accounts: &Accounts,
    store: &Store,
    staged: StagedRepo,
    id: &RepoId,
    owner: Option<&User>,
    git_access: Option<bool>,
) -> Result<()> {
    let (store, name) = (store.clone(), id.clone());
    accounts
        .add_repo(id, owner, git_access, blocking::write(move || store.publish(staged, &name)))
        .await
}
