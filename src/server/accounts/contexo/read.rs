//! Reading Contexo's database. Its releases differ in columns, so rows are read by name.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use sqlx::sqlite::{SqliteConnectOptions, SqliteRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Row, SqliteConnection};

const FILES: [&str; 2] = ["contexo.db", "contexo.db-wal"];

#[derive(Default)]
pub struct ContexoAccounts {
    pub(super) users: Vec<SqliteRow>,
    pub(super) tokens: Vec<SqliteRow>,
    pub(super) members: Vec<SqliteRow>,
    pub(super) invites: Vec<SqliteRow>,
    pub(super) activity: Vec<SqliteRow>,
}

impl ContexoAccounts {
    /// Reads a copy made under `scratch`, since even a reader of SQLite writes beside the file.
    pub async fn read(root: &Path, scratch: &Path) -> Result<Self> {
        // A server that only ever had a shared key.
        if !root.join(FILES[0]).exists() {
            return Ok(Self::default());
        }
        let copy = steady_copy(root, scratch)?;
        let options = SqliteConnectOptions::new().filename(copy.path().join(FILES[0]));
        let mut db = options.connect().await?;
        let accounts = Self {
            users: table(&mut db, "users").await?,
            tokens: table(&mut db, "personal_access_tokens").await?,
            members: table(&mut db, "repo_members").await?,
            invites: table(&mut db, "repo_invite_keys").await?,
            activity: table(&mut db, "repo_activity").await?,
        };
        db.close().await?;
        Ok(accounts)
    }

    /// The ids of the repos that have members.
    pub fn repos(&self) -> impl Iterator<Item = String> {
        self.members.iter().filter_map(|row| row.try_get("repo_id").ok())
    }
}

/// Recent rows may be only in the log, and it fits the database only if neither changed meanwhile.
fn steady_copy(root: &Path, scratch: &Path) -> Result<tempfile::TempDir> {
    let state = || {
        FILES.map(|name| {
            fs::metadata(root.join(name)).ok().map(|file| (file.len(), file.modified().ok()))
        })
    };
    for _ in 0..10 {
        let (copy, before) = (tempfile::tempdir_in(scratch)?, state());
        for name in FILES.iter().filter(|name| root.join(name).exists()) {
            // Not `fs::copy`, which would keep a read-only mode.
            let mut source = fs::File::open(root.join(name)).context(*name)?;
            std::io::copy(&mut source, &mut fs::File::create(copy.path().join(name))?)?;
        }
        if state() == before {
            return Ok(copy);
        }
    }
    bail!("it keeps changing; stop Contexo first")
}

/// No rows, if this release of Contexo did not have the table yet.
async fn table(db: &mut SqliteConnection, name: &'static str) -> Result<Vec<SqliteRow>> {
    let exists = sqlx::query("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?");
    if exists.bind(name).fetch_optional(&mut *db).await?.is_none() {
        return Ok(Vec::new());
    }
    let select = AssertSqlSafe(format!("SELECT * FROM {name} ORDER BY rowid"));
    Ok(sqlx::query(select).fetch_all(db).await?)
}
