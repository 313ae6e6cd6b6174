//! The truth: one bare git repository per repo. Only this module knows git2.

mod changes;
mod commit;
mod erase;
mod import;
mod message;
mod notes;
mod objects;
mod originals;
mod pictures;
mod pool;
mod purge;
mod raw_commit;
pub mod runs;
mod served;
mod shown_files;
mod staging;
mod tree;
mod upkeep;
mod upload_pack;
mod verify;
mod write;

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::{OsStr, c_int};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::{fs, io};

use anyhow::anyhow;
use git2::{ErrorClass, ErrorCode, ObjectType, Oid, Repository, RepositoryOpenFlags};
use parking_lot::{Mutex, RwLock};

pub use changes::{CommitRecord, PageChange};
pub use commit::{Author, Body, Edit, NewCommit};
pub use import::{Source, Standing};
pub use message::{PictureNote, Purge, Trailers};
pub use purge::Redaction;
pub use shown_files::ShownFiles;
pub use staging::StagedRepo;

use self::pool::Pool;
use super::blocking;
use super::data_root::DataRoot;
use super::error::{Error, Result};
use crate::model::api::Code;
use crate::model::{RepoId, Sha};

const BRANCH: &str = "refs/heads/main";
/// A file that tells a lost branch from one that is yet to be born.
const HAS_HISTORY: &str = "ctx-has-history";

#[derive(Clone)]
pub struct Store {
    root: DataRoot,
    pool: Arc<Pool>,
    repos: Arc<Mutex<HashMap<RepoId, GitRepo>>>,
}

/// One repository. Cheap to clone, and holds nothing open itself.
#[derive(Clone)]
pub struct GitRepo {
    path: Arc<Path>,
    pool: Arc<Pool>,
    /// Shared by every use of a handle. It is taken alone for the instant of closing them all.
    in_use: Arc<RwLock<()>>,
    /// Shared by the git programs that are reading its files, which must stay where they are.
    clones: Arc<tokio::sync::RwLock<()>>,
}

/// An open repository, for one thread at a time.
pub struct Handle {
    path: Arc<Path>,
    git: Repository,
    /// Since it left the pool.
    bytes_read: Cell<usize>,
}

impl Store {
    pub fn new(root: DataRoot) -> Self {
        configure();
        Self { root, pool: Arc::default(), repos: Arc::default() }
    }

    pub fn repo(&self, id: &RepoId) -> GitRepo {
        let new = || GitRepo::at(&self.path_of(id), self.pool.clone());
        self.repos.lock().entry(id.clone()).or_insert_with(new).clone()
    }

    fn path_of(&self, id: &RepoId) -> PathBuf {
        self.root.repos().join(format!("{id}.git"))
    }

    pub fn has(&self, id: &RepoId) -> bool {
        self.path_of(id).exists()
    }

    /// The repos that are on disk.
    pub fn list(&self) -> Result<Vec<RepoId>> {
        let names = entries(&self.root.repos())?.into_iter().map(|entry| entry.file_name());
        Ok(names.filter_map(|name| name.to_str()?.strip_suffix(".git")?.parse().ok()).collect())
    }
}

fn configure() {
    static CONFIGURE: Once = Once::new();
    CONFIGURE.call_once(|| configure_libgit2().expect("libgit2 accepts its own options"));
}

#[expect(unsafe_code, reason = "libgit2's options are global, and set before any other use of it")]
fn configure_libgit2() -> Result<(), git2::Error> {
    use git2::{ConfigLevel, opts};
    // SAFETY: this runs once, before any `Store` or `Source` is made and so before any repository opens.
    unsafe {
        // The operator's own git settings must not change what we store or detect.
        for level in [ConfigLevel::System, ConfigLevel::XDG, ConfigLevel::Global] {
            opts::set_search_path(level, "")?;
        }
        // Volumes and import sources often belong to another user.
        opts::set_verify_owner_validation(false)?;
        // libgit2 syncs nothing without this, and git2 has no function for it.
        if libgit2_sys::git_libgit2_opts(
            libgit2_sys::GIT_OPT_ENABLE_FSYNC_GITDIR as c_int,
            1 as c_int,
        ) < 0
        {
            return Err(git2::Error::from_str("cannot turn syncing on"));
        }
        // `Handle::object` makes this check.
        opts::strict_hash_verification(false);
        opts::set_cache_max_size(1 << 20)?;
        opts::set_mwindow_size(8 << 20)?;
        opts::set_mwindow_mapped_limit(32 << 20)?;
        opts::set_mwindow_file_limit(128)
    }
}

impl GitRepo {
    fn at(path: &Path, pool: Arc<Pool>) -> Self {
        Self { path: path.into(), pool, in_use: Arc::default(), clones: Arc::default() }
    }

