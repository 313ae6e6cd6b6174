//! What the commits that a work tree descends from did to some files.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::WorkTree;
use super::log::{FileChange, Log, pathspecs};
use crate::client::error::Result;
use crate::model::folders_above;

#[derive(Default)]
pub struct History {
    log: Log,
    /// When any file in each folder was last changed.
    folders: HashMap<String, i64>,
}

impl WorkTree {
    /// Of these files and folders. If git is too slow, this has only the newest commits.
    pub fn history(&self, paths: &BTreeSet<&str>) -> Result<History> {
        self.history_since(paths, 0)
    }

    pub fn history_since(&self, paths: &BTreeSet<&str>, time: i64) -> Result<History> {
        let limit = format!("--max-age={time}");
        let ask = || self.timed_log(&pathspecs(paths), &[&limit, self.revision()]);
        self.history_by(paths, || self.recall(paths, time).map_or_else(ask, Ok))
    }

    /// In the commits that this one does not have.
    pub fn history_after(&self, paths: &BTreeSet<&str>, commit: &str) -> Result<History> {
        let range = [&format!("^{commit}"), self.revision()];
        self.history_by(paths, || self.log(&pathspecs(paths), &range))
    }

    /// In the commits of any branch that this clone has, too.
    pub fn history_of_all_branches(&self, paths: &BTreeSet<&str>) -> Result<History> {
        self.history_by(paths, || self.log(&pathspecs(paths), &["--all", self.revision()]))
    }

    fn history_by(
        &self,
        paths: &BTreeSet<&str>,
        ask: impl FnOnce() -> Result<Log>,
    ) -> Result<History> {
        let mut history = History::default();
        if paths.is_empty() || self.head.is_none() {
            return Ok(history);
        }
        history.log = ask()?;
        for (path, changes) in &history.log.files {
            for folder in folders_above(path) {
                let latest = history.folders.entry(folder.to_owned()).or_insert(i64::MIN);
                *latest = changes[0].time.max(*latest);
            }
        }
        Ok(history)
    }
}

impl History {
    /// Whether it has the files that were not asked for too.
    pub(super) fn has_all(&self) -> bool {
        self.log.has_all
    }

    /// Whether it has all that happened after a time.
    pub fn reaches(&self, time: i64) -> bool {
        self.log.reaches(time)
    }

    pub fn changes(&self, file: &str) -> &[FileChange] {
        self.log.files.get(file).map_or(&[], Vec::as_slice)
    }

    /// When the file, or any in a folder of that name, was last changed.
    pub fn last_touched(&self, path: &str) -> Option<i64> {
        self.changes(path).first().map(|change| change.time).max(self.folders.get(path).copied())
    }

    /// The hash, if the file has had it.
    pub fn version(&self, file: &str, hash: &str) -> Option<&str> {
        self.versions(file, 0).into_iter().map(|(_, version)| version).find(|it| *it == hash)
    }

    /// The file as it was at a time, or if it came later, as it first was.
    pub fn version_at(&self, file: &str, time: i64) -> Option<&str> {
        let versions = self.versions(file, 0);
        versions.iter().find(|(made, _)| *made < time).or(versions.last()).map(|(_, hash)| *hash)
    }

    /// Some of the versions made from `since` on: those around `time`, the first, and ever fewer
    /// of the others the older they are. Reading them all would cost too much. A new version
    /// brings no old one into the sample, or its commit would be blamed for what went long ago.
    pub fn sample(&self, file: &str, since: i64, time: i64) -> BTreeSet<&str> {
        let versions = self.versions(file, since);
        let then = versions.iter().position(|(made, _)| *made < time).unwrap_or(versions.len());
        let is_picked = |at: usize| {
            // Counted from the first, every second version is kept twice as long, and so on.
            let number = versions.len() - at;
            at < 2 << number.trailing_zeros() || number == 1 || at.abs_diff(then) <= 1
        };
        let picked = versions.iter().enumerate().filter(|(at, _)| is_picked(*at));
        picked.map(|(_, (_, hash))| *hash).collect()
    }

    /// Each with its time, newest first.
    fn versions(&self, file: &str, since: i64) -> Vec<(i64, &str)> {
        let changes = self.changes(file);
        let made = changes.iter().filter_map(|change| Some((change.time, change.hash.as_deref()?)));
        // A history that was cut short still tells what its oldest change replaced.
        let earlier = changes.last().and_then(|oldest| Some((0, oldest.before.as_deref()?)));
        made.chain(earlier).filter(|(time, _)| *time >= since).collect()
    }
}
