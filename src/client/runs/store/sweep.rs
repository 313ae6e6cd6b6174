//! Freeing the room of packs that a later turn has replaced.

use std::collections::BTreeSet;
use std::fs::{self, File};

use super::{Retention, Store};
use crate::client::error::{IoContext, Result};
use crate::client::files;
use crate::model::run::Digest;

/// Shared by those who add a pack, since they count on objects that are there already.
const SWEEP_LOCK: &str = "sweep.lock";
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
        let folder = self.path("dropped");
        fs::create_dir_all(&folder)
            .and_then(|()| fs::rename(self.listing_path(hash), folder.join(hash.hex())))
            .cannot("write in", &folder)
    }

    /// Removes the objects that only dropped packs use. It leaves that to the next sweep while a
    /// pack is being added, and removes nothing unless it can read every listed pack.
    pub fn sweep(&self) -> Result<()> {
        let alone = self.lock_file(SWEEP_LOCK)?;
        if alone.try_lock().is_err() {
            return Ok(());
        }
        let _lock = self.lock()?;
        let (listed, dropped) = (self.hashes_in("packs")?, self.hashes_in("dropped")?);
        let size = |hash: &Digest| fs::metadata(self.object_path(*hash)).map_or(0, |m| m.len());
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
        unused.into_iter().try_for_each(|hash| files::remove(&self.object_path(hash)))?;
        dropped.iter().try_for_each(|hash| files::remove(&self.path("dropped").join(hash.hex())))
    }

    /// Keeps sweeps away until the file is dropped. If nobody else is adding a pack, it first
    /// clears what a killed process left staged.
    pub(super) fn hold_off_sweeps(&self) -> Result<File> {
        let (file, path) = (self.lock_file(SWEEP_LOCK)?, self.path(SWEEP_LOCK));
        if file.try_lock().is_ok() {
            for entry in fs::read_dir(self.path("tmp")).into_iter().flatten().flatten() {
                fs::remove_dir_all(entry.path()).ok();
            }
            file.unlock().cannot("unlock", &path)?;
        }
        file.lock_shared().cannot("lock", &path)?;
        Ok(file)
    }
}
