//! Writing one packfile from groups that libgit2 compresses one at a time, so that no more than a
//! group is in memory.

use std::path::{Path, PathBuf};

use git2::{Buf, Oid, Repository};

use crate::server::error::Result;
use crate::server::store::write::Packfile;

pub fn packfile(git: &Repository, groups: &[Vec<Oid>], folder: &Path) -> Result<PathBuf> {
    let mut packfile = Packfile::begin(folder, groups.iter().map(Vec::len).sum())?;
    for group in groups {
        let (mut builder, mut part) = (git.packbuilder()?, Buf::new());
        group.iter().try_for_each(|&id| builder.insert_object(id, None))?;
        builder.write_buf(&mut part)?;
        packfile.add_all_of(&part)?;
    }
    packfile.finish()
}
