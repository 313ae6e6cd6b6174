//! What the two SQLite databases share: connecting, migrating and naming failures.

mod readers;
mod rows;

use std::ffi::c_int;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use libsqlite3_sys as ffi;
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::query::Query;
use sqlx::sqlite::{
    SqliteArguments, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous,
    SqliteTypeInfo, SqliteValueRef,
};
use sqlx::{
    ConnectOptions, Connection, Database, Decode, Encode, SqlSafeStr, Sqlite, SqliteConnection,
    SqlitePool, Type,
};
use tokio::sync::{Mutex, MutexGuard, RwLock, RwLockWriteGuard};

pub use readers::Reader;
pub(super) use rows::from_row;
pub use rows::{Values, write_rows};

use self::readers::Readers;
use super::error::Error;
use super::limits::{Limiter, index_searches};
use crate::model::api::Role;
use crate::model::lineage::Mark;
use crate::model::{PagePath, RepoId, Sha};

pub type Transaction = sqlx::Transaction<'static, Sqlite>;

/// How long a write waits for another process to release the database.
const BUSY_TIMEOUT: Duration = Duration::from_secs(3);

/// Makes a connection keep each statement's plan. Otherwise SQLite compiles a statement again
/// whenever a value such as its `LIMIT` is bound, and the plan that is tested is not the one in use.
#[expect(unsafe_code, reason = "sqlx has no way to set this option")]
async fn keep_plans(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    let mut handle = connection.lock_handle().await?;
    let (db, no_reply) = (handle.as_raw_handle().as_ptr(), std::ptr::null_mut::<c_int>());
    // SAFETY: the lock keeps the connection's thread out, and this option takes an int and a pointer.
    unsafe { ffi::sqlite3_db_config(db, ffi::SQLITE_DBCONFIG_ENABLE_QPSG, 1 as c_int, no_reply) };
    Ok(())
}

/// Stops SQLite from counting its memory, for which all connections share a lock at each allocation.
#[expect(unsafe_code, reason = "sqlx has no way to set this option")]
pub fn configure() {
    // SAFETY: the program calls this before it starts any thread, and this option takes an int.
    unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0 as c_int) };
}

/// A database in WAL mode: many readers, and one writer that never blocks them.
pub struct Db {
    readers: Readers,
    /// Apart, so that no lookup waits behind a search.
    searchers: Readers,
    writer: SqlitePool,
    /// Long writes queue here first, so that a short one waits for one slice at most.
    long_queue: Mutex<()>,
    /// Held while a long write has the database's lock.
    long_write: RwLock<()>,
}

/// Kept for as long as one slice of a long write lasts.
pub struct LongTurn<'d> {
    _first_in_queue: MutexGuard<'d, ()>,
    _writing: RwLockWriteGuard<'d, ()>,
}

impl Db {
    /// Opens or creates the database and applies the `migrations` that it lacks, in order.
    pub async fn open(
        path: &Path,
        synchronous: SqliteSynchronous,
        lookups: Limiter,
        migrations: &[&'static str],
    ) -> Result<Self, MigrateError> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .synchronous(synchronous)
            .busy_timeout(BUSY_TIMEOUT)
            .row_buffer_size(512)
            .disable_statement_logging();
        let writer = SqlitePoolOptions::new()
            .max_connections(1)
            .test_before_acquire(false)
            .idle_timeout(None)
            .max_lifetime(None)
            .after_connect(|connection, _| Box::pin(keep_plans(connection)));
        let writing = options.clone().create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
        let reading = options.pragma("query_only", "ON");
        let db = Self {
            writer: writer.connect_with(writing).await?,
            readers: Readers::new(reading.clone(), lookups),
            searchers: Readers::new(reading, index_searches()),
            long_queue: Mutex::default(),
            long_write: RwLock::default(),
        };
        if let Err(error) = migrator(migrations).run(&db.writer).await {
            db.close().await;
            return Err(error);
        }
        Ok(db)
    }

