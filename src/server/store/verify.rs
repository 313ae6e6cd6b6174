//! Proof that a repository is whole.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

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

    fn walk(&self, reads_files: bool) -> Result<HashSet<Oid>> {
        // Each object comes with a hash of its path.
        const ROOT: u64 = 0;
        let mut pending = Vec::from_iter(self.refs()?.into_iter().map(|(_, tip)| (tip, ROOT)));
        let mut seen = HashSet::from_iter(pending.iter().map(|&(id, _)| id));
        // A folder has a version for each commit that touched it, nearly the same as the last.
        let (paths, mut last_trees) = (RandomState::new(), HashMap::<u64, Vec<u8>>::new());
        while let Some((id, path)) = pending.pop() {
            let (kind, bytes) = self.object(sha(id)?)?;
            // This fails on a crafted collision.
            Oid::hash_object(kind, &bytes)?;
            let mut follow = |id: Oid| pending.extend(seen.insert(id).then_some((id, ROOT)));
            match kind {
                ObjectType::Commit => {
                    let commit = self.git.find_commit(id)?;
                    commit.parent_ids().chain([commit.tree_id()]).for_each(follow);
                }
                ObjectType::Tree => {
                    let last = last_trees.entry(path).or_default();
                    for entry in tree::new_entries(last, &bytes)? {
                        let id = oid(entry.id);
                        // A submodule's commit is in another repository.
                        let is_new = !entry.is_submodule() && seen.insert(id);
                        if is_new && (reads_files || entry.is_folder()) {
                            pending.push((id, paths.hash_one((path, entry.name))));
                        }
                    }
                    *last = bytes;
                }
                ObjectType::Tag => follow(self.git.find_tag(id)?.target_id()),
                ObjectType::Blob | ObjectType::Any => {}
            }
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
