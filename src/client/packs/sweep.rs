//! Freeing the room of packs that a later turn has replaced.

use std::collections::BTreeSet;
use std::fs::File;

use super::{Retention, Store};
use crate::client::error::{IoContext, Result};
use crate::model::run::Digest;

/// Shared by those who add a pack, since they count on objects that are there already.
const SWEEP_LOCK: &str = "sweep.lock";
/// How the name of a pack's folder in `tmp/` starts.
pub(super) const STAGING_PREFIX: &str = ".tmp";
/// A sweep reads every manifest. Past this many bytes of them, it waits until it frees a share.
const SMALL_STORE_BYTES: u64 = 2 << 20;
const WORTHWHILE_SHARE: u64 = 8;

impl Store {
    /// Takes a captured pack off the list, unless someone asked to keep it. The caller holds the
    /// lock.
    pub fn drop_captured(&self, hash: Digest) -> Result<()> {
        if self.retention(hash)? == Retention::Always {
            return Ok(());
        }
        self.listing_file(hash).rename(&self.file("dropped").join(hash.hex()))
    }

    /// Removes the objects that only dropped packs use. It leaves that to the next sweep while a
    /// pack is being added, and removes nothing unless it can read every listed pack.
    pub fn sweep(&self) -> Result<()> {
        let alone = self.file(SWEEP_LOCK).open_or_create()?;
        if alone.try_lock().is_err() {
            return Ok(());
        }
        let _lock = self.lock()?;
        let (listed, dropped) = (self.hashes_in("packs")?, self.hashes_in("dropped")?);
        let size = |hash: &Digest| self.object(*hash).metadata().map_or(0, |m| m.len());
        let [to_read, to_free] =
            [&listed, &dropped].map(|packs| packs.iter().map(size).sum::<u64>());
        if dropped.is_empty() || to_read > SMALL_STORE_BYTES.max(to_free * WORTHWHILE_SHARE) {
            return Ok(());
        }
        let mut unused = BTreeSet::from_iter(dropped.iter().copied());
        // A sweep that was interrupted may have removed the manifest already.
        for pack in dropped.iter().filter_map(|&hash| self.pack(hash).ok()) {
            unused.extend(pack.manifest.contents());
        }
        for hash in listed {
            for used in self.pack(hash)?.manifest.contents().iter().chain([&hash]) {
                unused.remove(used);
            }
        }
        unused.into_iter().try_for_each(|hash| self.object(hash).remove())?;
        dropped.iter().try_for_each(|hash| self.file("dropped").join(hash.hex()).remove())
    }

    /// Keeps sweeps away until the file is dropped. If nobody else is adding a pack, it first
    /// clears what a killed process left staged.
    pub(super) fn hold_off_sweeps(&self) -> Result<File> {
        let lock = self.file(SWEEP_LOCK);
        if let alone = lock.open_or_create()?
            && alone.try_lock().is_ok()
        {
            self.clear_staged().ok();
        }
        let file = lock.open_or_create()?;
        file.lock_shared().cannot("lock", &lock.path())?;
        Ok(file)
    }

    /// Waits until nobody is adding a pack, and keeps it so until the file is dropped.
    pub(super) fn without_additions(&self) -> Result<File> {
        let alone = self.file(SWEEP_LOCK).lock()?;
        self.clear_staged().map(|()| alone)
    }

    /// The store may be a link to a folder that holds other things, so nothing else is deleted.
    fn clear_staged(&self) -> Result<()> {
        let names = self.file("tmp").list()?.into_iter().map(|(name, _)| name);
        let mut staged = names.filter(|name| name.to_string_lossy().starts_with(STAGING_PREFIX));
        staged.try_for_each(|name| self.file("tmp").join(name).remove_all())
    }
}
