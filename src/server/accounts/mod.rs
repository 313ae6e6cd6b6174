//! Users, tokens, repos and memberships: durable, and changed by more than one process.

mod activity;
mod contexo;
mod directory;
mod grants;
mod identities;
mod invites;
mod members;
mod record;
mod repos;
mod review;
mod scrub;
mod stamp;
mod tokens;
mod usage;
mod users;

use std::sync::Arc;

use anyhow::{Context, anyhow};
use parking_lot::{Mutex, RwLock};
use sqlx::migrate::MigrateError;
use sqlx::sqlite::SqliteSynchronous;

pub use activity::Action;
pub use contexo::{ContexoAccounts, Taken};
pub use directory::{Directory, Grant, Token, User};
pub use grants::{Exchange, GrantInfo, Proof};
pub use record::{RepoRecord, RepoState};
pub use repos::{erase_at, folders_in};
pub use tokens::{checked_label, new_token};
pub use usage::{Counts, DAY_SECONDS, Day, KEPT_DAYS, StoredUse, UseChange, today};
pub use users::NewUser;

use self::stamp::Stamp;
use super::blocking::to_completion;
use super::data_root::DataRoot;
use super::error::Result;
use super::limits::account_lookups;
use super::sqlite::{Db, Transaction};

const MIGRATIONS: &[&str] = &[
    include_str!("../../../migrations/accounts/0001_accounts.sql"),
    include_str!("../../../migrations/accounts/0002_teams.sql"),
    include_str!("../../../migrations/accounts/0003_control.sql"),
    include_str!("../../../migrations/accounts/0004_use.sql"),
    include_str!("../../../migrations/accounts/0005_review.sql"),
    include_str!("../../../migrations/accounts/0006_grants.sql"),
];

pub struct Accounts {
    db: Db,
    stamp: Arc<Stamp>,
    directory: RwLock<Arc<Directory>>,
    reloading: tokio::sync::Mutex<()>,
    events: Mutex<Vec<activity::Waiting>>,
    flushing: tokio::sync::Mutex<()>,
    uses: usage::Unsaved,
}

impl Accounts {
    pub async fn open(root: &DataRoot) -> anyhow::Result<Self> {
        let path = root.accounts();
        let db = Db::open(&path, SqliteSynchronous::Full, account_lookups(), MIGRATIONS)
            .await
            .map_err(|error| match error {
                MigrateError::VersionMissing(version) => {
                    anyhow!(
                        "it has schema {version}, and this ctxd knows only {}; upgrade ctxd",
                        MIGRATIONS.len()
                    )
                }
                other => other.into(),
            })
            .with_context(|| format!("cannot open {}", path.display()))?;
        let stamp = Arc::new(Stamp::open(&root.accounts_stamp())?);
        let directory = Directory::load(&db, stamp.read()?).await?;
        Ok(Self {
            db,
            stamp,
            directory: RwLock::new(Arc::new(directory)),
            reloading: Default::default(),
            events: Default::default(),
            flushing: Default::default(),
            uses: Default::default(),
        })
    }

    /// Who may do what, as of now. Costs no SQL unless something has changed.
    pub async fn directory(&self) -> Result<Arc<Directory>> {
        if let Some(directory) = self.directory_at(self.stamp.read()?) {
            return Ok(directory);
        }
        // Boxed, or every request would carry its large future around.
        Box::pin(self.reload()).await
    }

    async fn reload(&self) -> Result<Arc<Directory>> {
        let _reloading = self.reloading.lock().await;
        // Read before the tables, so that a change made meanwhile causes another reload.
        let stamp = self.stamp.read()?;
        if let Some(directory) = self.directory_at(stamp) {
            return Ok(directory);
        }
        let directory = Arc::new(Directory::load(&self.db, stamp).await?);
        *self.directory.write() = directory.clone();
        Ok(directory)
    }

    fn directory_at(&self, stamp: u64) -> Option<Arc<Directory>> {
        let directory = self.directory.read();
        (directory.stamp == stamp).then(|| directory.clone())
    }

    /// Commits a change to the [`Directory`], and tells every process about it.
    async fn publish(&self, tx: Transaction) -> Result<()> {
        let stamp = self.stamp.clone();
        // A task of its own: a caller that hangs up must not leave a revocation unannounced.
        to_completion(async move {
            tx.commit().await?;
            Ok(stamp.renew().await?)
        })
        .await
    }

    pub async fn check_writable(&self) -> Result<()> {
        Ok(self.db.check_writable().await?)
    }

    pub async fn close(&self) {
        self.db.close().await;
    }
}

fn now() -> i64 {
    chrono::Utc::now().timestamp()
}

fn new_id() -> String {
    super::secret::random_hex(16)
}
