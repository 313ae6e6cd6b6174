//! The two ways in which data leaves git while the server runs. The caller is the repo's one
//! writer, and keeps upkeep and clones away.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use git2::ObjectType;

use super::raw_commit::RawCommit;
use super::runs::{self, PackCommit};
use super::write::NewObjects;
use super::{GitRepo, Handle, Store, oid};
use crate::model::RepoId;
use crate::model::run::Digest;
use crate::server::data_root::sync_folder;
use crate::server::error::Result;

impl Store {
    pub fn erase(&self, id: &RepoId) -> Result<()> {
        drop(self.pool.take_all(&self.path_of(id)));
        if self.has(id) {
            fs::remove_dir_all(self.path_of(id))?;
        }
        Ok(sync_folder(&self.root.repos())?)
    }
}

impl GitRepo {
    /// Writes the packs' history anew without these, and drops every object that no ref leads to.
    pub fn erase_packs(&self, hashes: &BTreeSet<Digest>) -> Result<()> {
        self.with(|git| self.unlist(git, hashes))?;
        self.keep_only(&self.with(Handle::reachable)?)
    }

    fn unlist(&self, git: &Handle, hashes: &BTreeSet<Digest>) -> Result<()> {
        let packs = git.packs()?;
        let labelled =
            packs.iter().filter_map(|(hash, commit)| Some((commit.label.as_ref()?.as_str(), hash)));
        let holders = HashMap::<_, _>::from_iter(labelled);
        let (mut objects, mut tip) = (NewObjects::default(), None);
        for (_, PackCommit { sha, label, .. }) in
            packs.iter().filter(|(hash, _)| !hashes.contains(hash))
        {
            let mut commit = RawCommit::of(&git.find_commit(*sha)?);
            // Otherwise the label would quietly mean an older pack again.
            if label.as_ref().is_some_and(|label| hashes.contains(holders[label.as_str()])) {
                commit.message = runs::unlabelled(&commit.message);
            }
            tip = Some(objects.add(
                ObjectType::Commit,
                commit.write(git.tree_of(*sha)?, tip.as_slice()).into(),
            )?);
        }
        objects.store(self)?;
        match tip {
            Some(tip) => drop(git.git.reference(runs::REF, oid(tip), true, "erase")?),
            None if packs.is_empty() => {}
            None => {
                git.git.find_reference(runs::REF)?.delete()?;
                sync_folder(
                    self.path
                        .join(runs::REF)
                        .parent()
                        .filter(|it| it.exists())
                        .unwrap_or(&self.path.join("refs")),
                )?;
            }
        }
        Ok(())
    }
}
