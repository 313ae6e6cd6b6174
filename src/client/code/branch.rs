//! The branches of a work tree, and what its own has changed.

use std::collections::HashMap;

use super::WorkTree;
use crate::client::error::Result;
use crate::client::files::git::fields;

/// How many commits, or moves of `HEAD`, are looked back on.
const RECENT: &str = "--max-count=2000";

/// Where a branch is, or was when it was last checked out.
pub struct Tip {
    pub branch: String,
    pub commit: String,
    /// In Unix seconds.
    pub time: i64,
}

impl WorkTree {
    /// `None` if `HEAD` is detached.
    pub fn branch(&self) -> Option<String> {
        let name = self.git.text(&["symbolic-ref", "--quiet", "HEAD"], "").ok()?;
        name.trim_end_matches('\n').strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// Of its own branches and those of its remotes.
    pub fn tips(&self) -> Vec<Tip> {
        let format = "--format=%(objectname) %(committerdate:unix) %(refname)";
        let refs = self.git.text(&["for-each-ref", format, "refs/heads", "refs/remotes"], "");
        let tip = |line: &str| {
            let (commit, time, name) = commit_time_and_rest(line)?;
            let remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
            let branch = name.strip_prefix("refs/heads/").or_else(remote)?;
            (branch != "HEAD").then(|| Tip { branch: branch.into(), commit: commit.into(), time })
        };
        refs.unwrap_or_default().lines().filter_map(tip).collect()
    }

    /// Where branches were when they were left, newest first. Git knows that of deleted ones too.
    pub fn former_tips(&self) -> Vec<Tip> {
        let arguments = ["log", "--walk-reflogs", RECENT, "--format=%H %ct %gs", "HEAD", "--"];
        let log = self.git.start_of(&arguments).unwrap_or_default().0;
        let moves = Vec::from_iter(log.lines().filter_map(commit_time_and_rest));
        let tip = |&[(_, _, what), (commit, time, _)]: &[(&str, i64, &str); 2]| {
            let (branch, _) = what.strip_prefix("checkout: moving from ")?.split_once(' ')?;
            Some(Tip { branch: branch.into(), commit: commit.into(), time })
        };
        moves.array_windows().filter_map(tip).collect()
    }

    /// The newest commit that both have.
    pub fn fork(&self, one: &str, other: &str) -> Option<String> {
        Some(self.git.text(&["merge-base", one, other], "").ok()?.trim().to_owned())
    }

    /// Git's id for a commit, or for a file that is named as `commit:path`, if it has that.
    pub fn id_of(&self, name: &str) -> Option<String> {
        let id = self.git.text(&["cat-file", "--batch-check=%(objectname)"], &format!("{name}\n"));
        Some(id.ok()?.trim().to_owned()).filter(|id| !id.contains(' '))
    }

    /// The tracked files that may differ from a commit's, each with its hash there if it has one.
    pub fn changed_since(&self, commit: &str) -> Result<HashMap<String, Option<String>>> {
        let arguments = ["diff-index", "-z", "--no-renames", "--ignore-submodules", commit, "--"];
        let listed = self.git.text(&arguments, "")?;
        let (mut fields, mut changed) = (fields(&listed), HashMap::new());
        while let (Some(facts), Some(path)) = (fields.next(), fields.next()) {
            let hash = facts.split(' ').nth(2).filter(|hash| hash.contains(|c| c != '0'));
            changed.insert(path.to_owned(), hash.map(str::to_owned));
        }
        Ok(changed)
    }

    /// The first lines of the newest commits' messages, by commit.
    pub fn subjects(&self) -> Result<HashMap<String, String>> {
        let log = self.git.text(&["log", RECENT, "--format=%H %s", "HEAD", "--"], "")?;
        let subjects = log.lines().filter_map(|line| line.split_once(' '));
        Ok(subjects.map(|(commit, subject)| (commit.to_owned(), subject.to_owned())).collect())
    }
}

fn commit_time_and_rest(line: &str) -> Option<(&str, i64, &str)> {
    let (commit, rest) = line.split_once(' ')?;
    let (time, rest) = rest.split_once(' ')?;
    Some((commit, time.parse().ok()?, rest))
}
