//! Proof that a repository is whole.

use std::collections::{HashMap, HashSet};

use git2::{ObjectType, Oid};

use super::{Handle, oid, sha, tree};
use crate::server::error::Result;

impl Handle {
    /// Reads every object that any ref leads to, checks its hash, and counts them.
    pub fn verify(&self) -> Result<usize> {
        let mut seen: HashSet<_> = self.refs()?.into_iter().map(|(_, tip)| tip).collect();
        let mut pending = Vec::from_iter(seen.iter().map(|&tip| (tip, Vec::new())));
        // The last tree that was read at each path. What another shares with it has been followed.
        let mut folders = HashMap::<Vec<u8>, Vec<u8>>::new();
        while let Some((id, path)) = pending.pop() {
            let (kind, bytes) = self.object(sha(id)?)?;
            // This fails on a crafted collision.
            Oid::hash_object(kind, &bytes)?;
            let mut follow = |id: Oid, path| pending.extend(seen.insert(id).then_some((id, path)));
            match kind {
                ObjectType::Commit => {
                    let commit = self.git.find_commit(id)?;
                    let links = commit.parent_ids().chain([commit.tree_id()]);
                    links.for_each(|id| follow(id, Vec::new()));
                }
                ObjectType::Tree => {
                    let last = folders.get(&path).map_or(&[][..], Vec::as_slice);
                    let new =
                        tree::differences(last, &bytes)?.into_iter().filter_map(|[_, new]| new);
                    // A submodule's commit is in another repository.
                    for entry in new.filter(|entry| !entry.is_submodule()) {
                        follow(oid(entry.id), [&path, entry.name, b"/"].concat());
                    }
                    folders.insert(path, bytes);
                }
                ObjectType::Tag => follow(self.git.find_tag(id)?.target_id(), Vec::new()),
                ObjectType::Blob | ObjectType::Any => {}
            }
        }
        Ok(seen.len())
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
