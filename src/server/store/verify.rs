//! Proof that a repository is whole.

use std::collections::HashSet;

use git2::{ObjectType, Oid};

use super::Handle;
use crate::server::error::Result;

impl Handle {
    /// Reads every object that any ref leads to, which checks its hash, and counts them.
    pub fn verify(&self) -> Result<usize> {
        let mut pending: Vec<_> = self.refs()?.into_iter().map(|(_, tip)| tip).collect();
        let mut seen: HashSet<_> = pending.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let object = self.git.find_object(id, None)?;
            let mut follow = |id: Oid| pending.extend(seen.insert(id).then_some(id));
            if let Some(commit) = object.as_commit() {
                commit.parent_ids().chain([commit.tree_id()]).for_each(follow);
            } else if let Some(tree) = object.as_tree() {
                // A submodule's commit is in another repository.
                let own = tree.iter().filter(|entry| entry.kind() != Some(ObjectType::Commit));
                own.for_each(|entry| follow(entry.id()));
            } else if let Some(tag) = object.as_tag() {
                follow(tag.target_id());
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
