//! The use cases. Routes and commands only translate to and from these.

mod access;
mod arranging;
mod batches;
mod check;
mod chores;
mod cloning;
pub mod demo;
mod device;
mod diff;
mod editing;
mod embedding;
mod erase;
mod grants;
mod handover;
mod history;
mod indexer;
mod meanwhile;
mod names;
mod nearness;
mod notices;
mod once;
mod owner;
pub mod packs;
mod pages;
mod picture_homes;
mod pictures;
mod push;
mod recovery;
mod repos;
mod review;
mod session;
mod sign_in;
mod signs;
mod team;
mod tokens;
mod trace;
mod trail;
mod undo;
mod undone;
mod upkeep;
mod usage;
mod view;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;

pub use access::{Caller, RepoAccess};
pub use arranging::Arrangement;
pub use batches::Batches;
pub use check::{Checked, check_repo};
pub use device::Device;
pub use editing::{Edit, Merged, Rebased};
pub use grants::Tokens;
pub use history::LinkTargets;
pub use indexer::{Indexed, catch_up};
pub use meanwhile::{LaterChange, MAX_LATER_CHANGES};
pub use names::Located;
pub use owner::Protection;
pub use pictures::{PictureFile, ShownPictures};
pub use repos::register;
pub use sign_in::Welcome;
pub use tokens::RevocationRisk;
pub use usage::{Note, PageUse};
pub use view::{Generation, Retirements, View};

use self::diff::DiffCache;
pub use self::history::HitOrder;
use self::session::Sessions;
use self::view::Repo;
use super::accounts::Accounts;
pub use super::accounts::{Exchange, GrantInfo, Proof};
use super::blocking;
use super::config::Config;
use super::data_root::{DataRoot, Lock};
use super::error::{Error, Result};
use super::index::Index;
use super::limits::{self, Limiter, RateLimits};
use super::meaning::Encoder;
use super::metrics::Metrics;
use super::oauth::{Clients, Signer};
use super::oidc::Providers;
use super::store::Store;
use crate::model::RepoId;

pub struct Service {
    pub config: Config,
    accounts: Arc<Accounts>,
    pub providers: Providers,
    pub clients: Clients,
    rates: RateLimits,
    pub body_kib: Limiter,
    pub metrics: Metrics,
    root: DataRoot,
    store: Store,
    index: RwLock<Index>,
    replacing_index: tokio::sync::Mutex<()>,
    repos: RwLock<HashMap<RepoId, Arc<Repo>>>,
    diffs: DiffCache,
    /// Empty until the model has been loaded.
    encoder: Arc<OnceLock<Arc<Encoder>>>,
    sessions: Sessions,
    access_tokens: Signer,
    devices: device::Devices,
    handovers: handover::Handovers,
    notices: notices::Notices,
    outcomes: once::Outcomes,
    pushes: push::Queues,
    _lock: Lock,
}

impl Service {
    /// Takes the data root for this process. Costs the same however long the histories are.
    pub async fn start(config: Config, root: DataRoot) -> anyhow::Result<Arc<Self>> {
        let lock = root.lock()?;
        let secret = config.session_secret.clone().map_or_else(|| root.session_secret(), Ok)?;
        let service = Arc::new(Self {
            accounts: Arc::new(Accounts::open(&root).await?),
            providers: Providers::new(&config)?,
            clients: Clients::new(&config, &secret)?,
            rates: RateLimits::new(&config),
            body_kib: limits::body_kib(config.body_memory_bytes),
            metrics: Metrics::new(),
            store: Store::new(root.clone()),
            index: RwLock::new(Index::open(&root.index()).await?),
            replacing_index: Default::default(),
            repos: Default::default(),
            diffs: DiffCache::new(config.cache_bytes / 2),
            encoder: Default::default(),
            sessions: Sessions::new(&secret)?,
            access_tokens: Signer::new("ctxa_", &secret)?,
            devices: Default::default(),
            handovers: Default::default(),
            notices: Default::default(),
            outcomes: Default::default(),
            pushes: Default::default(),
            config,
            root,
            _lock: lock,
        });
        service.store.clear_abandoned_staging()?;
        service.adopt_unregistered_repos().await?;
        if let Err(error) = service.accounts.set_counting(service.config.count_use).await {
            tracing::warn!(%error, "cannot note whether use is being counted");
        }
        Ok(service)
    }

    /// Brings every repo's index up to git, so that no request has to wait for that.
    pub async fn recover_all(self: Arc<Self>) {
        let Ok(directory) = self.accounts.directory().await else { return };
        for (id, record) in directory.repos() {
            let repo = self.open_repo(&record.folder);
            if let Err(error) = self.recovering(&repo, || self.view(&repo)).await {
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
        let index = self.index();
        if let Err(error) = index.check_writable().await {
            self.mend_index(index, error.into()).await?;
            self.index().check_writable().await?;
        }
        Ok(())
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

    pub async fn stop(self: &Arc<Self>) {
        if let Err(error) = self.save_use().await {
            tracing::warn!(%error, "cannot store the last counts of use");
        }
        if let Err(error) = self.accounts.flush_activity().await {
            tracing::warn!(%error, "cannot store the last activity");
        }
        self.index().close().await;
        self.accounts.close().await;
    }

    fn index(&self) -> Index {
        self.index.read().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A face with a runtime of its own must be able to spawn the use cases.
    #[expect(dead_code, reason = "that it compiles is the test")]
    fn use_cases_are_send(service: Arc<Service>, repo: RepoAccess, path: crate::model::PagePath) {
        tokio::spawn(async move {
            let (path, (diff, evolution, search, changes)) = (&path, &Default::default());
            let read = move |view: Arc<View>| async move {
                view.diff(path, diff).await?;
                view.search(search, HitOrder::ByMerit).await?;
                view.browse(path, None).await?;
                view.story(path, &Default::default()).await?;
                Ok((
                    view.evolution(path, evolution).await?,
                    view.changes(changes, &Default::default()).await?,
                ))
            };
            let _streams = repo.read(read).await?;
            repo.usage().await?;
            repo.weeks().await?;
            repo.drift(["", ""], Default::default(), false).await?;
            service.list_repos(repo.caller()).await?;
            service.push(repo.caller(), repo.id(), Default::default()).await
        });
    }
}
