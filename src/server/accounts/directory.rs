//! A copy in memory of everything that an access check needs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use sqlx::{Connection, Row};

use super::record::{self, RepoRecord, RepoState};
use crate::model::RepoId;
use crate::model::api::{Profile, Role};
use crate::server::error::Result;
use crate::server::secret;
use crate::server::sqlite::Db;

#[derive(Debug)]
pub struct User {
    pub id: String,
    pub email: String,
    pub name: String,
    pub is_admin: bool,
    pub disabled: bool,
    /// Sessions issued before this time are void.
    pub sessions_from: i64,
    roles: HashMap<RepoId, Role>,
}

impl User {
    pub fn role_in(&self, repo: &RepoId) -> Option<Role> {
        self.roles.get(repo).copied()
    }

    pub fn roles(&self) -> impl Iterator<Item = (&RepoId, &Role)> {
        self.roles.iter()
    }

    pub fn profile(&self) -> Profile {
        Profile { id: self.id.clone(), email: self.email.clone(), name: self.name.clone() }
    }
}

pub struct Token {
    pub id: String,
    pub user: Arc<User>,
    /// Ahead of the database by a write that may still be under way; 0 if never used.
    pub(super) last_used_at: AtomicI64,
}

/// What an OAuth client may do for a user.
pub struct Grant {
    pub id: String,
    pub user_id: String,
    pub repo: RepoId,
    pub may_write: bool,
    /// As a token's.
    pub(super) last_used_at: AtomicI64,
}

pub struct Directory {
    pub(super) stamp: u64,
    users: HashMap<String, Arc<User>>,
    /// By digest.
    tokens: HashMap<String, Arc<Token>>,
    tokens_by_id: HashMap<String, Arc<Token>>,
    grants: HashMap<String, Arc<Grant>>,
    /// Every id that has ever been taken.
    repos: BTreeMap<RepoId, RepoRecord>,
    ended_sessions: HashSet<String>,
}

impl Directory {
    pub(super) async fn load(db: &Db, stamp: u64) -> Result<Self> {
        let mut reader = db.reader().await?;
        let mut tx = reader.begin().await?;
        let mut roles = HashMap::<String, HashMap<RepoId, Role>>::new();
        for row in sqlx::query("SELECT * FROM members").fetch_all(&mut *tx).await? {
            let of_user = roles.entry(row.try_get("user_id")?).or_default();
            of_user.insert(row.try_get("repo_id")?, row.try_get("role")?);
        }
        let mut users = HashMap::new();
        for row in sqlx::query("SELECT * FROM users").fetch_all(&mut *tx).await? {
            let user = User {
                id: row.try_get("id")?,
                email: row.try_get("email")?,
                name: row.try_get("name")?,
                is_admin: row.try_get("is_admin")?,
                disabled: row.try_get("disabled")?,
                sessions_from: row.try_get("sessions_from")?,
                roles: roles.remove(row.try_get::<&str, _>("id")?).unwrap_or_default(),
            };
            users.insert(user.id.clone(), Arc::new(user));
        }
        let mut tokens = HashMap::new();
        for row in sqlx::query("SELECT * FROM tokens").fetch_all(&mut *tx).await? {
            let Some(user) = users.get(row.try_get::<&str, _>("user_id")?).cloned() else {
                continue;
            };
            let last_used_at = row.try_get::<Option<i64>, _>("last_used_at")?.unwrap_or(0).into();
            let token = Token { id: row.try_get("id")?, user, last_used_at };
            tokens.insert(row.try_get("digest")?, Arc::new(token));
        }
        let mut grants = HashMap::new();
        let in_use = sqlx::query("SELECT * FROM grants WHERE refresh_digest IS NOT NULL");
        for row in in_use.fetch_all(&mut *tx).await? {
            let grant = Grant {
                id: row.try_get("id")?,
                user_id: row.try_get("user_id")?,
                repo: row.try_get("repo_id")?,
                may_write: row.try_get("may_write")?,
                last_used_at: row.try_get::<Option<i64>, _>("last_used_at")?.unwrap_or(0).into(),
            };
            grants.insert(grant.id.clone(), Arc::new(grant));
        }
        let repos = record::load(&mut tx).await?;
        let ended = sqlx::query_scalar("SELECT id FROM ended_sessions").fetch_all(&mut *tx).await?;
        tx.rollback().await?;
        let tokens_by_id = tokens.values().map(|token| (token.id.clone(), token.clone())).collect();
        Ok(Self {
            stamp,
            users,
            tokens,
            tokens_by_id,
            grants,
            repos,
            ended_sessions: ended.into_iter().collect(),
        })
    }

    pub fn token(&self, token: &str) -> Option<&Arc<Token>> {
        self.tokens.get(&secret::digest(token))
    }

    pub fn token_by_id(&self, id: &str) -> Option<&Arc<Token>> {
        self.tokens_by_id.get(id)
    }

    pub fn grant(&self, id: &str) -> Option<&Arc<Grant>> {
        self.grants.get(id)
    }

    pub fn users(&self) -> impl Iterator<Item = &User> {
        self.users.values().map(AsRef::as_ref)
    }

    pub fn user(&self, id: &str) -> Option<&Arc<User>> {
        self.users.get(id)
    }

    pub fn user_by_email(&self, email: &str) -> Option<&Arc<User>> {
        self.users.values().find(|user| user.email.eq_ignore_ascii_case(email.trim()))
    }

    pub fn has_users(&self) -> bool {
        !self.users.is_empty()
    }

    pub fn has_ended(&self, session: &str) -> bool {
        self.ended_sessions.contains(session)
    }

    /// Under this id, and not deleted.
    pub fn has_repo(&self, id: &RepoId) -> bool {
        self.record(id).is_some_and(|repo| repo.state == RepoState::Live)
    }

    pub fn record(&self, id: &RepoId) -> Option<&RepoRecord> {
        self.repos.get(id)
    }

    /// In order of id.
    pub fn records(&self) -> impl Iterator<Item = (&RepoId, &RepoRecord)> {
        self.repos.iter()
    }

    /// The live ones, in order of id.
    pub fn repos(&self) -> impl Iterator<Item = (&RepoId, &RepoRecord)> {
        self.records().filter(|(_, repo)| repo.state == RepoState::Live)
    }

    pub fn former_ids(&self, id: &RepoId) -> impl Iterator<Item = &RepoId> {
        let renamed = RepoState::RenamedTo(id.clone());
        self.records().filter(move |(_, repo)| repo.state == renamed).map(|(former, _)| former)
    }
}
