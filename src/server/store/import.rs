//! Copying someone else's repository, which is only ever read.

use std::{
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
};

use git2::{BranchType, ErrorCode, Oid, Repository, RepositoryOpenFlags};

use super::{BRANCH, StagedRepo, Store, entries, sha, staging::sync_tree};
use crate::server::error::{Error, Result};

/// As deep as git itself follows object folders that borrow from others.
const MAX_ALTERNATE_DEPTH: usize = 5;

impl Store {
    /// Copies a repository, bare or not, with its current branch as ours.
    ///
    /// Object files are copied as they are, like `git clone --local` does: that keeps every sha,
    /// and takes time in proportion to their size on disk.
    pub fn stage_copy(&self, source: &Path) -> Result<StagedRepo> {
        let refused = |why: &str| {
            Error::invalid("invalid_source", format!("cannot import {}: {why}", source.display()))
        };
        let origin =
            Repository::open_ext(source, RepositoryOpenFlags::NO_SEARCH, [] as [&OsStr; 0])
                .map_err(|error| {
                    refused("it is not a git repository that can be read").because(error)
                })?;
        // The tip is read first, so that commits made during the copy cannot leave a gap.
        let tip = tip(&origin)?.ok_or_else(|| refused("its HEAD names no commit"))?;
        sha(tip)?;

        let staged = self.stage()?;
        let target = staged.folder.path();
        copy_objects(
            &origin.commondir().join("objects"),
            &target.join("objects"),
            MAX_ALTERNATE_DEPTH,
        )?;
        if origin.is_shallow() {
            fs::copy(origin.commondir().join("shallow"), target.join("shallow"))?;
        }
        staged
            .repo()
            .with(|copy| Ok(copy.git.reference(BRANCH, tip, false, "import").map(drop)?))?;
        sync_tree(target)?;
        Ok(staged)
    }
}

fn tip(origin: &Repository) -> Result<Option<Oid>> {
    match origin.head() {
        Ok(head) => Ok(Some(head.peel_to_commit()?.id())),
        // A bare repository often names `master` while its one branch is called otherwise.
        Err(error) if error.code() == ErrorCode::UnbornBranch => {
            let branches =
                origin.branches(Some(BranchType::Local))?.collect::<Result<Vec<_>, _>>()?;
            Ok(match branches.as_slice() {
                [(only, _)] => only.get().target(),
                _ => origin.refname_to_id(BRANCH).ok(),
            })
        }
        Err(error) => Err(error.into()),
    }
}

fn copy_objects(from: &Path, to: &Path, depth: usize) -> io::Result<()> {
    for folder in entries(from)? {
        let name = folder.file_name();
        if name != "pack" && !is_hex(&name, 2) {
            continue;
        }
        fs::create_dir_all(to.join(&name))?;
        for file in entries(&folder.path())? {
            let (path, copy) = (file.path(), to.join(&name).join(file.file_name()));
            let is_pack =
                path.extension().is_some_and(|extension| extension == "pack" || extension == "idx");
            if (is_pack || is_hex(&file.file_name(), 38)) && !copy.exists() {
                fs::copy(path, copy)?;
            }
        }
    }
    if depth > 0 {
        alternates(from).iter().try_for_each(|other| copy_objects(other, to, depth - 1))?;
    }
    Ok(())
}

fn alternates(objects: &Path) -> Vec<PathBuf> {
    let list = fs::read_to_string(objects.join("info/alternates")).unwrap_or_default();
    list.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| objects.join(line))
        .collect()
}

fn is_hex(name: &OsStr, digits: usize) -> bool {
    name.len() == digits && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
}
