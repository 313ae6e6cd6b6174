//! Asks git what some commits did to files.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::WorkTree;
use crate::client::error::Result;
use crate::client::files::git::fields;
use crate::model::folders_above;

/// Git tries each path on each file, so past this many it is quicker to hear of all files.
const MAX_NAMED_PATHS: usize = 40;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Log {
    /// Each file's changes, newest first.
    pub files: HashMap<String, Vec<FileChange>>,
    /// It has the files that were not asked for too.
    pub has_all: bool,
    /// If it was stopped, the time of the last commit that it told of.
    pub cut_at: Option<i64>,
    /// Of a range `A...B`, the commits that only `A` has. Their changes are not among the files'.
    pub left_behind: HashSet<String>,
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
    /// It is cut short after `most` commits, or if git is too slow.
    pub(super) fn log(
        &self,
        pathspecs: &[String],
        revisions: &[&str],
        most: Option<usize>,
    ) -> Result<Log> {
        // With `-c`, a merge tells of the files that it made differ from all its parents.
        let mut arguments =
            vec!["log", "--format=%m%H %ct", "--raw", "--no-abbrev", "--root", "-c"];
        arguments.extend(["-z", "--no-renames", "--no-color", "--full-history"]);
        let limit = most.map(|most| format!("--max-count={most}"));
        arguments.extend(limit.as_deref());
        arguments.extend(revisions);
        arguments.push("--");
        arguments.extend(pathspecs.iter().map(String::as_str));
        let (output, is_stopped) = self.git.start_of(&arguments)?;

        let (mut log, mut fields) =
            (Log { has_all: pathspecs.is_empty(), ..Log::default() }, fields(&output));
        let (mut commit, mut time, mut is_left, mut count) = ("", i64::MAX, false, 0);
        while let Some(field) = fields.next().map(str::trim_start) {
            if !field.starts_with(':') {
                let Some((marked, seconds)) = field.split_once(' ') else { continue };
                (commit, is_left) =
                    (marked.trim_start_matches(['<', '>']), marked.starts_with('<'));
                (time, count) = (seconds.parse().unwrap_or(0), count + 1);
                log.left_behind.extend(is_left.then(|| commit.to_owned()));
            } else if let Some(path) = fields.next().filter(|_| !is_left) {
                // The line ends in the old hash, the new one and a status.
                let hashes = field.rsplit(' ').skip(1);
                let mut hashes = hashes.map(|it| it.contains(|c| c != '0').then(|| it.to_owned()));
                log.files.entry(path.to_owned()).or_default().push(FileChange {
                    commit: commit.to_owned(),
                    time,
                    hash: hashes.next().flatten(),
                    before: hashes.next().flatten(),
                });
            }
        }
        log.cut_at = (is_stopped || most == Some(count)).then_some(time);
        Ok(log)
    }
}

impl Log {
    /// This log of commit `A`, made into that of `B` by the log of `A...B`. `None` if a file's
    /// changes from the two overlap in time, since only git's own walk then gives their order.
    pub fn moved_by(mut self, difference: Self) -> Option<Self> {
        self.retain(|change| !difference.left_behind.contains(&change.commit));
        for (path, added) in difference.files {
            let kept = self.files.entry(path).or_default();
            if kept.first().zip(added.last()).is_some_and(|(kept, added)| kept.time >= added.time) {
                return None;
            }
            kept.splice(..0, added);
        }
        difference.cut_at.is_none().then_some(self)
    }

    /// With only these files, and the files in these folders.
    pub fn only(mut self, paths: &BTreeSet<&str>) -> Self {
        self.files
            .retain(|path, _| folders_above(path).chain([&**path]).any(|it| paths.contains(it)));
        Self { has_all: false, ..self }
    }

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
