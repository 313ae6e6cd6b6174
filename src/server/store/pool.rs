//! Open repositories that are kept for reuse, over all repos.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::Handle;

/// This bounds file handles.
const IDLE_HANDLES: usize = 32;
/// libgit2 keeps up to 16 MiB of delta bases for each open packfile, and has no setting for it. Closing
/// frees those of all repos that are not in use, and costs far less than reading this much did.
const CLOSE_AFTER_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Pool {
    /// Least recently used first.
    idle: Mutex<VecDeque<Handle>>,
    bytes_read: AtomicUsize,
}

impl Pool {
    pub fn take(&self, path: &Path) -> Option<Handle> {
        let mut idle = self.idle.lock();
        let at = idle.iter().rposition(|handle| *handle.path == *path)?;
        idle.remove(at)
    }

    pub fn take_all(&self, path: &Path) -> VecDeque<Handle> {
        let mut idle = self.idle.lock();
        let (own, others) = idle.drain(..).partition(|handle| *handle.path == *path);
        *idle = others;
        own
    }

    pub fn put(&self, handle: Handle) {
        self.bytes_read.fetch_add(handle.bytes_read.take(), Relaxed);
        let mut idle = self.idle.lock();
        idle.push_back(handle);
        let evicted = (idle.len() > IDLE_HANDLES).then(|| idle.pop_front());
        // Closing takes long, and needs no lock.
        drop((idle, evicted));
    }

    pub fn is_due_for_closing(&self) -> bool {
        self.bytes_read.load(Relaxed) > CLOSE_AFTER_BYTES
    }

    pub fn close_all(&self) {
        self.bytes_read.store(0, Relaxed);
        let idle = std::mem::take(&mut *self.idle.lock());
        drop(idle);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::store::{GitRepo, sha};

    #[test]
    fn handles_are_reused_until_much_was_read_and_closed_when_their_repo_is_not_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let git = git2::Repository::init_bare(folder.path()).unwrap();
        let half = sha(git.blob(&vec![0; CLOSE_AFTER_BYTES / 2]).unwrap()).unwrap();
        let repo = GitRepo::at(folder.path(), Default::default());
        let idle_after_a_read = || {
            repo.with(|git| git.blob(half)).unwrap();
            repo.pool.idle.lock().len()
        };
        assert_eq!([(); 4].map(|()| idle_after_a_read()), [1, 1, 0, 1]);
        repo.with(|_| {
            assert_eq!([(); 2].map(|()| idle_after_a_read()), [1, 1]);
            Ok(())
        })
        .unwrap();
        assert!(repo.pool.idle.lock().is_empty());
    }
}
