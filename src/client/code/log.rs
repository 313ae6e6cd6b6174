//! Asks git what some commits did to files.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::WorkTree;
use crate::client::error::Result;
use crate::client::files::git::fields;

/// Git tries each path on each file, so past this many it is quicker to hear of all files.
const MAX_NAMED_PATHS: usize = 40;

#[derive(Default)]
pub(super) struct Log {
    /// Each file's changes, newest first.
    pub files: HashMap<String, Vec<FileChange>>,
    /// It has the files that were not asked for too.
    pub has_all: bool,
    /// If it was cut short, the time from which on it has all commits.
    pub cut_at: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub commit: String,
    /// In Unix seconds.
    pub time: i64,
    /// `None` if the commit removed the file.
    pub hash: Option<String>,
    /// `None` if it added the file.
    pub before: Option<String>,
}

/// These paths as arguments of git's, or none if it is to tell of all files.
pub(super) fn pathspecs(paths: &BTreeSet<&str>) -> Vec<String> {
    let named = paths.iter().filter(|_| paths.len() <= MAX_NAMED_PATHS);
    named.map(|path| format!(":(literal){path}")).collect()
}

impl WorkTree {
    /// If git is too slow, this has only the newest commits.
    pub(super) fn log(&self, pathspecs: &[String], revisions: &[&str]) -> Result<Log> {
        // With `-c`, a merge tells of the files that it made differ from all its parents.
        let mut arguments = vec!["log", "--format=%H %ct", "--raw", "--no-abbrev", "--root", "-c"];
        arguments.extend([
            "-z",
            "--no-renames",
            "--no-color",
            "--encoding=UTF-8",
            "--full-history",
        ]);
        arguments.extend(revisions);
        arguments.push("--");
        arguments.extend(pathspecs.iter().map(String::as_str));
        let (output, is_cut) = self.git.start_of(&arguments)?;

        let mut log = Log { has_all: pathspecs.is_empty(), ..Log::default() };
        let (mut fields, mut commit) = (fields(&output), ("", ""));
        while let Some(field) = fields.next().map(str::trim_start) {
            if !field.starts_with(':') {
                commit = field.split_once(' ').unwrap_or(commit);
            } else if let Some(path) = fields.next() {
                // The line ends in the old hash, the new one and a status.
                let hashes = field.rsplit(' ').skip(1);
                let mut hashes = hashes.map(|it| it.contains(|c| c != '0').then(|| it.to_owned()));
                log.files.entry(path.to_owned()).or_default().push(FileChange {
                    commit: commit.0.to_owned(),
                    time: commit.1.parse().unwrap_or(0),
                    hash: hashes.next().flatten(),
                    before: hashes.next().flatten(),
                });
            }
        }
        log.cut_at = is_cut.then(|| commit.1.parse().unwrap_or(i64::MAX));
        Ok(log)
    }
}

impl Log {
    pub fn retain(&mut self, is_wanted: impl Fn(&FileChange) -> bool) {
        self.files.retain(|_, changes| {
            changes.retain(&is_wanted);
            !changes.is_empty()
        });
    }

    /// Whether it has all that happened after a time.
    pub fn reaches(&self, time: i64) -> bool {
        self.cut_at.is_none_or(|cut_at| cut_at <= time)
    }
}
