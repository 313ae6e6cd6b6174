//! How this work tree stands to the one that an original was last imported from.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::record::{Record, Source};
use crate::client::code::{FileChange, WorkTree};
use crate::client::error::Result;
use crate::client::files::Repository;
use crate::client::ops::ci::{self, Job};

pub struct Here<'a> {
    pub root: &'a Path,
    /// `None` outside git, and before the first commit.
    pub tree: Option<WorkTree>,
    /// The last commit of the remote's main branch that this tree has, and its time.
    pub shared: Option<(String, i64)>,
    /// Many records name the same commit.
    ancestry: RefCell<HashMap<[String; 2], Option<bool>>>,
}

impl<'a> Here<'a> {
    pub fn new(root: &'a Path, tree: Option<WorkTree>) -> Self {
        let tree = tree.filter(|tree| tree.head.is_some());
        let shared = tree.as_ref().and_then(|tree| {
            let main = ci::main_branch(tree, Job::current().as_ref());
            match main.and_then(|main| tree.trunk(&main)) {
                Some((commit, trunk)) => Some((commit, trunk.time)),
                None => Some((tree.head.clone()?, tree.identity().1)),
            }
        });
        Self { root, tree, shared, ancestry: RefCell::default() }
    }

    /// Whether git has a file, under the name that it `was` or `is`, but not yet its text where
    /// every clone will get that.
    pub fn is_provisional(&self, [was, is]: [&str; 2]) -> Result<bool> {
        let Some(tree) = &self.tree else { return Ok(false) };
        let [was, is] = [was, is].map(|file| format!("{}{file}", tree.prefix));
        let is_tracked = tree.is_tracked(&was)? || tree.is_tracked(&is)?;
        let is_shared = self.shared.as_ref().map(|it| &it.0) == tree.head.as_ref();
        Ok(is_tracked && !(is_shared && tree.is_committed(&is)?))
    }

    /// Whether the record names another git project, or another folder of this one.
    pub fn is_foreign(&self, record: &Record) -> bool {
        let place = self.tree.as_ref().zip(record.source.as_ref());
        self.is_of_another_project(record)
            || place.is_some_and(|(tree, source)| source.prefix != tree.prefix)
    }

    /// Their names tell. If one has none, their first commits do.
    pub fn is_of_another_project(&self, record: &Record) -> bool {
        let Some(tree) = &self.tree else { return false };
        if let Some((theirs, own)) = record.project.as_ref().zip(tree.identity().0.as_ref()) {
            return theirs != own;
        }
        record.source.as_ref().is_some_and(|Source { first, commit, .. }| {
            first.as_deref().zip(tree.first_commit()).is_some_and(|(theirs, own)| theirs != own)
                // Git still has the commits of a history that was rewritten here.
                && !self.has(commit)
        })
    }

    /// Whether something shows that the record is of this project. One with no remote has no name.
    pub fn is_own(&self, record: &Record) -> bool {
        let Some(tree) = self.tree.as_ref().filter(|_| !self.is_foreign(record)) else {
            return false;
        };
        record.project.is_some() && tree.identity().0.is_some()
            || self.descends_from(record).is_some()
            || Repository::around(self.root).is_some_and(|git| git.has_stored(&record.text))
    }

    /// Whether the record is from a later commit than this tree's.
    pub fn is_behind(&self, record: &Record) -> bool {
        let Some((tree, time)) = self.tree.as_ref().zip(record.time) else { return false };
        let is_descendant = || {
            let (source, head) = record.source.as_ref().zip(tree.head.as_ref())?;
            Some(source.commit != *head && self.is_ancestor(head, &source.commit)?)
        };
        let now = tree.identity().1;
        // Commits of its own make a tree no newer.
        let lacks_shared = || {
            let ((commit, then), (ours, own)) = record.shared.as_ref().zip(self.shared.as_ref())?;
            // Within one second only git can tell, as for a commit that was amended at once.
            let may_be_older = || !self.has(commit) || self.is_ancestor(ours, commit) == Some(true);
            let may_lack = own < then || own == then && !tree.is_shallow && may_be_older();
            Some(may_lack && self.is_ancestor(commit, tree.head.as_ref()?) != Some(true))
        };
        now < time
            || now == time && !record.is_unmerged && is_descendant() == Some(true)
            || lacks_shared() == Some(true)
    }

    /// Whether this tree has yet to see the move or deletion of `file` that the record is from.
    pub fn lacks_removal(&self, record: &Record, file: &str) -> Result<bool> {
        let Some(tree) = self.tree.as_ref().filter(|tree| !tree.is_shallow) else {
            return Ok(false);
        };
        let was_removed = record.deleted.is_some() || record.file != file;
        let is_of_main = record.source.is_some() && !record.is_unmerged;
        if !was_removed || !is_of_main || self.descends_from(record) == Some(true) {
            return Ok(false);
        }
        // A rebase may have given it another commit.
        let path = format!("{}{file}", tree.prefix);
        let history = tree.history(&BTreeSet::from([path.as_str()]))?;
        Ok(history.changes(&path).iter().all(|change| change.hash.is_some()))
    }

    /// Whether this tree has the record's commit in its history. `None` if git does not know it.
    pub fn descends_from(&self, record: &Record) -> Option<bool> {
        self.is_ancestor(&record.source.as_ref()?.commit, self.tree.as_ref()?.head.as_ref()?)
    }

    /// Whether the tree that the record is from did not have this change yet.
    pub fn is_after(&self, record: &Record, change: &FileChange) -> bool {
        match &record.source {
            Some(source) => self
                .is_ancestor(&change.commit, &source.commit)
                .map_or(change.time >= source.time, |had| !had),
            None => !record.is_unmerged,
        }
    }

    fn has(&self, commit: &str) -> bool {
        self.is_ancestor(commit, commit).is_some()
    }

    fn is_ancestor(&self, old: &str, new: &str) -> Option<bool> {
        let ask = || self.tree.as_ref()?.is_ancestor(old, new);
        *self.ancestry.borrow_mut().entry([old, new].map(str::to_owned)).or_insert_with(ask)
    }
}
