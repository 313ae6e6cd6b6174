//! Adding a pack. Its objects are written aside and moved in only once all of it has been read, and
//! it is listed last.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{mem, thread};

use tempfile::TempDir;

use super::{Retention, Store, place_of};
use crate::client::error::{Error, IoContext, Result};
use crate::client::files;
use crate::model::api::PackBundle;
use crate::model::run::{self, Digest, Label, LogError, Omission, Pack, Packed, Subagents};

/// Contents go to the writing thread in batches of about this size, one batch waiting at most.
const BATCH_BYTES: usize = 512 << 10;
const MANIFEST: &str = "manifest";

/// A pack that is ready to be moved in. Dropping it leaves the store as it was.
pub struct StagedPack<'s> {
    pub pack: Pack,
    staging: Staging<'s>,
}

/// What became of a log on its way into a pack.
pub struct Remarks {
    pub masked: usize,
    pub omissions: Vec<Omission>,
}

struct Staging<'s> {
    store: &'s Store,
    folder: TempDir,
    staged: BTreeSet<Digest>,
    _no_sweeping: File,
}

impl Store {
    /// Reads a log, which errors call `name`.
    pub fn stage_log(
        &self,
        log: impl Read,
        subagents: &dyn Subagents,
        name: &str,
    ) -> Result<(StagedPack<'_>, Remarks)> {
        let mut staging = Staging::new(self)?;
        let (packed, written) = thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel::<Vec<(Digest, String)>>(1);
            let writer = scope.spawn(|| {
                batches.into_iter().flatten().try_for_each(|(hash, text)| staging.add(hash, &text))
            });
            let (mut batch, mut bytes) = (Vec::new(), 0);
            let packed = run::pack(log, subagents, |hash, text| {
                bytes += text.len() + size_of::<(Digest, String)>();
                batch.push((hash, text));
                if bytes >= BATCH_BYTES {
                    bytes = 0;
                    sender.send(mem::take(&mut batch)).map_err(io::Error::other)?;
                }
                Ok(())
            });
            // If the writer is gone, its own error says why.
            sender.send(batch).ok();
            drop(sender);
            (packed, writer.join())
        });
        written.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let Packed { manifest, masked, omissions } = packed.map_err(|error| match error {
            LogError::Unreadable(_) => Error::refused(format!("cannot pack {name}: {error}")),
            _ => Error::internal(format!("cannot read {name}: {error}")),
        })?;
        let path = staging.path(MANIFEST);
        let hash =
            File::create(&path).and_then(|file| manifest.write(file)).cannot("write", &path)?;
        Ok((StagedPack { pack: Pack { hash, manifest }, staging }, Remarks { masked, omissions }))
    }

    /// Takes a pack that was made elsewhere, checking every hash.
    pub fn stage_bundle(&self, bundle: PackBundle) -> Result<StagedPack<'_>> {
        let hash = Digest::of(&bundle.manifest);
        let (pack, contents) =
            Pack::with_contents(hash, bundle.manifest.as_bytes(), bundle.objects)
                .map_err(|error| Error::network(format!("the server sent a bad pack: {error}")))?;
        let mut staging = Staging::new(self)?;
        contents.iter().try_for_each(|(&hash, text)| staging.add(hash, text))?;
        let path = staging.path(MANIFEST);
        fs::write(&path, bundle.manifest).cannot("write", &path)?;
        Ok(StagedPack { pack, staging })
    }
}

impl<'s> Staging<'s> {
    fn new(store: &'s Store) -> Result<Self> {
        store.create()?;
        let no_sweeping = store.hold_off_sweeps()?;
        let folder = TempDir::new_in(store.path("tmp")).cannot("write in", &store.path("tmp"))?;
        Ok(Self { store, folder, staged: BTreeSet::new(), _no_sweeping: no_sweeping })
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Stages a content, unless the store has a sound copy.
    fn add(&mut self, hash: Digest, text: &str) -> Result<()> {
        if !fs::read(self.store.object_path(hash)).is_ok_and(|old| old == text.as_bytes()) {
            let path = self.path(place_of(hash));
            in_its_folder(&path, || fs::write(&path, text))?;
            self.staged.insert(hash);
        }
        Ok(())
    }

    /// Moves in the staged contents that are `used`. A folder that the store lacks goes as one,
    /// which spares a rename for each object in it.
    fn move_contents(&self, used: &BTreeSet<Digest>) -> Result<()> {
        let mut folders = BTreeMap::<PathBuf, Vec<Digest>>::new();
        for &hash in &self.staged {
            let mut place = place_of(hash);
            if used.contains(&hash) {
                place.pop();
                folders.entry(place).or_default().push(hash);
            } else {
                files::remove(&self.path(place))?;
            }
        }
        for (folder, hashes) in folders {
            if fs::rename(self.path(&folder), self.store.path("objects").join(folder)).is_err() {
                hashes.into_iter().try_for_each(|hash| self.move_in(place_of(hash), hash))?;
            }
        }
        Ok(())
    }

    fn move_in(&self, name: impl AsRef<Path>, hash: Digest) -> Result<()> {
        let (from, to) = (self.path(name), self.store.object_path(hash));
        in_its_folder(&to, || fs::rename(&from, &to))
    }
}

/// Runs `make`, and if the folder of `path` was missing, once more after creating that.
fn in_its_folder(path: &Path, make: impl Fn() -> io::Result<()>) -> Result<()> {
    match (make(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| make())
        }
        (made, _) => made,
    }
    .cannot("write", path)
}

impl StagedPack<'_> {
    /// Adds the pack for good, and points these labels at it.
    pub fn keep(self, labels: &[Label]) -> Result<Pack> {
        let (store, hash) = (self.staging.store, self.pack.hash);
        let point = || labels.iter().try_for_each(|label| store.point(label, hash));
        self.commit(Retention::Always, point)
    }

    /// Adds the pack, and runs `then` while no other process can change the store's names.
    pub fn commit(self, keep: Retention, then: impl FnOnce() -> Result<()>) -> Result<Pack> {
        let Self { pack, staging } = self;
        staging.move_contents(&pack.manifest.contents())?;
        staging.move_in(MANIFEST, pack.hash)?;
        let _lock = staging.store.lock()?;
        staging.store.enlist(&pack, keep)?;
        then()?;
        Ok(pack)
    }
}
