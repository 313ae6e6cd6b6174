//! Packing a repo's loose objects and small packfiles into one, while it serves.
//!
//! It drops no object, reachable or not, so it needs to know nothing of refs or of pushes
//! in flight. Files are removed only once a synced packfile is known to hold all their objects.

mod inventory;
mod order;
mod write;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use anyhow::anyhow;
use git2::Oid;

use self::inventory::Plan;
use super::{GitRepo, Handle, entries};
use crate::server::data_root::sync_folder;
use crate::server::error::{Error, Result};

/// Inside the repository, where neither git nor libgit2 looks.
const WORK_FOLDER: &str = "upkeep.tmp";
const ORPHANED_AFTER: Duration = Duration::from_secs(60 * 60);

impl GitRepo {
    /// Differs after any object was written, since each passes through one of these folders.
    pub fn last_written(&self) -> Option<SystemTime> {
        let modified = |folder| fs::metadata(self.path.join(folder)).ok()?.modified().ok();
        modified("objects").max(modified("objects/pack"))
    }

    /// Makes a packfile if enough has piled up, and returns how many objects it holds.
    /// Only one caller at a time may do this to a repo.
    pub fn consolidate(&self) -> Result<usize> {
        remove_folder(&self.path.join(WORK_FOLDER))?;
        let Some(plan) = Plan::make(&self.path.join("objects"))? else { return Ok(0) };
        let objects = plan.objects()?;
        self.carry_out(&plan, &objects).map(|()| objects.len())
    }

    /// Drops all other objects, by packing anew the files that hold any. No push may be in flight.
    pub(super) fn keep_only(&self, wanted: &HashSet<Oid>) -> Result<()> {
        let mut plan = Plan::everything(&self.path.join("objects"))?;
        plan.loose.retain(|(id, _)| !wanted.contains(id));
        plan.packfiles.retain(|file| {
            inventory::objects_in(file).is_ok_and(|ids| !ids.iter().all(|id| wanted.contains(id)))
        });
        self.carry_out(&plan, &(&plan.objects()? & wanted))
    }

    /// Makes these objects its own and its only ones, though it may have borrowed them.
    pub(super) fn pack_anew(&self, wanted: &HashSet<Oid>) -> Result<()> {
        self.carry_out(&Plan::everything(&self.path.join("objects"))?, wanted)
    }

    /// Replaces the plan's files with one packfile of `objects`.
    fn carry_out(&self, plan: &Plan, objects: &HashSet<Oid>) -> Result<()> {
        let work = self.path.join(WORK_FOLDER);
        remove_folder(&work)?;
        fs::create_dir(&work)?;
        let replace = || {
            let published = (!objects.is_empty()).then(|| self.pack(objects, &work)).transpose()?;
            // After a kill, the same objects can give the very packfile that is being replaced.
            self.retire(
                plan.packfiles.iter().filter(|old| Some(*old) != published.as_ref()),
                &work,
            )?;
            Ok(plan.loose.iter().try_for_each(|(_, file)| remove_file(file))?)
        };
        let replaced = replace();
        remove_folder(&work)?;
        replaced
    }

    fn pack(&self, objects: &HashSet<Oid>, work: &Path) -> Result<PathBuf> {
        let packfile = {
            // Not from the pool: this one reads everything, and is stale once the packfiles are gone.
            let Handle { git, .. } = Handle::open(&self.path)?;
            write::packfile(&git, &order::delta_groups(&git, objects)?, work)?
        };
        if HashSet::from_iter(inventory::objects_in(&packfile)?) != *objects {
            return Err(Error::internal(anyhow!("a new pack does not hold what was put in it")));
        }
        self.publish_packfile(&packfile)
    }

    /// The index moves first and goes last, so a kill never leaves a packfile that cannot be read.
    fn publish_packfile(&self, packfile: &Path) -> Result<PathBuf> {
        let folder = self.path.join("objects/pack");
        let target = folder.join(packfile.file_name().unwrap_or_default());
        fs::create_dir_all(&folder)?;
        for extension in ["idx", "pack"] {
            let file = packfile.with_extension(extension);
            fs::File::open(&file)?.sync_all()?;
            fs::rename(file, target.with_extension(extension))?;
        }
        sync_folder(&folder)?;
        Ok(target)
    }

    /// Takes packfiles away at a moment when no handle is in use, and closes those that knew them.
    fn retire<'p>(&self, packfiles: impl Iterator<Item = &'p PathBuf>, trash: &Path) -> Result<()> {
        let folder = self.path.join("objects/pack");
        let alone = self.in_use.write();
        let stale = self.pool.take_all(&self.path);
        // Left by an operator's `git gc`, it would name packfiles that are gone.
        remove_file(&folder.join("multi-pack-index"))?;
        for packfile in packfiles {
            // Renaming takes an instant, where freeing a large file may not.
            fs::rename(packfile, trash.join(packfile.file_name().unwrap_or_default()))?;
            for extension in ["idx", "rev", "bitmap"] {
                remove_file(&packfile.with_extension(extension))?;
            }
        }
        drop((alone, stale));
        Ok(remove_orphaned_indexes(&folder)?)
    }
}

/// A kill can leave an index with no packfile. A young one may be a writer's, just ahead of its packfile.
fn remove_orphaned_indexes(folder: &Path) -> io::Result<()> {
    for file in entries(folder)? {
        let path = file.path();
        if path.extension().is_some_and(|extension| extension == "idx")
            && !path.with_extension("pack").try_exists()?
            && file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > ORPHANED_AFTER)
        {
            remove_file(&path)?;
        }
    }
    Ok(())
}

fn remove_file(path: &Path) -> io::Result<()> {
    unless_missing(fs::remove_file(path))
}

fn remove_folder(path: &Path) -> io::Result<()> {
    unless_missing(fs::remove_dir_all(path))
}

fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use super::*;

    #[test]
    fn reads_that_always_overlap_do_not_keep_old_packfiles_from_being_retired() {
        let folder = tempfile::tempdir().unwrap();
        git2::Repository::init_bare(folder.path()).unwrap();
        let repo = &GitRepo::at(folder.path(), Default::default());
        thread::scope(|scope| {
            // Each read lasts until the next has begun, or has been kept waiting.
            let begin_read = || {
                let ((begun, has_begun), (end, wait)) = (mpsc::channel(), mpsc::channel::<()>());
                scope.spawn(move || repo.with(|_| Ok((begun.send(()), wait.recv()))));
                let _ = has_begun.recv_timeout(Duration::from_secs(1));
                end
            };
            let mut read = begin_read();
            let upkeep = scope.spawn(|| repo.retire([].iter(), folder.path()));
            let mut rounds = 0..10_000;
            while !upkeep.is_finished() && rounds.next().is_some() {
                drop(std::mem::replace(&mut read, begin_read()));
            }
            assert!(!rounds.is_empty());
        });
    }
}
