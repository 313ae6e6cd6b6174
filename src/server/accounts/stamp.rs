use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const BYTES: usize = 8;
/// For this long, a stamp that was read is taken to be what the file holds.
const LEASE: Duration = Duration::from_millis(1);

/// Eight random bytes in a file, rewritten after every change to the accounts.
///
/// Whoever rewrites them waits until every lease on the old ones has run out. So a change made by
/// `ctxd user` or `ctxd member` counts from the very next request, though a busy server does not
/// read the file for each.
pub struct Stamp {
    path: PathBuf,
    /// With its inode's number.
    open: Mutex<(Arc<File>, u64)>,
    /// The last that was read, and when that read began.
    leased: Mutex<Option<(u64, Instant)>>,
}

impl Stamp {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into(), open: Mutex::new(open(path)?), leased: Mutex::default() })
    }

    pub fn read(&self) -> io::Result<u64> {
        let now = Instant::now();
        if let Some((stamp, _)) = self.leased.lock().filter(|&(_, since)| now < since + LEASE) {
            return Ok(stamp);
        }
        let mut bytes = [0; BYTES];
        self.file()?.read_exact_at(&mut bytes, 0)?;
        Ok(self.leased.lock().insert((u64::from_ne_bytes(bytes), now)).0)
    }

    pub async fn renew(&self) -> io::Result<()> {
        renew(&*self.file()?)?;
        tokio::time::sleep(LEASE).await;
        Ok(())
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[tokio::test]
    async fn a_renewal_is_seen_at_once_by_another_who_reads_without_pause() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("stamp");
        let [server, command] = [(); 2].map(|()| Arc::new(Stamp::open(&path).unwrap()));
        let (busy, stop) = (server.clone(), Arc::new(AtomicBool::new(false)));
        let stopped = stop.clone();
        let requests = std::thread::spawn(move || {
            while !stopped.load(Relaxed) {
                busy.read().unwrap();
            }
        });
        let mut missed = 0;
        for _ in 0..100 {
            command.renew().await.unwrap();
            let seen = server.read().unwrap().to_ne_bytes();
            missed += usize::from(fs::read(&path).unwrap() != seen);
        }
        stop.store(true, Relaxed);
        requests.join().unwrap();
        assert_eq!(missed, 0);
    }
}
