//! The history index: SQL tables derived from git, which can be dropped and rebuilt at any time.
//!
//! Each lookup is one statement, and a test holds that none scans a table.

mod catalogue;
mod commits;
mod disputes;
mod embedding;
mod fingerprint;
mod freshness;
mod integrity;
mod lineage;
mod links;
mod packed;
pub mod packs;
mod parse;
mod passage;
mod pictures;
#[cfg(test)]
mod query_plans;
mod reasons;
mod retirements;
mod revisions;
mod scrub;
mod search;
mod undos;
mod usage;
mod write;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use futures_util::{Stream, TryStreamExt};
use libsqlite3_sys as ffi;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::SqliteSynchronous;
use tokio::sync::Mutex;

pub use disputes::DisputedSection;
pub use embedding::{ListedPage, PassageKey};
pub use fingerprint::Fingerprint;
pub use integrity::{Gap, State};
pub use lineage::TracedSection;
pub use parse::{ParsedCommit, Texts};
pub use revisions::{Arrival, Predecessor, PulledRevision, Revision, Span};
pub use search::Search;
pub use undos::DeclaredUndo;
pub use usage::Headings;

use super::error::Error;
use super::limits::index_lookups;
use super::sqlite::{Db, Reader, code_of};
use crate::model::api::Code;
use crate::model::{RepoId, Sha};

const MIGRATIONS: &[&str] = &[
    include_str!("../../../migrations/index/0001_history.sql"),
    include_str!("../../../migrations/index/0002_packs.sql"),
    include_str!("../../../migrations/index/0003_lineage.sql"),
    include_str!("../../../migrations/index/0004_push_ids.sql"),
    include_str!("../../../migrations/index/0005_sightings.sql"),
    include_str!("../../../migrations/index/0006_provenance.sql"),
    include_str!("../../../migrations/index/0007_traces.sql"),
    include_str!("../../../migrations/index/0008_undos.sql"),
    include_str!("../../../migrations/index/0009_retirements.sql"),
    include_str!("../../../migrations/index/0010_confirmations.sql"),
    include_str!("../../../migrations/index/0011_pictures.sql"),
    include_str!("../../../migrations/index/0012_reasons.sql"),
];

/// Raise this whenever the same commits would be indexed differently.
const PARSER_VERSION: i64 = 21;

/// SQLite keeps no queue for its write lock: a process that waits looks again about this much later.
const SERVERS_TURN: Duration = Duration::from_millis(26);

/// A commit's place in its repo's first-parent history, counted from 1.
pub type Seq = i64;

/// A commit, by place and by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub seq: Seq,
    pub sha: Sha,
}

#[derive(Clone)]
pub struct Index {
    db: Arc<Db>,
    /// Between the slices of a long write; `None` if nobody else writes, and slices would only cost.
    pause: Option<Duration>,
    /// When the next scrub may begin. Whoever scrubs holds this.
    rested_at: Arc<Mutex<Instant>>,
}

/// The rows of one repo. No query made through it can see another's.
#[derive(Clone)]
pub struct RepoIndex {
    db: Arc<Db>,
    pause: Option<Duration>,
    repo: i64,
}

impl Index {
    /// Opens the index, starting an empty one in place of a damaged or outdated one.
    pub async fn open(path: &Path) -> Result<Self, Error> {
        match Self::open_as_is(path).await {
            // Opening reads no repo's rows, so any fault is the whole file's.
            Err(error) if matches!(error.code, Code::IndexRebuilding | Code::RowsDamaged) => {
                tracing::warn!(%error, "rebuilding the index");
                Self::create(path).await
            }
            opened => opened,
        }
    }

    /// Starts an empty index in place of whatever is at `path`.
    pub async fn create(path: &Path) -> Result<Self, Error> {
        // The log goes first: beside a new database it would be taken for that one's.
        for extension in ["db-wal", "db-shm", "db"] {
            match fs::remove_file(path.with_extension(extension)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
                _ => {}
            }
        }
        Self::open_as_is(path).await
    }

    /// Opens the index, and fails on a damaged or outdated one.
    pub async fn open_as_is(path: &Path) -> Result<Self, Error> {
        // After a power cut this mode may lose the last commits, which git then supplies again.
        let db = Db::open(path, SqliteSynchronous::Normal, index_lookups(), MIGRATIONS)
            .await
            .map_err(|error| match error {
                MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => {
                    Failure(error).into()
                }
                other_schema => damaged(other_schema),
            })?;
        let rested_at = Arc::new(Mutex::new(Instant::now()));
        let index = Self { db: Arc::new(db), pause: Some(Duration::ZERO), rested_at };
        let failure = match index.parser_version().await {
            Ok(PARSER_VERSION) => return Ok(index),
            Ok(other) => {
                damaged(anyhow::anyhow!("it was made by parser {other}, not {PARSER_VERSION}"))
            }
            Err(failure) => failure.into(),
        };
        index.close().await;
        Err(failure)
    }

    /// For a process that shares the file with a running server, whose pushes must get their turns.
    pub fn beside_server(self) -> Self {
        Self { pause: Some(SERVERS_TURN), ..self }
    }

    /// For a process that has the file to itself, and writes one repo at a time.
    pub fn alone(self) -> Self {
        Self { pause: None, ..self }
    }

