//! Moving a ref as git does: its new value is written to a lock file, which then takes its name.
//!
//! libgit2 does that in one call, so the lock file could not be synced along with the objects.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::anyhow;
use tempfile::NamedTempFile;

use super::together::Job;
use crate::model::Sha;
use crate::server::data_root::sync_folder;
use crate::server::error::{Error, Result};
use crate::server::store::Handle;

/// Dropping it leaves the ref as it was.
pub struct LockedRef {
    lock: NamedTempFile,
    path: PathBuf,
    folder: PathBuf,
}

impl LockedRef {
    /// Fails unless the ref is at `from`, or with `None` does not exist.
    pub fn take(git: &Handle, name: &str, from: Option<Sha>, to: Sha) -> Result<Self> {
        let (folder, file) = name.rsplit_once('/').expect("a ref is in a folder");
        let folder = git.path.join(folder);
        if !folder.exists() {
            fs::create_dir_all(&folder)?;
            sync_folder(&git.path.join("refs"))?;
        }
        let mut lock = tempfile::Builder::new()
            .prefix(file)
            .rand_bytes(0)
            .suffix(".lock")
            .make_in(&folder, |path| fs::File::create_new(path))?;
        if git.tip_of(name)? != from {
            return Err(Error::internal(anyhow!("another program has moved {name}")));
        }
        lock.write_all(format!("{to}\n").as_bytes())?;
        Ok(Self { lock, path: folder.join(file), folder })
    }

    /// It must have run before [`Self::commit`].
    pub fn sync(&self) -> io::Result<Job> {
        let file = self.lock.as_file().try_clone()?;
        Ok(Box::new(move || file.sync_all()))
    }

    pub fn commit(self) -> io::Result<()> {
        self.lock.persist(self.path)?;
        sync_folder(&self.folder)
    }
}
