//! The use cases. Routes and commands only translate to and from these.

mod access;
mod batches;
mod check;
mod chores;
mod diff;
mod history;
mod indexer;
pub mod packs;
mod pages;
mod push;
mod repos;
mod session;
mod sign_in;
mod team;
mod trace;
mod trail;
mod upkeep;
mod view;

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;

pub use access::{Caller, RepoAccess};
pub use batches::Batches;
pub use check::{Checked, check_repo};
pub use history::catalogue::NamedVersion;
pub use indexer::{Indexed, catch_up};
pub use repos::register;
pub use view::{Version, View};

use self::{
    diff::DiffCache,
    session::Sessions,
    view::{Repo, Rows},
};
use super::{
    accounts::Accounts,
    blocking,
    config::Config,
    data_root::{DataRoot, ServerLock},
    error::{Error, Kind, Result},
    index::Index,
    limits::Limits,
    metrics::Metrics,
    oidc::Providers,
    store::Store,
};
use crate::model::RepoId;

pub struct Service {
    pub config: Config,
    pub accounts: Arc<Accounts>,
    pub providers: Providers,
    limits: Limits,
    pub metrics: Metrics,
    root: DataRoot,
    store: Store,
    index: RwLock<Index>,
    replacing_index: tokio::sync::Mutex<()>,
    repos: RwLock<HashMap<RepoId, Arc<Repo>>>,
    diffs: DiffCache,
    sessions: Sessions,
    _lock: ServerLock,
}

impl Service {
    /// Takes the data root for this process. Costs the same however long the histories are.
    pub async fn start(config: Config, root: DataRoot) -> anyhow::Result<Arc<Self>> {
        let lock = root.lock()?;
        let secret = config.session_secret.clone().map_or_else(|| root.session_secret(), Ok)?;
        let service = Arc::new(Self {
            accounts: Arc::new(Accounts::open(&root).await?),
            providers: Providers::new(&config)?,
            limits: Limits::new(&config),
            metrics: Metrics::new(),
            store: Store::new(root.clone()),
            index: RwLock::new(Index::open(&root.index()).await?),
            replacing_index: Default::default(),
            repos: Default::default(),
            diffs: DiffCache::new(config.cache_bytes / 2),
            sessions: Sessions::new(&secret)?,
            config,
            root,
            _lock: lock,
        });
        service.store.clear_abandoned_staging()?;
        service.adopt_unregistered_repos().await?;
        Ok(service)
    }

    /// Brings every repo's index up to git, so that no request has to wait for that.
    pub async fn recover_all(self: Arc<Self>) {
        let Ok(directory) = self.accounts.directory().await else { return };
        for id in directory.repos() {
            let repo = self.open_repo(id);
            if let Err(error) = self.recovering(&repo, async || self.view(&repo).await).await {
                tracing::error!(repo = %id, %error, "cannot index a repo");
            }
        }
    }

    /// Fails if a push would fail for want of working storage.
    pub async fn check_storage(self: &Arc<Self>) -> Result<()> {
        self.check_space()?;
        let store = self.store.clone();
        blocking::read(move || store.check_writable()).await?;
        self.accounts.check_writable().await?;
        self.recovering_index(async || Ok(self.index().check_writable().await?)).await
    }

    /// Fails a little before the disk is full, so that the databases can still be written.
    pub fn check_space(&self) -> Result<()> {
        let (free, reserve) = (self.root.free_bytes()?, self.config.min_free_bytes);
        if free < reserve {
            return Err(Error::disk_full(anyhow::anyhow!(
                "{free} bytes are free, of {reserve} needed"
            )));
        }
        Ok(())
    }

    pub fn render_metrics(&self) -> Result<String> {
        self.metrics.free_bytes.set(self.root.free_bytes()?.try_into().unwrap_or(i64::MAX));
        self.metrics.render()
    }

    pub async fn stop(&self) {
        if let Err(error) = self.accounts.flush_activity().await {
            tracing::warn!(%error, "cannot store the last activity");
        }
        self.index().close().await;
        self.accounts.close().await;
    }

    fn index(&self) -> Index {
        self.index.read().clone()
    }

    /// Runs `attempt`, and if it finds the index or the repo's rows damaged, again on new ones.
    async fn recovering<T>(
        self: &Arc<Self>,
        repo: &Repo,
        attempt: impl AsyncFn() -> Result<T>,
    ) -> Result<T> {
        let rows = repo.rows();
        match self.recovering_index(&attempt).await {
            Err(error) if error.kind == Kind::RowsDamaged && rows != Rows::Rebuilt => {
                repo.condemn_rows(&error);
                attempt().await
            }
            result => result,
        }
    }

    async fn recovering_index<T>(
        self: &Arc<Self>,
        attempt: impl AsyncFn() -> Result<T>,
    ) -> Result<T> {
        let used = self.index();
        match attempt().await {
            Err(error) if error.kind == Kind::IndexDamaged => {
                let service = self.clone();
                to_completion(async move { service.replace_index(&used, &error).await }).await?;
                attempt().await
            }
            result => result,
        }
    }

    async fn replace_index(&self, damaged: &Index, error: &Error) -> Result<()> {
        let _replacing = self.replacing_index.lock().await;
        if self.index().is(damaged) {
            tracing::warn!(%error, "rebuilding the index");
            damaged.close().await;
            let fresh = Index::create(&self.root.index()).await?;
            *self.index.write() = fresh;
        }
        Ok(())
    }
}

/// Runs `work` as a task of its own, so that a client that hangs up cannot stop it halfway.
pub async fn to_completion<T: 'static>(
    work: impl Future<Output = Result<T>> + 'static,
) -> Result<T> {
    tokio::task::spawn_local(work).await.map_err(Error::internal)?
}
