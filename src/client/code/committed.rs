//! What the project's commits have.

use std::collections::{BTreeSet, HashSet};

use super::WorkTree;
use super::log::pathspecs;
use crate::client::error::Result;
use crate::client::files::git::fields;
use crate::model::CommitName;

impl WorkTree {
    /// Those of the files that its last commit has.
    pub fn in_head<'p>(&self, files: impl Iterator<Item = &'p str>) -> Result<HashSet<String>> {
        let files = BTreeSet::from_iter(files);
        if files.is_empty() || self.head.is_none() {
            return Ok(HashSet::new());
        }
        // Asked for each by itself, git would read a large folder's list once for each.
        let named = pathspecs(&files);
        let mut arguments = vec!["ls-tree", "-r", "-t", "-z", self.revision(), "--"];
        arguments.extend(named.iter().map(String::as_str));
        let listed = self.git.text(&arguments, "")?;
        let entries = fields(&listed).filter_map(|line| line.split_once('\t'));
        let found =
            entries.filter(|(facts, path)| files.contains(path) && !facts.contains("commit"));
        Ok(found.map(|(_, path)| path.to_owned()).collect())
    }

    /// Whether a regular file is as the last commit has it, in git's index too. This goes by its
    /// contents, since `git status` can be told to pass over a file.
    pub fn is_committed(&self, path: &str) -> Result<bool> {
        let Some((entry, (file, _))) = self.entry(path)?.zip(self.regular_file(path)) else {
            return Ok(false);
        };
        let (mut committed, mut is_same) = ([None, None], false);
        self.for_each_object(&[format!("HEAD:{path}"), entry.hash.clone()], |at, bytes| {
            committed[at] = Some(bytes.to_vec());
        })?;
        if let [Some(in_head), Some(in_index)] = committed
            && in_head == in_index
        {
            // Git may have converted its line ends on the way out.
            is_same = std::fs::read(file).is_ok_and(|bytes| bytes == in_head)
                || self.hashes([path])?.get(path) == Some(&entry.hash);
        }
        Ok(is_same)
    }

    /// The files that have LF in git and CRLF on the disk, as `core.autocrlf` makes them.
    pub fn with_converted_line_ends(&self, endings: &[&str]) -> Result<HashSet<String>> {
        let patterns = Vec::from_iter(endings.iter().map(|ending| format!("*.{ending}")));
        let mut arguments = vec!["ls-files", "-z", "--eol", "--"];
        arguments.extend(patterns.iter().map(String::as_str));
        let listed = self.git.text(&arguments, "")?;
        let files = fields(&listed).filter_map(|line| line.split_once('\t'));
        let converted =
            files.filter(|(ends, _)| ends.starts_with("i/lf") && ends.contains("w/crlf"));
        Ok(converted.map(|(_, path)| path.to_owned()).collect())
    }

    /// Whether the commit `new` is `old` or descends from it. `None` if git lacks one of them, or
    /// they have no history in common.
    pub fn is_ancestor(&self, old: &str, new: &str) -> Option<bool> {
        [old, new].iter().all(|id| CommitName::from(*id).is_well_formed()).then_some(())?;
        Some(self.fork(old, new)? == old)
    }
}
