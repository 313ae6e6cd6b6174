//! Reading commits for the index: who made them, and which pages they changed.

use std::{cmp::Ordering, collections::HashMap};

use git2::{Delta, DiffFindOptions, DiffOptions, FileMode, ObjectType, Oid, Tree, TreeEntry};

use super::{
    Handle,
    message::{self, Move},
    oid, sha,
};
use crate::{
    model::{PagePath, Sha},
    server::error::Result,
};

/// Past this many candidates for one file, only identical files count as renamed.
const RENAME_LIMIT: usize = 1000;

pub struct CommitRecord {
    pub sha: Sha,
    pub author: String,
    pub email: String,
    /// The author time, in Unix seconds.
    pub time: i64,
    pub subject: String,
    pub changes: Vec<PageChange>,
}

pub struct PageChange {
    pub path: PagePath,
    pub old_blob: Option<Sha>,
    /// `None` when the commit removed the page.
    pub blob: Option<Sha>,
    pub moved_from: Option<PagePath>,
    pub moved_to: Option<PagePath>,
}

impl Handle {
    /// The first-parent commits after `known`, oldest first; `None` if `known` is not among them.
    pub fn commits_after(&self, known: Option<Sha>) -> Result<Option<Vec<Sha>>> {
        let mut commits = Vec::new();
        let mut next = self.head()?;
        while next != known {
            let Some(commit) = next else { return Ok(None) };
            commits.push(commit);
            next = self.git.find_commit(oid(commit))?.parent_ids().next().map(sha).transpose()?;
        }
        commits.reverse();
        Ok(Some(commits))
    }

    /// A commit, compared with its first parent.
    pub fn describe(&self, id: Sha) -> Result<CommitRecord> {
        let commit = self.git.find_commit(oid(id))?;
        let old = commit
            .parent_ids()
            .next()
            .map(|parent| self.git.find_commit(parent)?.tree())
            .transpose()?;
        let new = commit.tree()?;
        let mut changes = Vec::new();
        self.compare("", old.as_ref(), Some(&new), &mut changes)?;
        let moves = match message::recorded_moves(&commit)? {
            Some(moves) => moves,
            None => self.detect_moves(old.as_ref(), &new, &changes)?,
        };
        link_moves(&mut changes, moves);
        let author = commit.author();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(CommitRecord {
            sha: id,
            author: text(author.name_bytes()),
            email: text(author.email_bytes()),
            time: author.when().seconds(),
            subject: text(commit.summary_bytes().unwrap_or_default()),
            changes,
        })
    }

    /// libgit2's own diff visits every file. This one opens only the folders that differ.
    fn compare(
        &self,
        folder: &str,
        old: Option<&Tree<'_>>,
        new: Option<&Tree<'_>>,
        changes: &mut Vec<PageChange>,
    ) -> Result<()> {
        let mut olds = old.into_iter().flatten().peekable();
        let mut news = new.into_iter().flatten().peekable();
        loop {
            let (old, new) = match (olds.peek(), news.peek()) {
                (None, None) => return Ok(()),
                (Some(old), Some(new)) => match old.cmp(new) {
                    Ordering::Less => (olds.next(), None),
                    Ordering::Equal => (olds.next(), news.next()),
                    Ordering::Greater => (None, news.next()),
                },
                _ => (olds.next(), news.next()),
            };
            let identity = |entry: &TreeEntry<'_>| (entry.id(), entry.filemode());
            if old.as_ref().map(identity) != new.as_ref().map(identity) {
                self.compare_entry(folder, old.as_ref(), new.as_ref(), changes)?;
            }
        }
    }

    fn compare_entry(
        &self,
        folder: &str,
        old: Option<&TreeEntry<'_>>,
        new: Option<&TreeEntry<'_>>,
        changes: &mut Vec<PageChange>,
    ) -> Result<()> {
        let Some((entry, Ok(name))) = old.or(new).map(|entry| (entry, entry.name())) else {
            return Ok(());
        };
        let path = format!("{folder}{name}");
        if entry.kind() == Some(ObjectType::Tree) {
            // Skipping folders that can hold no page also bounds the depth of this recursion.
            if format!("{path}/x.md").parse::<PagePath>().is_ok() {
                let open = |entry: Option<&TreeEntry<'_>>| {
                    entry.map(|e| self.git.find_tree(e.id())).transpose()
                };
                self.compare(
                    &format!("{path}/"),
                    open(old)?.as_ref(),
                    open(new)?.as_ref(),
                    changes,
                )?;
            }
        } else if let Ok(path) = path.parse() {
            let (old_blob, blob) =
                (page_blob(old).map(sha).transpose()?, page_blob(new).map(sha).transpose()?);
            if old_blob.or(blob).is_some() {
                changes.push(PageChange { path, old_blob, blob, moved_from: None, moved_to: None });
            }
        }
        Ok(())
    }

    /// Git's rename detection, among the pages that this commit added and removed.
    fn detect_moves(
        &self,
        old: Option<&Tree<'_>>,
        new: &Tree<'_>,
        changes: &[PageChange],
    ) -> Result<Vec<Move>> {
        if changes.iter().all(|c| c.blob.is_some()) || changes.iter().all(|c| c.old_blob.is_some())
        {
            return Ok(Vec::new());
        }
        let mut options = DiffOptions::new();
        options.disable_pathspec_match(true);
        for change in changes.iter().filter(|c| c.blob.is_none() || c.old_blob.is_none()) {
            options.pathspec(change.path.as_str());
        }
        let mut diff = self.git.diff_tree_to_tree(old, Some(new), Some(&mut options))?;
        diff.find_similar(Some(DiffFindOptions::new().renames(true).rename_limit(RENAME_LIMIT)))?;
        let page = |file: git2::DiffFile<'_>| file.path()?.to_str()?.parse().ok();
        let renames = diff.deltas().filter(|delta| delta.status() == Delta::Renamed);
        Ok(renames
            .filter_map(|delta| Some((page(delta.old_file())?, page(delta.new_file())?)))
            .collect())
    }
}

/// Keeps only the moves that the trees bear out: from a page removed to a page added.
fn link_moves(changes: &mut [PageChange], moves: Vec<Move>) {
    if moves.is_empty() {
        return;
    }
    let mut unlinked: HashMap<_, _> =
        changes.iter().enumerate().map(|(at, c)| (c.path.clone(), at)).collect();
    for (from, to) in moves {
        if let (Some(source), Some(target)) = (unlinked.remove(&from), unlinked.remove(&to))
            && changes[source].blob.is_none()
            && changes[target].old_blob.is_none()
        {
            changes[source].moved_to = Some(to);
            changes[target].moved_from = Some(from);
        }
    }
}

fn page_blob(entry: Option<&TreeEntry<'_>>) -> Option<Oid> {
    entry.filter(|entry| is_regular_file(entry.filemode())).map(TreeEntry::id)
}

/// Symbolic links and submodules are never pages.
pub(super) fn is_regular_file(mode: i32) -> bool {
    mode == i32::from(FileMode::Blob) || mode == i32::from(FileMode::BlobExecutable)
}
