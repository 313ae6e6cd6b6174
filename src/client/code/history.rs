//! What the commits that a work tree descends from did to some files.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::WorkTree;
use crate::client::error::Result;
use crate::client::files::git::fields;
use crate::model::folders_above;

/// Git tries each path on each file, so past this many it is quicker to hear of all files.
const MAX_NAMED_PATHS: usize = 40;

/// These paths as arguments of git's, or none if it is to tell of all files.
pub(super) fn pathspecs(paths: &BTreeSet<&str>) -> Vec<String> {
    let named = paths.iter().filter(|_| paths.len() <= MAX_NAMED_PATHS);
    named.map(|path| format!(":(literal){path}")).collect()
}

#[derive(Default)]
pub struct History {
    /// Each file's changes, newest first.
    files: HashMap<String, Vec<FileChange>>,
    /// When any file in each folder was last changed.
    folders: HashMap<String, i64>,
    /// It has the files that were not asked for too.
    pub(super) has_all: bool,
    /// If git was stopped, the time of the last commit that it told of.
    cut_at: Option<i64>,
}

#[derive(Clone)]
pub struct FileChange {
    pub commit: String,
    /// In Unix seconds.
    pub time: i64,
    /// `None` if the commit removed the file.
    pub hash: Option<String>,
    /// `None` if it added the file.
    pub before: Option<String>,
}

impl WorkTree {
    /// Of these files and folders. If git is too slow, this has only the newest commits.
    pub fn history(&self, paths: &BTreeSet<&str>) -> Result<History> {
        self.history_since(paths, 0)
    }

    pub fn history_since(&self, paths: &BTreeSet<&str>, time: i64) -> Result<History> {
        self.history_within(paths, &format!("--max-age={time}"))
    }

    /// In the commits that this one does not have.
    pub fn history_after(&self, paths: &BTreeSet<&str>, commit: &str) -> Result<History> {
        self.history_within(paths, &format!("^{commit}"))
    }

    /// In the commits of any branch that this clone has, too.
    pub fn history_of_all_branches(&self, paths: &BTreeSet<&str>) -> Result<History> {
        self.history_within(paths, "--all")
    }

    fn history_within(&self, paths: &BTreeSet<&str>, limit: &str) -> Result<History> {
        let mut history = History { has_all: paths.len() > MAX_NAMED_PATHS, ..History::default() };
        if paths.is_empty() || self.head.is_none() {
            return Ok(history);
        }
        // With `-c`, a merge tells of the files that it made differ from all its parents.
        let mut arguments = vec!["log", "--format=%H %ct", "--raw", "--no-abbrev", "--root", "-c"];
        arguments.extend([
            "-z",
            "--no-renames",
            "--no-color",
            "--full-history",
            limit,
            self.revision(),
            "--",
        ]);
        let named = pathspecs(paths);
        arguments.extend(named.iter().map(String::as_str));
        let (log, is_cut) = self.git.start_of(&arguments)?;
        let (mut fields, mut commit) = (fields(&log), ("", ""));
        while let Some(field) = fields.next().map(str::trim_start) {
            if !field.starts_with(':') {
                commit = field.split_once(' ').unwrap_or(commit);
            } else if let Some(path) = fields.next() {
                // The line ends in the old hash, the new one and a status.
                let hashes = field.rsplit(' ').skip(1);
                let mut hashes = hashes.map(|it| it.contains(|c| c != '0').then(|| it.to_owned()));
                history.files.entry(path.to_owned()).or_default().push(FileChange {
                    commit: commit.0.to_owned(),
                    time: commit.1.parse().unwrap_or(0),
                    hash: hashes.next().flatten(),
                    before: hashes.next().flatten(),
                });
            }
        }
        for (path, changes) in &history.files {
            for folder in folders_above(path) {
                let latest = history.folders.entry(folder.to_owned()).or_insert(i64::MIN);
                *latest = changes[0].time.max(*latest);
            }
        }
        history.cut_at = is_cut.then(|| commit.1.parse().unwrap_or(i64::MAX));
        Ok(history)
    }
}

impl History {
    /// Whether it has all that happened after a time.
    pub fn reaches(&self, time: i64) -> bool {
        self.cut_at.is_none_or(|cut_at| cut_at <= time)
    }

    pub fn changes(&self, file: &str) -> &[FileChange] {
        self.files.get(file).map_or(&[], Vec::as_slice)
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
