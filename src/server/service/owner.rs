//! What an owner decides about a repo.

use std::time::Duration;

use super::RepoAccess;
use crate::model::api::{Code, Deleted, DeletionQuery, EventDetail, Protected, Role};
use crate::model::secret::Leak;
use crate::model::{RepoId, fold, protection};
use crate::server::accounts::{Action, erase_at};
use crate::server::blocking::to_completion;
use crate::server::error::Result;

/// The accounts are read again after each change, and kept in memory.
const MAX_PROTECTED: usize = 1000;
/// Erasing waits for backups and clones, and goes on after the reply.
const ERASING_PATIENCE: Duration = Duration::from_secs(20);
/// A refusal names this many owners.
const NAMED: usize = 3;
const MAX_REASON_CHARS: usize = 500;

pub struct Protection {
    /// The protected paths of pages and folders, the widest first.
    pub rules: Vec<String>,
    /// Whom to ask.
    pub owners: String,
}

impl Protection {
    /// The widest of the folders.
    pub fn folder(&self) -> Option<&str> {
        self.rules.iter().map(String::as_str).find(|rule| rule.ends_with('/'))
    }
}

impl RepoAccess {
    pub fn protected(&self) -> Protected {
        Protected { paths: self.record().protected.values().cloned().collect() }
    }

    pub fn is_protected(&self, path: &str) -> bool {
        protection::covering(path).iter().any(|it| self.record().protected.contains_key(it))
    }

    /// In person, rather than through an agent.
    pub fn may_edit(&self, path: &str) -> bool {
        self.is_owner() || self.may_write() && !self.is_protected(path)
    }

    /// [`Self::may_edit`], or else why not.
    pub fn require_edit(&self, path: &str) -> Result<()> {
        if !self.may_write() {
            let advice = "you may only read this repo; an owner can make you a member";
            return Err(Code::Forbidden.error(advice));
        }
        let Some(bar) = self.protection(path).filter(|_| !self.may_edit(path)) else {
            return Ok(());
        };
        let what = match bar.folder() {
            Some(folder) => format!("the folder {folder}"),
            None => format!("the page {path}"),
        };
        let advice =
            format!("{what} is protected, so only an owner may change it; ask {}", bar.owners);
        Err(Code::Protected.error(advice))
    }

    /// `None` if nothing protects the page.
    pub fn protection(&self, path: &str) -> Option<Protection> {
        let rules = &self.record().protected;
        self.protection_by(protection::covering(path).iter().filter_map(|it| rules.get(it)))
    }

    /// The folders in which the caller may make no page, if there are any.
    pub fn barred_folders(&self) -> Option<Protection> {
        let rules = self.record().protected.values();
        self.protection_by(rules.filter(|rule| rule.ends_with('/') && !self.may_edit(rule)))
    }

    fn protection_by<'r>(&self, rules: impl Iterator<Item = &'r String>) -> Option<Protection> {
        let rules = Vec::from_iter(rules.cloned());
        (!rules.is_empty()).then(|| Protection { rules, owners: self.owners() })
    }

    pub(super) fn owners(&self) -> String {
        let users = self.caller().directory().users();
        let owners =
            users.filter(|user| !user.disabled && user.role_in(self.id()) == Some(Role::Owner));
        let mut owners =
            Vec::from_iter(owners.map(|user| format!("{} <{}>", user.name, user.email)));
        owners.sort();
        owners.truncate(NAMED);
        if owners.is_empty() { "the server's operator".into() } else { owners.join(" or ") }
    }

    /// The page or folder need not exist. There is no commit, so the activity has the reason.
    pub async fn protect(&self, path: &str, is_on: bool, reason: &str) -> Result<Protected> {
        let now = self.as_owner().await?;
        protection::check(path)?;
        if Leak::within(reason).is_some() {
            return Err(Code::Secret.error("the reason seems to hold a secret key; take it out"));
        }
        let rules = &now.record().protected;
        if is_on && rules.len() >= MAX_PROTECTED {
            let advice =
                format!("a repo has at most {MAX_PROTECTED} protected paths; protect a folder");
            return Err(Code::TooManyFiles.error(advice));
        } else if !is_on && !rules.contains_key(&fold(path)) {
            return Err(Code::NotProtected.error(
                match protection::covering(path).iter().find_map(|it| rules.get(it)) {
                    Some(folder) => format!("{path} is protected as part of {folder}"),
                    None => format!("{path} is not protected"),
                },
            ));
        }
        self.accounts().set_protected(self.id(), &[path], is_on).await?;
        if let Some(user) = self.caller().user() {
            let reason = Some(format!("{:.MAX_REASON_CHARS$}", reason.trim()));
            let reason = reason.filter(|reason| !reason.is_empty());
            let detail = EventDetail { paths: vec![path.into()], reason, client: None };
            let action = if is_on { Action::Protect } else { Action::Unprotect };
            self.accounts().record(self.id(), user, action, Some(detail));
        }
        Ok(self.refreshed().await?.protected())
    }

    pub async fn rename(&self, new: &str) -> Result<()> {
        self.as_owner().await?;
        self.accounts().rename_repo(self.id(), &new.parse::<RepoId>()?).await
    }

    pub async fn delete(&self, query: &DeletionQuery) -> Result<Deleted> {
        let erase_at = self.confirmed(query).await?;
        self.accounts().delete_repo(self.id(), Some(erase_at)).await?;
        self.deleted(query, erase_at).await
    }

    /// A pack that is deleted already can be given another time.
    pub async fn delete_pack(&self, name: &str, query: &DeletionQuery) -> Result<Deleted> {
        let erase_at = self.confirmed(query).await?;
        let hash = self.hash_of_pack(name).await?;
        self.accounts().delete_pack(self.id(), hash, Some(erase_at)).await?;
        self.deleted(query, erase_at).await
    }

    /// Says when to erase.
    async fn confirmed(&self, DeletionQuery { confirm, keep_days }: &DeletionQuery) -> Result<i64> {
        self.as_owner().await?;
        if confirm != self.id().as_str() {
            let advice = format!("nothing was deleted: confirm with the repo's id, {}", self.id());
            return Err(Code::NotConfirmed.error(advice));
        }
        Ok(erase_at(*keep_days))
    }

    async fn deleted(&self, query: &DeletionQuery, erase_at: i64) -> Result<Deleted> {
        if query.keep_days == Some(0) {
            let service = self.service.clone();
            let erasing = to_completion(async move { service.erase_what_is_due().await });
            tokio::time::timeout(ERASING_PATIENCE, erasing).await.unwrap_or(Ok(()))?;
        }
        Ok(Deleted { erase_at })
    }
}
