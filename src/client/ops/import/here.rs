//! How this work tree stands to the one that an original was last imported from.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use super::record::Record;
use crate::client::code::{FileChange, WorkTree};
use crate::client::files::Repository;

pub struct Here<'a> {
    pub root: &'a Path,
    /// `None` outside git, and before the first commit.
    pub tree: Option<WorkTree>,
    /// Many records name the same commit.
    ancestry: RefCell<HashMap<[String; 2], Option<bool>>>,
}

impl<'a> Here<'a> {
    pub fn new(root: &'a Path, tree: Option<WorkTree>) -> Self {
        Self { root, tree: tree.filter(|tree| tree.head.is_some()), ancestry: RefCell::default() }
    }

    /// Whether the record names another git project, or another folder of this one.
    pub fn is_foreign(&self, record: &Record) -> bool {
        self.tree.as_ref().is_some_and(|tree| {
            record.project.as_ref().zip(tree.identity().0.as_ref()).is_some_and(|(a, b)| a != b)
                || record.source.as_ref().is_some_and(|source| source.prefix != tree.prefix)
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
        now < time || now == time && !record.is_unmerged && is_descendant() == Some(true)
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

    fn is_ancestor(&self, old: &str, new: &str) -> Option<bool> {
        let ask = || self.tree.as_ref()?.is_ancestor(old, new);
        *self.ancestry.borrow_mut().entry([old, new].map(str::to_owned)).or_insert_with(ask)
    }
}
