//! Writing a packfile and its index, an entry at a time.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use git2::{Indexer, ObjectType};
use sha1::{Digest, Sha1};

use crate::server::error::{Error, Result};

/// Then comes the number of objects.
const SIGNATURE: &[u8] = b"PACK\0\0\0\x02";
const HEADER_BYTES: usize = SIGNATURE.len() + 4;
const CHECKSUM_BYTES: usize = 20;

pub struct Packfile<'f> {
    folder: &'f Path,
    out: BufWriter<Indexer<'static>>,
    checksum: Sha1,
}

impl<'f> Packfile<'f> {
    pub fn begin(folder: &'f Path, objects: usize) -> Result<Self> {
        // Given no object store, the indexer must rebuild and hash every object from this packfile alone.
        let out = BufWriter::with_capacity(256 << 10, Indexer::new(None, folder, 0, false)?);
        let mut packfile = Self { folder, out, checksum: Sha1::new() };
        let count = u32::try_from(objects).map_err(Error::internal)?;
        packfile.append(&[SIGNATURE, &count.to_be_bytes()].concat())?;
        Ok(packfile)
    }

    /// Adds it whole, which spares the search for a delta.
    pub fn add(&mut self, kind: ObjectType, bytes: &[u8]) -> Result<()> {
        // The kind and four bits of the size, then seven a byte. The top bit says that more follow.
        let (mut entry, mut size) = (Vec::new(), bytes.len() >> 4);
        let mut byte = (kind.raw() as u8) << 4 | bytes.len() as u8 & 0xf;
        while size > 0 {
            entry.push(byte | 0x80);
            (byte, size) = (size as u8 & 0x7f, size >> 7);
        }
        entry.push(byte);
        let mut deflated = ZlibEncoder::new(entry, Compression::default());
        deflated.write_all(bytes)?;
        self.append(&deflated.finish()?)
    }

    /// Adds the entries of one whose deltas name their bases by id, as libgit2's do.
    pub fn add_all_of(&mut self, packfile: &[u8]) -> Result<()> {
        self.append(&packfile[HEADER_BYTES..packfile.len() - CHECKSUM_BYTES])
    }

    /// Returns its path. Its index is beside it.
    pub fn finish(mut self) -> Result<PathBuf> {
        self.out.write_all(&self.checksum.finalize()).map_err(of_indexer)?;
        let name = self.out.into_inner().map_err(|it| of_indexer(it.into_error()))?.commit()?;
        Ok(self.folder.join(format!("pack-{name}.pack")))
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.out.write_all(bytes).map_err(of_indexer)
    }
}

/// Only libgit2's error inside it tells whether the disk is full.
fn of_indexer(error: io::Error) -> Error {
    error.downcast::<git2::Error>().map_or_else(Error::from, Error::from)
}
