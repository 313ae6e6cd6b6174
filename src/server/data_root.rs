//! The folder that holds everything the server stores, and its layout.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};

use super::secret;

/// The version of the layout, kept in the file `FORMAT`.
const FORMAT: u32 = 1;

#[derive(Clone)]
pub struct DataRoot(PathBuf);

/// Proof that no other server runs on this data root. The kernel releases it when we die.
pub struct ServerLock(#[expect(dead_code, reason = "held until dropped")] File);

impl DataRoot {
    /// Opens the data root, making it if it is new.
    pub fn open(path: PathBuf) -> Result<Self> {
        let root = Self(path);
        root.prepare().with_context(|| format!("cannot use the data root {}", root.0.display()))?;
        Ok(root)
    }

    fn prepare(&self) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let marker = self.0.join("FORMAT");
        write_once(&marker, &format!("{FORMAT}\n"))?;
        let format: u32 =
            fs::read_to_string(&marker)?.trim().parse().context("its FORMAT file is damaged")?;
        if format > FORMAT {
            bail!("it has format {format}, and this ctxd knows only format {FORMAT}; upgrade ctxd");
        }
        for folder in [self.repos(), self.staging()] {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        Ok(())
    }

    pub fn lock(&self) -> Result<ServerLock> {
        let file = File::create(self.0.join("server.lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(ServerLock(file)),
            Err(TryLockError::WouldBlock) => {
                bail!(
                    "another ctxd is running on the data root {}; stop it first",
                    self.0.display()
                )
            }
            Err(TryLockError::Error(error)) => Err(error).context("cannot lock the data root"),
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn repos(&self) -> PathBuf {
        self.0.join("repos")
    }

    /// Where a repo is built before it is renamed into `repos`.
    pub fn staging(&self) -> PathBuf {
        self.0.join("staging")
    }

    pub fn index(&self) -> PathBuf {
        self.0.join("index.db")
    }

    pub fn accounts(&self) -> PathBuf {
        self.0.join("accounts.db")
    }

    pub fn accounts_stamp(&self) -> PathBuf {
        self.0.join("accounts.stamp")
    }

    pub fn admin_token(&self) -> PathBuf {
        self.0.join("admin.token")
    }

    /// The secret that signs sessions when none is configured.
    pub fn session_secret(&self) -> Result<String> {
        let file = self.0.join("session.secret");
        write_once(&file, &secret::random_hex(32))?;
        let secret = fs::read_to_string(&file)?.trim().to_owned();
        if secret.is_empty() {
            bail!("{} is empty; remove it to have a new one made", file.display());
        }
        Ok(secret)
    }
}

/// Makes a file that only its owner can read, whole or not at all, unless it is there already.
fn write_once(path: &Path, text: &str) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    match draft(path, text)?.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => sync_folder(folder_of(path)),
    }
}

/// Replaces a file, whole or not at all, with one that only its owner can read.
pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    draft(path, text)?.persist(path)?;
    sync_folder(folder_of(path))
}

fn draft(path: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new_in(folder_of(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Makes the names in a folder survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}