    /// Drop it before asking for another: there are only a few.
    pub async fn reader(&self) -> sqlx::Result<Reader<'_>> {
        self.readers.take(None).await
    }

    /// A reader that counts towards the share of the repo with this number.
    pub async fn reader_for(&self, repo: i64) -> sqlx::Result<Reader<'_>> {
        self.readers.take(Some(&repo.to_string())).await
    }

    /// For a query whose cost depends on the text. It is interrupted once it has run for `limit`,
    /// or when the reader is dropped.
    pub async fn searcher(&self, repo: i64, limit: Duration) -> sqlx::Result<Reader<'_>> {
        const STEPS_BETWEEN_LOOKS: i32 = 1000;
        let mut reader = self.searchers.take(Some(&repo.to_string())).await?;
        let loan = reader.loan();
        let mut handle = reader.lock_handle().await?;
        let deadline = Instant::now() + limit;
        let goes_on = move || loan.strong_count() > 0 && Instant::now() < deadline;
        handle.set_progress_handler(STEPS_BETWEEN_LOOKS, goes_on);
        drop(handle);
        Ok(reader)
    }

    /// Takes the write lock up front: a deferred transaction that meets another writer cannot wait.
    pub async fn begin(&self) -> sqlx::Result<Transaction> {
        self.writer.begin_with("PRAGMA cache_size = -2000; BEGIN IMMEDIATE").await
    }

    /// Runs one query as a transaction of its own, and says how many rows it changed.
    pub async fn write(&self, query: Query<'_, Sqlite, SqliteArguments>) -> sqlx::Result<u64> {
        let mut tx = self.begin().await?;
        let changed = query.execute(&mut *tx).await?.rows_affected();
        tx.commit().await?;
        Ok(changed)
    }

    /// One slice of a long write. It has 32 MiB of cache in place of the usual 2, which the next
    /// [`Self::begin`] gives back.
    pub async fn begin_long(&self) -> sqlx::Result<(LongTurn<'_>, Transaction)> {
        let _first_in_queue = self.long_queue.lock().await;
        let tx = self.writer.begin_with("PRAGMA cache_size = -32000; BEGIN IMMEDIATE").await?;
        Ok((LongTurn { _first_in_queue, _writing: self.long_write.write().await }, tx))
    }

    /// Fails if another process holds the write lock.
    pub async fn check_writable(&self) -> sqlx::Result<()> {
        if self.long_write.try_read().is_err() {
            return Ok(());
        }
        sqlx::raw_sql("BEGIN IMMEDIATE; ROLLBACK").execute(&self.writer).await.map(drop)
    }

    /// Writes the file anew and empties its log, since both keep what has been deleted. It is one
    /// long write.
    pub async fn vacuum(&self) -> sqlx::Result<()> {
        let _first_in_queue = self.long_queue.lock().await;
        let _writing = self.long_write.write().await;
        let vacuumed = sqlx::raw_sql("VACUUM").execute(&self.writer).await;
        // Also after a failure, since the log may by then have filled the disk.
        vacuumed.and(self.empty_log().await)
    }

    async fn empty_log(&self) -> sqlx::Result<()> {
        // Each waits `BUSY_TIMEOUT` for those who are reading the log. Together they outlast a search.
        const TRIES: usize = 5;
        for _ in 0..TRIES {
            let checkpoint = sqlx::query_scalar::<_, bool>("PRAGMA wal_checkpoint(TRUNCATE)");
            let is_in_use = checkpoint.fetch_one(&self.writer).await?;
            if !is_in_use {
                return Ok(());
            }
        }
        Err(io::Error::other("a long read keeps the database's log from being emptied").into())
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.searchers.close().await;
        self.writer.close().await;
    }

    pub fn is_closed(&self) -> bool {
        self.readers.is_closed()
    }
}

/// Writes a consistent copy of a database that may be in use.
pub async fn snapshot(path: &Path, copy: &Path) -> anyhow::Result<()> {
    // SQLite fills an empty file, but may not make one through this connection.
    std::fs::File::options().write(true).create_new(true).mode(0o600).open(copy)?;
    let mut db = connect(path).await?;
    let copy = copy.to_str().ok_or_else(|| anyhow::anyhow!("the path is not UTF-8"))?;
    sqlx::query("VACUUM INTO ?").bind(copy).execute(&mut db).await?;
    Ok(db.close().await?)
}

/// SQLite's own checks of a file's structure and references.
pub async fn check_integrity(path: &Path) -> anyhow::Result<()> {
    let mut db = connect(path).await?;
    let found: Vec<String> =
        sqlx::query_scalar("PRAGMA integrity_check(5)").fetch_all(&mut db).await?;
    anyhow::ensure!(found == ["ok"], "{}", found.join("; "));
    let orphan = sqlx::query_scalar::<_, String>("PRAGMA foreign_key_check");
    if let Some(table) = orphan.fetch_optional(&mut db).await? {
        anyhow::bail!("a row of {table} refers to one that is missing");
    }
    Ok(db.close().await?)
}

pub async fn connect(path: &Path) -> sqlx::Result<SqliteConnection> {
    SqliteConnectOptions::new().filename(path).busy_timeout(BUSY_TIMEOUT).connect().await
}

