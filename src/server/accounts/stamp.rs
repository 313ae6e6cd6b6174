use std::{
    fs::File,
    io,
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::Path,
    sync::Arc,
};

/// Eight random bytes in a file, rewritten after every change to the accounts.
///
/// Reading it is one system call, so the server can afford to on every request, and a change made
/// by `ctxd user` or `ctxd member` counts from the very next one.
#[derive(Clone)]
pub struct Stamp(Arc<File>);

impl Stamp {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(path)?;
        let stamp = Self(Arc::new(file));
        // Also takes the disk space now, so that a revocation never needs any for this.
        stamp.renew()?;
        Ok(stamp)
    }

    pub fn read(&self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact_at(&mut bytes, 0)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    pub fn renew(&self) -> io::Result<()> {
        self.0.write_all_at(&getrandom::u64().map_err(io::Error::other)?.to_ne_bytes(), 0)
    }
}
