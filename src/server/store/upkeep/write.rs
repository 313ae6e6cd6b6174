//! Writing one packfile from groups that libgit2 compresses one at a time.
//!
//! Its deltas name their bases by id, not by offset, so the entries of several packfiles can follow
//! each other under one header. That also keeps no more than a group in memory.

use std::io::{BufWriter, IntoInnerError, Write};
use std::path::{Path, PathBuf};

use git2::{Buf, Indexer, Oid, Repository};
use sha1::{Digest, Sha1};

use crate::server::error::{Error, Result};

/// Then comes the number of objects.
const SIGNATURE: &[u8] = b"PACK\0\0\0\x02";
const HEADER_BYTES: usize = SIGNATURE.len() + 4;
const CHECKSUM_BYTES: usize = 20;

/// Returns the path of the packfile, which has its index beside it. Neither is synced.
pub fn packfile(git: &Repository, groups: &[Vec<Oid>], folder: &Path) -> Result<PathBuf> {
    let count =
        u32::try_from(groups.iter().map(Vec::len).sum::<usize>()).map_err(Error::internal)?;
    // Given no object store, the indexer must rebuild and hash every object from this packfile alone.
    let mut packfile = BufWriter::with_capacity(256 << 10, Indexer::new(None, folder, 0, false)?);
    let mut checksum = Sha1::new();
    let mut append = |bytes: &[u8]| {
        checksum.update(bytes);
        packfile.write_all(bytes)
    };
    append(&[SIGNATURE, &count.to_be_bytes()].concat())?;
    for group in groups {
        let (mut builder, mut part) = (git.packbuilder()?, Buf::new());
        group.iter().try_for_each(|&id| builder.insert_object(id, None))?;
        builder.write_buf(&mut part)?;
        append(&part[HEADER_BYTES..part.len() - CHECKSUM_BYTES])?;
    }
    packfile.write_all(&checksum.finalize())?;
    let name = packfile.into_inner().map_err(IntoInnerError::into_error)?.commit()?;
    Ok(folder.join(format!("pack-{name}.pack")))
}
