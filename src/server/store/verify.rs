//! Proof that a repository is whole.

use std::collections::{HashMap, HashSet, VecDeque};

use git2::{ObjectType, Oid};

use super::{Handle, oid, sha, tree};
use crate::server::error::Result;

impl Handle {
    /// Reads every object that any ref leads to, checks its hash, and counts them.
    pub fn verify(&self) -> Result<usize> {
        Ok(self.walk(true)?.len())
    }

    /// Every object that any ref leads to.
    pub(super) fn reachable(&self) -> Result<HashSet<Oid>> {
        self.walk(false)
    }

    /// It reads all versions of one path in a row. A packfile stores those as deltas of each other,
    /// and libgit2's cache has room for the bases of few large ones at a time.
    fn walk(&self, reads_files: bool) -> Result<HashSet<Oid>> {
        let mut seen = HashSet::from_iter(self.refs()?.into_iter().map(|(_, tip)| tip));
        let mut pending = vec![VecDeque::from_iter(seen.iter().copied())];
        while let Some(mut versions) = pending.pop() {
            // By name. The trees of commits have none.
            let mut below = HashMap::<Vec<u8>, VecDeque<Oid>>::new();
            // A folder has a version for each commit that touched it, nearly the same as the last.
            let mut last_tree = Vec::new();
            while let Some(id) = versions.pop_front() {
                let (kind, bytes) = self.object(sha(id)?)?;
                let mut is_new = |id: &Oid| seen.insert(*id);
                match kind {
                    ObjectType::Commit => {
                        let commit = self.git.find_commit(id)?;
                        versions.extend(commit.parent_ids().filter(&mut is_new));
                        let root = Some(commit.tree_id()).filter(is_new);
                        below.entry(Vec::new()).or_default().extend(root);
                    }
                    ObjectType::Tree => {
                        for entry in tree::new_entries(&last_tree, &bytes)? {
                            let (id, is_read) = (oid(entry.id), reads_files || entry.is_folder());
                            // A submodule's commit is in another repository.
                            if !entry.is_submodule() && is_new(&id) && is_read {
                                below.entry(entry.name.to_vec()).or_default().push_back(id);
                            }
                        }
                        last_tree = bytes;
                    }
                    ObjectType::Tag => {
                        versions.extend(Some(self.git.find_tag(id)?.target_id()).filter(is_new))
                    }
                    ObjectType::Blob | ObjectType::Any => {}
                }
            }
            pending.extend(below.into_values());
        }
        Ok(seen)
    }

    /// Every ref that names an object.
    pub(super) fn refs(&self) -> Result<Vec<(String, Oid)>> {
        let mut refs = Vec::new();
        for reference in self.git.references()? {
            let reference = reference?;
            let name = String::from_utf8_lossy(reference.name_bytes()).into_owned();
            refs.extend(reference.target().map(|tip| (name, tip)));
        }
        // A listing passes over a ref that it cannot read, where a lookup fails.
        self.head()?;
        self.packs_head()?;
        Ok(refs)
    }
}
