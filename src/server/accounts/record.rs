//! What the accounts say of each repo.

use std::collections::BTreeMap;

use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

use crate::model::RepoId;
use crate::model::run::Digest;
use crate::server::error::{Error, Result};

pub struct RepoRecord {
    /// What git and the index call it. Renaming moves no file, so it cannot be left half done.
    pub folder: RepoId,
    pub state: RepoState,
    /// `None` until someone has decided.
    pub git_access: Option<bool>,
    /// By their folded form.
    pub protected: BTreeMap<String, String>,
    /// Each with when it is to be erased.
    pub deleted_packs: BTreeMap<Digest, i64>,
}

#[derive(PartialEq)]
pub enum RepoState {
    Live,
    RenamedTo(RepoId),
    Deleted { erase_at: i64 },
    Erased,
}

impl RepoRecord {
    pub fn has_data(&self) -> bool {
        matches!(self.state, RepoState::Live | RepoState::Deleted { .. })
    }

    /// An older copy of the accounts lacks all but the id.
    pub(super) fn of(row: &SqliteRow) -> sqlx::Result<Self> {
        let number = |column| row.try_get::<Option<i64>, _>(column).ok().flatten();
        let id = |column| row.try_get::<Option<RepoId>, _>(column).ok().flatten();
        let state = match (id("renamed_to"), number("erased"), number("erase_at")) {
            (Some(id), ..) => RepoState::RenamedTo(id),
            (_, Some(1), _) => RepoState::Erased,
            (.., Some(erase_at)) => RepoState::Deleted { erase_at },
            _ => RepoState::Live,
        };
        Ok(Self {
            folder: id("folder").unwrap_or(row.try_get("id")?),
            state,
            git_access: number("git_access").map(|on| on != 0),
            protected: BTreeMap::new(),
            deleted_packs: BTreeMap::new(),
        })
    }
}

pub(super) async fn load(db: &mut SqliteConnection) -> Result<BTreeMap<RepoId, RepoRecord>> {
    let mut repos = BTreeMap::new();
    for row in sqlx::query("SELECT * FROM repos").fetch_all(&mut *db).await? {
        repos.insert(row.try_get("id")?, RepoRecord::of(&row)?);
    }
    for row in sqlx::query("SELECT * FROM protected").fetch_all(&mut *db).await? {
        if let Some(repo) = repos.get_mut(&row.try_get::<RepoId, _>("repo_id")?) {
            repo.protected.insert(row.try_get("folded")?, row.try_get("path")?);
        }
    }
    for row in sqlx::query("SELECT * FROM deleted_packs").fetch_all(db).await? {
        if let Some(repo) = repos.get_mut(&row.try_get::<RepoId, _>("repo_id")?) {
            let hash = row.try_get::<&str, _>("hash")?.parse().map_err(Error::internal)?;
            repo.deleted_packs.insert(hash, row.try_get("erase_at")?);
        }
    }
    Ok(repos)
}
