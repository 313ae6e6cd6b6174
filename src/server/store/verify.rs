//! Proof that a repository is whole.

use std::collections::HashSet;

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
        let mut pending: Vec<_> = self.refs()?.into_iter().map(|(_, tip)| tip).collect();
        let mut seen: HashSet<_> = pending.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let (kind, bytes) = self.object(sha(id)?)?;
            // This fails on a crafted collision.
            Oid::hash_object(kind, &bytes)?;
            let mut follow = |id: Oid| pending.extend(seen.insert(id).then_some(id));
            match kind {
                ObjectType::Commit => {
                    let commit = self.git.find_commit(id)?;
                    commit.parent_ids().chain([commit.tree_id()]).for_each(follow);
                }
                ObjectType::Tree => {
                    // A submodule's commit is in another repository.
                    let own =
                        tree::read(&bytes)?.into_values().filter(|entry| !entry.is_submodule());
                    for entry in own {
                        let id = oid(entry.id);
                        pending.extend(
                            (seen.insert(id) && (reads_files || entry.is_folder())).then_some(id),
                        );
                    }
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
