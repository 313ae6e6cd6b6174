//! Git's log of all files, kept so that a mark need not walk a long history.
//!
//! The file holds what one commit and its ancestors did, which never changes. It serves any other
//! commit too, since git is asked about the few commits in which the two differ. It has the length
//! of a [`Head`], that head, and each path's changes.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::thread;
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::WorkTree;
use super::log::{FileChange, Log};
use crate::client::error::{Error, Result};
use crate::client::files::{Place, Repository, system};

/// A cache, so its version is in its name.
const FOLDER: &str = "log-1";
const FILE: &str = "log";
/// Git walks a shorter history in a few milliseconds.
const MIN_COMMITS: usize = 500;
/// Older commits are left out, which bounds the file's size.
const MAX_COMMITS: usize = 100_000;
/// A log gets a quarter of this.
const PATIENCE: Duration = Duration::from_secs(120);
/// Work trees on distant branches would otherwise replace each other's all the time.
const MIN_AGE: Duration = Duration::from_secs(5 * 60);

#[derive(Serialize, Deserialize)]
struct Head<'h> {
    commit: &'h str,
    cut_at: Option<i64>,
    /// In order of path, each with where its changes are after the head.
    #[serde(borrow)]
    paths: Vec<(&'h str, Range<u64>)>,
}

/// Keeps the log of the work tree that `folder` is in, unless another process does, or just has.
pub fn keep_log(folder: &Path) -> Result<()> {
    let tree = WorkTree::around(folder, Some(PATIENCE))?;
    let (Some(kept), Some(commit)) = (tree.kept_log(), &tree.head) else { return Ok(()) };
    let skip = format!("--skip={MIN_COMMITS}");
    if tree.git.text(&["rev-list", "-1", &skip, commit, "--"], "")?.is_empty() {
        return Ok(());
    }
    let turn = kept.parent().join("lock").open_or_create()?;
    if turn.try_lock().is_err() || is_recent(&kept) {
        return Ok(());
    }
    kept.parent().remove_unfinished_files()?;
    let log = tree.log(&[], &[commit], Some(MAX_COMMITS))?;
    kept.replace(encode(commit, &log).map_err(Error::internal)?)
}

pub fn forget_log(git: &Repository) -> Result<()> {
    git.shared_folder().join(FOLDER).remove_all()
}

impl WorkTree {
    /// The kept commit, and what it and its ancestors did to these files and folders.
    pub(super) fn read_kept_log(&self, paths: &BTreeSet<&str>) -> Option<(String, Log)> {
        let mut file = self.kept_log()?.open().ok()??;
        let length = u64::from_le_bytes(read(&mut file, 0..8)?.try_into().ok()?);
        let start = length.checked_add(8)?;
        let head = read(&mut file, 8..start)?;
        let head: Head = postcard::from_bytes(&head).ok()?;
        let mut files = HashMap::default();
        for (path, span) in head.entries_for(paths) {
            let span = start.checked_add(span.start)?..start.checked_add(span.end)?;
            let changes: Vec<FileChange> = postcard::from_bytes(&read(&mut file, span)?).ok()?;
            files.insert((*path).to_owned(), changes);
        }
        let commit = hex::check(head.commit).ok().map(|()| head.commit.to_owned())?;
        Some((commit, Log { files, cut_at: head.cut_at, ..Log::default() }))
    }

    /// Has a process of its own keep the log, since that may take longer than a reader waits.
    pub(super) fn keep_log_later(&self) {
        if self.kept_log().is_some_and(|kept| !is_recent(&kept))
            && let Ok(mut child) =
                system::start_apart(|ctx| ctx.arg("keep-log").current_dir(&self.git.folder))
        {
            thread::spawn(move || child.wait());
        }
    }

    /// `None` where a commit's ancestors may yet change.
    fn kept_log(&self) -> Option<Place> {
        let git = Repository::around(&self.git.folder)?;
        let is_fixed = !self.is_shallow && !self.has_replacements;
        is_fixed.then(|| git.shared_folder().join(FOLDER).join(FILE))
    }
}

impl<'h> Head<'h> {
    /// Those of these files, and of the files in these folders.
    fn entries_for(&self, paths: &BTreeSet<&str>) -> Vec<&(&'h str, Range<u64>)> {
        let mut entries = Vec::new();
        for named in paths {
            let first = self.paths.partition_point(|(path, _)| path < named);
            let alike = self.paths[first..].iter().take_while(|(path, _)| path.starts_with(named));
            entries.extend(alike.filter(|(path, _)| Path::new(path).starts_with(named)));
        }
        entries
    }
}

fn is_recent(kept: &Place) -> bool {
    let age = || kept.metadata()?.modified().ok()?.into_std().elapsed().ok();
    age().is_some_and(|age| age < MIN_AGE)
}

fn encode(commit: &str, log: &Log) -> postcard::Result<Vec<u8>> {
    let mut files = Vec::from_iter(&log.files);
    files.sort_unstable_by_key(|(path, _)| *path);
    let (mut paths, mut body) = (Vec::new(), Vec::new());
    for (path, changes) in files {
        let start = body.len() as u64;
        body = postcard::to_extend(changes, body)?;
        paths.push((path.as_str(), start..body.len() as u64));
    }
    let head = postcard::to_allocvec(&Head { commit, cut_at: log.cut_at, paths })?;
    Ok([&(head.len() as u64).to_le_bytes()[..], &head, &body].concat())
}

/// `None` if the file ends before the span does.
fn read(file: &mut File, span: Range<u64>) -> Option<Vec<u8>> {
    let length = span.end.checked_sub(span.start)?;
    let mut bytes = (span.end <= file.metadata().ok()?.len()).then(|| vec![0; length as usize])?;
    file.seek(SeekFrom::Start(span.start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests;