fn migrator(scripts: &[&'static str]) -> Migrator {
    let numbered = (1..).zip(scripts).map(|(version, script)| {
        Migration::new(version, "".into(), MigrationType::Simple, script.into_sql_str(), false)
    });
    Migrator::with_migrations(numbered.collect())
}

/// SQLite's primary result code.
pub fn code_of(error: &sqlx::Error) -> Option<c_int> {
    Some(error.as_database_error()?.code()?.parse::<c_int>().ok()? & 0xff)
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match code_of(&error) {
            Some(ffi::SQLITE_FULL) => Self::disk_full(error),
            Some(ffi::SQLITE_BUSY | ffi::SQLITE_LOCKED) => {
                Self::unavailable("the server's database is locked by another process", error)
            }
            Some(ffi::SQLITE_IOERR | ffi::SQLITE_READONLY | ffi::SQLITE_CANTOPEN) => {
                Self::unavailable("the server cannot read or write its database", error)
            }
            _ if matches!(error, sqlx::Error::PoolTimedOut) => {
                Self::unavailable("the server's database is busy", error)
            }
            _ => Self::internal(error),
        }
    }
}

/// Lets a validated type be bound and read as a column, checked again on the way out.
macro_rules! column {
    ($type:ty, $raw:ty, $write:expr, $read:expr) => {
        impl Type<Sqlite> for $type {
            fn type_info() -> SqliteTypeInfo {
                <&$raw as Type<Sqlite>>::type_info()
            }
        }

        impl Encode<'_, Sqlite> for $type {
            fn encode_by_ref(
                &self,
                buffer: &mut <Sqlite as Database>::ArgumentBuffer,
            ) -> Result<IsNull, BoxDynError> {
                let write: fn(&Self) -> &$raw = $write;
                <&$raw as Encode<Sqlite>>::encode(write(self), buffer)
            }
        }

        impl<'r> Decode<'r, Sqlite> for $type {
            fn decode(value: SqliteValueRef<'r>) -> Result<Self, BoxDynError> {
                Ok($read(<&$raw as Decode<Sqlite>>::decode(value)?)?)
            }
        }
    };
}

column!(Sha, [u8], Sha::as_bytes, Sha::try_from);
column!(PagePath, str, PagePath::as_str, str::parse);
column!(RepoId, str, RepoId::as_str, str::parse);
column!(Mark, str, |mark| mark.word(), |word| Mark::ALL
    .into_iter()
    .find(|mark| mark.word() == word)
    .ok_or("no mark"));
column!(Role, str, |role| role.as_str(), str::parse);

#[cfg(test)]
mod tests {
    use futures_util::future::try_join_all;
    use futures_util::{FutureExt, StreamExt};

    use super::*;
    use crate::server::limits::index_lookups;

    /// One row at once, and then work without end.
    const ENDLESS: &str = "
        WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i = 1";

    async fn open() -> (Db, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let db =
            Db::open(&folder.path().join("db"), SqliteSynchronous::Off, index_lookups(), &[]).await;
        (db.unwrap(), folder)
    }

    #[tokio::test]
    async fn a_search_is_stopped_at_its_deadline_and_never_holds_up_a_lookup() {
        let (db, _folder) = open().await;
        let mut others = Vec::new();
        for repo in 2..=8 {
            others.push(db.searcher(repo, Duration::ZERO).await.unwrap());
        }
        let mut searcher = db.searcher(1, Duration::ZERO).await.unwrap();
        let error = sqlx::query(ENDLESS).execute(&mut *searcher).await.unwrap_err();
        assert_eq!(code_of(&error), Some(ffi::SQLITE_INTERRUPT));

        let lookup = sqlx::query_scalar::<_, i64>("SELECT 42");
        assert_eq!(lookup.fetch_one(&mut *db.reader().await.unwrap()).await.unwrap(), 42);
    }

    #[tokio::test]
    async fn a_search_that_nobody_waits_for_gives_its_connection_up() {
        let (db, _folder) = open().await;
        let a_year = Duration::from_secs(365 * 24 * 60 * 60);
        let mut searcher = db.searcher(1, a_year).await.unwrap();
        sqlx::query(ENDLESS).fetch(&mut *searcher).next().await.unwrap().unwrap();
        drop(searcher);
        let mut next = db.searcher(1, a_year).await.unwrap();
        let answer = sqlx::query_scalar::<_, i64>("SELECT 42").fetch_one(&mut *next).await;
        assert_eq!(answer.unwrap(), 42);
    }

    #[tokio::test]
    async fn a_repo_that_has_used_its_share_waits_while_another_reads() {
        let (db, _folder) = open().await;
        let _held = try_join_all([1; 4].map(|repo| db.reader_for(repo))).await.unwrap();
        let mut waiting = Box::pin(db.reader_for(1));
        assert!((&mut waiting).now_or_never().is_none());
        db.reader_for(2).await.unwrap();
    }
}
