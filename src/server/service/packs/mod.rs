//! A team's packs, and the drift between two of them.

pub(super) mod indexer;
mod upload;

use std::sync::Arc;

pub use upload::Upload;

use super::batches::batches;
use super::{Batches, RepoAccess, View};
use crate::model::api::{Code, PackBundle, PackList, PackListQuery, PackSummary, Role};
use crate::model::run::drift::{Drift, Options};
use crate::model::run::{Digest, Pack, PackName, PackObject, drift};
use crate::server::blocking::to_completion;
use crate::server::error::{Error, Result};
use crate::server::index::packs::IndexedPack;
use crate::server::store::Handle;

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 1000;
/// The texts that one verbose report may compare.
const VERBOSE_BYTES: usize = 64 << 20;

pub struct StoredPack {
    pub summary: PackSummary,
    pub pack: Pack,
}

/// Two packs and their drift, whose rows count these packs' steps.
pub struct Comparison {
    pub a: StoredPack,
    pub b: StoredPack,
    pub drift: Drift,
}

impl RepoAccess {
    /// Newest first.
    pub async fn list_packs(&self, query: &PackListQuery) -> Result<PackList> {
        self.read_packs(async |view| {
            let before = match &query.before {
                Some(name) => Some(self.find(&view, name).await?),
                None => None,
            };
            let limit = query.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
            let deleted = &self.record().deleted_packs;
            let packs = view.index.packs(before.as_ref(), limit + deleted.len()).await?;
            let packs = packs.into_iter().map(|pack| pack.summary);
            Ok(PackList {
                packs: packs.filter(|pack| !deleted.contains_key(&pack.hash)).take(limit).collect(),
            })
        })
        .await
    }

    pub async fn pack(&self, name: &str) -> Result<StoredPack> {
        self.read_pack(name, load).await
    }

    /// The pack of an agent's conversation, if that has been shared.
    pub async fn pack_of_run(&self, run: &str) -> Option<Digest> {
        let found = self.read_packs(async |view| self.find(&view, run).await).await;
        found.ok().map(|found| found.summary.hash)
    }

    /// One of the texts that a pack's manifest names.
    pub async fn pack_content(&self, name: &str, hash: Digest) -> Result<String> {
        self.read_pack(name, move |git, found| git.pack_content(found.commit, hash)).await
    }

    /// A bundle without its objects, and those.
    pub async fn pack_bundle(&self, name: &str) -> Result<(PackBundle, Batches<PackObject>)> {
        let git = self.git();
        self.read_pack(name, move |handle, IndexedPack { summary, commit }| {
            let bytes = handle.pack_manifest(commit)?;
            let pack = Pack::read(summary.hash, &bytes).map_err(Error::internal)?;
            let hashes = pack.manifest.contents().into_iter().collect();
            let objects = batches(&git, hashes, move |git, hash| {
                let content = git.pack_content(commit, hash)?;
                let size = content.len() + size_of::<PackObject>();
                Ok((PackObject { hash, content }, size))
            });
            let manifest = String::from_utf8(bytes).map_err(Error::internal)?;
            Ok((PackBundle { manifest, objects: Vec::new() }, objects))
        })
        .await
    }

    pub async fn drift(
        &self,
        [a, b]: [&str; 2],
        options: Options,
        verbose: bool,
    ) -> Result<Comparison> {
        if a.is_empty() || b.is_empty() {
            return Err(Code::InvalidQuery.error("name the two packs with a= and b="));
        }
        let both =
            async |view: Arc<View>| Ok((self.find(&view, a).await?, self.find(&view, b).await?));
        let (a, b) = self.read_packs(both).await?;
        let git = self.git();
        let compare = move |git: &Handle| {
            let commits = [a.commit, b.commit];
            let (a, b) = (load(git, a)?, load(git, b)?);
            let mut drift = drift::compare([&a.pack, &b.pack], &options, |side, hash| {
                git.pack_content(commits[side], hash)
            })?;
            let mut left = VERBOSE_BYTES;
            if verbose {
                drift.report.add_text_diffs(|side, hash| {
                    let text = git.pack_content(commits[side], hash)?;
                    left = left.checked_sub(text.len()).ok_or_else(too_much_text)?;
                    Ok::<_, Error>(text)
                })?;
            }
            Ok(Comparison { a, b, drift })
        };
        git.read(compare).await
    }

    /// Of a deleted one too.
    pub(super) async fn hash_of_pack(&self, name: &str) -> Result<Digest> {
        Ok(self.read_packs(async |view| find(&view, name).await).await?.summary.hash)
    }

    async fn find(&self, view: &View, name: &str) -> Result<IndexedPack> {
        let found = find(view, name).await?;
        if self.record().deleted_packs.contains_key(&found.summary.hash) {
            return Err(
                Code::PackNotFound.error(format!("pack not found: {name} has been deleted"))
            );
        }
        Ok(found)
    }

    async fn read_pack<T: Send + 'static>(
        &self,
        name: &str,
        read: impl FnOnce(&Handle, IndexedPack) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let found = self.read_packs(async |view| self.find(&view, name).await).await?;
        let git = self.git();
        git.read(move |git| read(git, found)).await
    }

    /// Runs a read once the index has reached the packs' ref.
    async fn read_packs<T, F: Future<Output = Result<T>>>(
        &self,
        read: impl Fn(Arc<View>) -> F,
    ) -> Result<T> {
        let read = &read;
        self.read(move |view| async move {
            self.catch_up_on_packs(&view).await?;
            read(view).await
        })
        .await
    }

    async fn catch_up_on_packs(&self, view: &View) -> Result<()> {
        if indexer::is_current(view).await? {
            return Ok(());
        }
        let (service, repo) = (self.service.clone(), self.require(Role::Reader)?.clone());
        to_completion(async move {
            let writer = repo.writer().await;
            indexer::catch_up(&*writer.view(&service).await?).await.map(drop)
        })
        .await
    }
}

/// Fails unless every pack has each text that its manifest names.
pub(super) fn verify(git: &Handle) -> Result<()> {
    for commit in git.pack_commits_after(None)?.unwrap_or_default() {
        let manifest = git.pack_manifest(commit)?;
        let pack = Pack::read(Digest::of(&manifest), &manifest).map_err(Error::internal)?;
        for hash in pack.manifest.contents() {
            git.pack_content(commit, hash)?;
        }
    }
    Ok(())
}

async fn find(view: &View, name: &str) -> Result<IndexedPack> {
    let name: PackName = name.parse().map_err(|error| Code::InvalidPackName.error(error))?;
    let mut matches = view.index.packs_named(&name).await?;
    if matches.len() > 1 {
        let hashes: Vec<_> = matches.iter().map(|pack| pack.summary.hash.short()).collect();
        let problem = format!("{name} starts several packs: {}", hashes.join(", "));
        return Err(Code::AmbiguousPack.error(problem));
    }
    matches.pop().ok_or_else(|| Code::PackNotFound.error(format!("pack not found: {name}")))
}

fn load(git: &Handle, IndexedPack { summary, commit }: IndexedPack) -> Result<StoredPack> {
    let pack = Pack::read(summary.hash, &git.pack_manifest(commit)?).map_err(Error::internal)?;
    Ok(StoredPack { summary, pack })
}

fn too_much_text() -> Error {
    let problem = format!("the texts that differ are over {} MiB", VERBOSE_BYTES >> 20);
    Code::DriftTooLarge.error(problem + "; ask without verbose")
}
