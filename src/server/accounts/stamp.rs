use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

const BYTES: usize = 8;

/// Eight random bytes in a file, rewritten after every change to the accounts.
///
/// Reading it is two system calls, so the server can afford to on every request, and a change made
/// by `ctxd user` or `ctxd member` counts from the very next one.
pub struct Stamp {
    path: PathBuf,
    /// With its inode's number.
    open: Mutex<(Arc<File>, u64)>,
}

impl Stamp {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into(), open: Mutex::new(open(path)?) })
    }

    pub fn read(&self) -> io::Result<u64> {
        let mut bytes = [0; BYTES];
        self.file()?.read_exact_at(&mut bytes, 0)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    pub fn renew(&self) -> io::Result<()> {
        renew(&*self.file()?)
    }

    /// Other processes write to whichever file has the name now.
    fn file(&self) -> io::Result<Arc<File>> {
        let (file, inode) = self.open.lock().clone();
        let named = fs::metadata(&self.path);
        if named.is_ok_and(|named| named.ino() == inode && named.len() >= BYTES as u64) {
            return Ok(file);
        }
        let (file, inode) = open(&self.path)?;
        *self.open.lock() = (file.clone(), inode);
        Ok(file)
    }
}

fn open(path: &Path) -> io::Result<(Arc<File>, u64)> {
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(path)?;
    // Also takes the disk space now, so that a revocation never needs any for this.
    renew(&file)?;
    let inode = file.metadata()?.ino();
    Ok((Arc::new(file), inode))
}

fn renew(file: &File) -> io::Result<()> {
    file.write_all_at(&getrandom::u64().map_err(io::Error::other)?.to_ne_bytes(), 0)
}
