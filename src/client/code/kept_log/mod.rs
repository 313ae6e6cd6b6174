//! Git's log of all files, kept so that a mark need not walk a long history.
//!
//! It holds what one commit and its ancestors did, which never changes. It serves the commits near
//! that one too, since git is asked only about the difference.

mod difference;
mod file;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

pub(super) use difference::Difference;

use super::WorkTree;
use super::log::Log;
use crate::client::error::{Error, Result};
use crate::client::files::{Place, Repository, system};

/// A cache, so its version is in its name.
const FOLDER: &str = "log-1";
const FILE: &str = "log";
/// Git walks a shorter history in a few milliseconds.
const MIN_COMMITS: usize = 500;
/// Older commits are left out, which bounds the file's size.
const MAX_COMMITS: usize = 100_000;
/// Nobody waits for the log to be saved. It has a time limit because git then fetches nothing for a
/// partial clone.
const PATIENCE: Duration = Duration::from_secs(60 * 60);
/// A log that takes this much longer than git takes to start is worth keeping.
const SLOW: Duration = Duration::from_millis(15);
/// Work trees on distant branches would otherwise replace each other's all the time.
const MIN_AGE: Duration = Duration::from_secs(5 * 60);

/// Keeps the log of the work tree that `folder` is in, unless another process does, or just has.
pub fn keep_log(folder: &Path) -> Result<()> {
    let tree = WorkTree::around(folder, Some(PATIENCE))?;
    let (Some(kept), Some(commit)) = (tree.kept_log(), &tree.head) else { return Ok(()) };
    if tree.time_after(commit, MIN_COMMITS)?.is_none() {
        return Ok(());
    }
    let turn = kept.parent().join("lock").open_or_create()?;
    if turn.try_lock().is_err() || is_recent(&kept) {
        return Ok(());
    }
    kept.parent().remove_unfinished_files()?;
    tree.save_log(&kept, MAX_COMMITS)
}

pub fn forget_log(git: &Repository) -> Result<()> {
    git.shared_folder().join(FOLDER).remove_all()
}

impl WorkTree {
    /// What git's log would say of these files and folders. `None` if the kept one cannot tell.
    pub(super) fn recall(&self, paths: &BTreeSet<&str>, since: i64) -> Option<Log> {
        let (commit, log) = file::decode(&mut self.kept_log()?.open().ok()??, paths)?;
        // A check needs the whole history. In the time that a mark has, git would give less than this.
        if self.git.patience.is_none() && !log.reaches(since) {
            return None;
        }
        let difference = self.difference.get_or_init(|| Difference::between(&commit, self));
        // Another process may have replaced the file since the difference was worked out.
        let difference = difference.as_ref().filter(|it| it.from == commit)?;
        let mut log = difference.apply(log, paths)?;
        log.retain(|change| change.time >= since);
        Some(log)
    }

    /// Asks git. If a reader who cannot wait finds that slow, a process of its own keeps the log
    /// for the next one.
    pub(super) fn timed_log(&self, pathspecs: &[String], revisions: &[&str]) -> Result<Log> {
        let start = Instant::now();
        let log = self.log(pathspecs, revisions)?;
        if self.git.patience.is_some()
            && start.elapsed() > self.time_to_start + SLOW
            && self.kept_log().is_some_and(|kept| !is_recent(&kept))
            && let Ok(mut child) =
                system::start_apart(|ctx| ctx.arg("keep-log").current_dir(&self.git.folder))
        {
            thread::spawn(move || child.wait());
        }
        Ok(log)
    }

    fn save_log(&self, kept: &Place, most: usize) -> Result<()> {
        let commit = self.revision();
        let mut log = self.log(&[], &[&format!("-{most}"), commit])?;
        if log.cut_at.is_some() {
            return Err(Error::config("git log took too long"));
        }
        log.cut_at = self.time_after(commit, most)?.map(|time| time.saturating_add(1));
        kept.replace(file::encode(commit, &log).map_err(Error::internal)?)
    }

    /// `None` where a commit's ancestors may yet change.
    fn kept_log(&self) -> Option<Place> {
        let git = Repository::around(&self.git.folder)?;
        let is_grafted = self.has_replacements || git.common.join("info/grafts").exists();
        (!self.is_shallow && !is_grafted).then(|| git.shared_folder().join(FOLDER).join(FILE))
    }
}

fn is_recent(kept: &Place) -> bool {
    let age = || kept.metadata()?.modified().ok()?.into_std().elapsed().ok();
    age().is_some_and(|age| age < MIN_AGE)
}