    /// [`Self::with`], off the async workers and within this repo's share of the threads.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Handle) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let git = self.clone();
        blocking::read_in(&self.path, move || git.with(work)).await
    }

    /// The same for the repo's one writer.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Handle) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let git = self.clone();
        blocking::write(move || git.with(work)).await
    }

    /// Runs `work` on an open handle, reusing an idle one if there is any. It must not call this
    /// again.
    pub fn with<T>(&self, work: impl FnOnce(&Handle) -> Result<T>) -> Result<T> {
        // This queues behind upkeep, which steady reads would otherwise keep out for ever.
        let in_use = self.in_use.read();
        let handle = self.pool.take(&self.path).map_or_else(|| Handle::open(&self.path), Ok)?;
        let result = work(&handle)?;
        self.pool.put(handle);
        drop(in_use);
        // A packfile stays open while any handle knows it, so wait until this repo has none in use.
        if self.pool.is_due_for_closing()
            && let Some(_alone) = self.in_use.try_write()
        {
            self.pool.close_all();
        }
        Ok(result)
    }

    /// From now on, a missing branch is damage. If this fails, the next start tries again.
    pub fn note_history(&self) {
        let marker = self.path.join(HAS_HISTORY);
        if !marker.exists()
            && let Err(error) = fs::write(marker, "")
        {
            tracing::warn!(%error, "cannot note that a repo has commits");
        }
    }

    /// Removes what a killed writer leaves. Only the one writer of this repo may call it.
    pub fn clear_leftovers(&self) -> Result<()> {
        let temporary = [("objects", write::TEMPORARY_PREFIX), ("objects/pack", "pack_git2_")];
        for (folder, prefix) in temporary {
            for entry in entries(&self.path.join(folder))? {
                if entry.file_name().to_string_lossy().starts_with(prefix) {
                    fs::remove_file(entry.path())?;
                }
            }
        }
        // Release 0.8.0 set this, of which git warns whoever clones. Failing to remove it is harmless.
        self.with(|handle| Ok(handle.git.config()?.remove("core.fsyncObjectFiles").ok()))?;
        Ok(remove_locks(&self.path.join("refs"))?)
    }
}

fn remove_locks(refs: &Path) -> io::Result<()> {
    for path in entries(refs)?.iter().map(fs::DirEntry::path) {
        if path.is_dir() {
            remove_locks(&path)?;
        } else if path.extension().is_some_and(|extension| extension == "lock") {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

impl Handle {
    fn open(path: &Arc<Path>) -> Result<Self> {
        // Unlike `open_bare`, this reads the `shallow` file of an imported shallow clone.
        let flags = RepositoryOpenFlags::BARE
            | RepositoryOpenFlags::NO_SEARCH
            | RepositoryOpenFlags::NO_DOTGIT;
        let git = Repository::open_ext(path, flags, [] as [&OsStr; 0])?;
        Ok(Self { path: path.clone(), git, bytes_read: Cell::new(0) })
    }

    pub fn head(&self) -> Result<Option<Sha>> {
        // Asked first, since the first push makes it last.
        let had_history = self.path.join(HAS_HISTORY).exists();
        let head = self.tip_of(BRANCH)?;
        if head.is_none() && had_history {
            let message = format!("this repo has lost its branch, {BRANCH}");
            return Err(Code::RepoDamaged.error(&message).because(anyhow!(message)));
        }
        Ok(head)
    }

    fn tip_of(&self, reference: &str) -> Result<Option<Sha>> {
        match self.git.refname_to_id(reference) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            found => sha(found?).map(Some),
        }
    }
}

/// The id that `content` has, or would have, in the store.
pub fn blob_id(content: impl AsRef<[u8]>) -> Result<Sha> {
    objects::id_of(ObjectType::Blob, content.as_ref())
}

fn oid(sha: Sha) -> Oid {
    Oid::from_bytes(sha.as_bytes()).expect("a Sha has the length of an object id")
}

fn sha(oid: Oid) -> Result<Sha> {
    Sha::try_from(oid.as_bytes())
        .map_err(|_| Code::UnsupportedRepository.error("only SHA-1 git repositories are supported"))
}

/// The entries of a folder; none if it is missing.
fn entries(folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing?.collect(),
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        // libgit2 keeps errno only as text.
        if ["No space left", "quota exceeded"].iter().any(|text| error.message().contains(text)) {
            Self::disk_full(error)
        } else if matches!(error.class(), ErrorClass::Os | ErrorClass::Filesystem) {
            Self::unavailable("the server cannot read or write this repo", error)
        } else {
            Self::internal(error)
        }
    }
}