    async fn parser_version(&self) -> Result<i64> {
        let stored = sqlx::query_scalar("SELECT version FROM parser")
            .fetch_optional(&mut *self.db.reader().await?)
            .await?;
        if stored.is_none() {
            self.db
                .write(sqlx::query("INSERT INTO parser VALUES (?)").bind(PARSER_VERSION))
                .await?;
        }
        Ok(stored.unwrap_or(PARSER_VERSION))
    }

    pub async fn repo(&self, id: &RepoId) -> Result<RepoIndex> {
        let repo = match self.number_of(id).await? {
            Some(repo) => repo,
            None => {
                let mut tx = self.db.begin().await?;
                let insert = "INSERT INTO repos (name) VALUES (?) ON CONFLICT DO UPDATE SET name = name RETURNING id";
                let repo = sqlx::query_scalar(insert).bind(id).fetch_one(&mut *tx).await?;
                tx.commit().await?;
                repo
            }
        };
        Ok(self.rows_of(repo))
    }

    pub async fn has(&self, id: &RepoId) -> Result<bool> {
        Ok(self.number_of(id).await?.is_some())
    }

    async fn number_of(&self, id: &RepoId) -> Result<Option<i64>> {
        let query = sqlx::query_scalar("SELECT id FROM repos WHERE name = ?").bind(id);
        Ok(query.fetch_optional(&mut *self.db.reader().await?).await?)
    }

    fn rows_of(&self, repo: i64) -> RepoIndex {
        RepoIndex { db: self.db.clone(), pause: self.pause, repo }
    }

    /// Drops every row of a repo.
    pub async fn forget(&self, id: &RepoId) -> Result<()> {
        self.repo(id).await?.forget().await
    }

    /// Hands a repo's rows to another id, unless that has rows already.
    pub async fn rename(&self, old: &RepoId, new: &RepoId) -> Result<()> {
        let update = sqlx::query("UPDATE OR IGNORE repos SET name = ? WHERE name = ?");
        self.db.write(update.bind(new).bind(old)).await?;
        Ok(())
    }

    /// Writes the file anew, without the gaps that a history's outdated rows have left in it.
    pub async fn compact(&self) {
        if let Err(error) = self.rewrite().await {
            tracing::warn!(%error, "cannot compact the index, which works all the same");
        }
    }

    pub async fn check_writable(&self) -> Result<()> {
        Ok(self.db.check_writable().await?)
    }

    pub async fn close(&self) {
        self.db.close().await;
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.db, &other.db)
    }
}

impl RepoIndex {
    /// Whether the index that these rows were in has been replaced.
    pub fn is_closed(&self) -> bool {
        self.db.is_closed()
    }

    async fn reader(&self) -> sqlx::Result<Reader<'_>> {
        self.db.reader_for(self.repo).await
    }
}

/// A failed query. Unlike one on the accounts, it may be cured by rebuilding.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Failure(#[from] sqlx::Error);

type Result<T, E = Failure> = std::result::Result<T, E>;

impl From<Failure> for Error {
    fn from(Failure(error): Failure) -> Self {
        use sqlx::Error::{ColumnDecode, Decode, PoolClosed, RowNotFound};
        // SQLite has no code for a schema that lacks something, and that is every repo's fault.
        let message = error.as_database_error().map_or("", |error| error.message());
        if message.starts_with("no such table") || message.starts_with("no such column") {
            return damaged(error);
        }
        match (code_of(&error), &error) {
            // A closed pool means that another request found the damage first.
            (Some(ffi::SQLITE_CORRUPT | ffi::SQLITE_NOTADB), _) | (_, PoolClosed) => damaged(error),
            (Some(ffi::SQLITE_CONSTRAINT | ffi::SQLITE_ERROR), _)
            | (_, ColumnDecode { .. } | Decode(_) | RowNotFound) => rows_damaged().because(error),
            (Some(ffi::SQLITE_INTERRUPT), _) => {
                let message = "the search took too long; give it fewer or rarer words";
                Code::SearchTimeout.error(message)
            }
            _ => error.into(),
        }
    }
}

pub fn rows_damaged() -> Error {
    let message =
        "this repo's part of the history index is damaged; the server's log has the cause";
    Code::RowsDamaged.error(message)
}

/// For the lists that repeat a commit or a text for each section, and so can outgrow their page.
async fn collect_bounded<T>(
    mut rows: impl Stream<Item = sqlx::Result<T>> + Unpin,
    bytes: impl Fn(&T) -> usize,
    advice: &str,
) -> Result<Vec<T>, Error> {
    const MOST_MIB: usize = 32;
    let (mut found, mut total) = (Vec::new(), 0);
    while let Some(row) = rows.try_next().await.map_err(Failure)? {
        total += size_of::<T>() + bytes(&row);
        if total > MOST_MIB << 20 {
            let message = format!("this answer would be over {MOST_MIB} MiB; {advice}");
            return Err(Code::ReplyTooLarge.error(message));
        }
        found.push(row);
    }
    Ok(found)
}

/// Reads a column that holds JSON.
fn from_json<T: serde::de::DeserializeOwned>(column: &str) -> sqlx::Result<T> {
    serde_json::from_str(column).map_err(sqlx::Error::decode)
}

fn damaged(cause: impl Into<anyhow::Error>) -> Error {
    let message = "the history index is damaged or outdated, and is being rebuilt";
    Code::IndexRebuilding.error(message).because(cause)
}
