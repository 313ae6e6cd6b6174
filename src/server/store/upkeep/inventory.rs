//! What a repo's object folder holds, and how much of it is worth rewriting.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use git2::Oid;

use crate::server::store::entries;

/// The work of rewriting is counted in objects, and one more for every so many bytes.
const BYTES_PER_UNIT: u64 = 2048;
/// About fifty pushes.
const LOOSE_THRESHOLD: u64 = 256;
/// Every lookup may search every packfile.
const PACKFILE_THRESHOLD: usize = 8;
/// A packfile this heavy is final, so the cost of one pass does not grow with the repo.
const FINAL_WEIGHT: u64 = 50_000;

const ID_BYTES: usize = 20;
/// A version 2 index: this, 256 running counts, then the sorted object ids.
const INDEX_SIGNATURE: &[u8] = b"\xfftOc\0\0\0\x02";
const INDEX_HEADER_BYTES: usize = 8 + 256 * 4;

pub struct Plan {
    pub loose: Vec<(Oid, PathBuf)>,
    pub packfiles: Vec<PathBuf>,
}

impl Plan {
    pub fn everything(objects: &Path) -> io::Result<Self> {
        let packfiles = packfiles_in(objects)?.into_iter().map(|(_, packfile)| packfile).collect();
        Ok(Self { loose: loose_in(objects)?.0, packfiles })
    }

    pub fn make(objects: &Path) -> io::Result<Option<Self>> {
        let ((loose, weight), mut packfiles) = (loose_in(objects)?, packfiles_in(objects)?);
        packfiles.truncate(worth_merging(weight, packfiles.iter().map(|(weight, _)| *weight)));
        let due = weight >= LOOSE_THRESHOLD || packfiles.len() >= PACKFILE_THRESHOLD;
        Ok(due.then(|| Self {
            loose,
            packfiles: packfiles.into_iter().map(|(_, packfile)| packfile).collect(),
        }))
    }

    pub fn objects(&self) -> io::Result<HashSet<Oid>> {
        let mut objects: HashSet<_> = self.loose.iter().map(|(id, _)| *id).collect();
        for packfile in &self.packfiles {
            objects.extend(objects_in(packfile)?);
        }
        Ok(objects)
    }
}

/// With their weight.
fn loose_in(objects: &Path) -> io::Result<(Vec<(Oid, PathBuf)>, u64)> {
    let (mut loose, mut weight) = (Vec::new(), 0);
    for folder in entries(objects)?.iter().filter(|folder| folder.file_name().len() == 2) {
        for file in entries(&folder.path())? {
            let hex = format!("{}{}", folder.file_name().display(), file.file_name().display());
            if let (true, Ok(id)) = (hex.len() == 2 * ID_BYTES, Oid::from_str(&hex)) {
                weight += 1 + file.metadata()?.len() / BYTES_PER_UNIT;
                loose.push((id, file.path()));
            }
        }
    }
    Ok((loose, weight))
}

/// Each with its weight, the lightest first.
fn packfiles_in(objects: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let files = entries(&objects.join("pack"))?;
    let mut packfiles: Vec<_> =
        files.iter().filter_map(|file| weigh_packfile(file.path())).collect();
    packfiles.sort();
    Ok(packfiles)
}

/// `None` for anything but a whole packfile that git would let us replace.
fn weigh_packfile(packfile: PathBuf) -> Option<(u64, PathBuf)> {
    // An id, a checksum and an offset.
    const INDEX_ENTRY_BYTES: u64 = 28;
    if packfile.extension()? != "pack" || packfile.with_extension("keep").exists() {
        return None;
    }
    let mut index = fs::File::open(packfile.with_extension("idx")).ok()?;
    let mut signature = [0; INDEX_SIGNATURE.len()];
    // An import may bring an index of version 1. Its packfile is left as it is.
    index.read_exact(&mut signature).ok().filter(|()| signature == INDEX_SIGNATURE)?;
    let index_bytes = index.metadata().ok()?.len();
    let objects = index_bytes.saturating_sub(INDEX_HEADER_BYTES as u64) / INDEX_ENTRY_BYTES;
    Some((objects + fs::metadata(&packfile).ok()?.len() / BYTES_PER_UNIT, packfile))
}

/// How many packfiles, lightest first, to merge so that each one left outweighs all that are lighter.
/// An object's packfile then at least doubles whenever it is rewritten.
fn worth_merging(loose: u64, packfiles: impl Iterator<Item = u64>) -> usize {
    let (mut lighter, mut merged) = (loose, 0);
    for (at, weight) in packfiles.take_while(|&weight| weight < FINAL_WEIGHT).enumerate() {
        if weight <= lighter {
            merged = at + 1;
        }
        lighter += weight;
    }
    merged
}

pub fn objects_in(packfile: &Path) -> io::Result<Vec<Oid>> {
    let path = packfile.with_extension("idx");
    let index = fs::read(&path)?;
    let ids = || {
        let (header, table) = index.split_at_checked(INDEX_HEADER_BYTES)?;
        let count = u32::from_be_bytes(*header.strip_prefix(INDEX_SIGNATURE)?.last_chunk()?);
        let table = table.get(..(count as usize).checked_mul(ID_BYTES)?)?;
        table.chunks(ID_BYTES).map(|id| Oid::from_bytes(id).ok()).collect::<Option<_>>()
    };
    ids().ok_or_else(|| io::Error::other(format!("{} is no version 2 index", path.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hundred_thousand_pushes_leave_few_packfiles_and_no_long_pass() {
        const PASSES: u64 = 100_000 * 5 / LOOSE_THRESHOLD;
        let (mut packfiles, mut rewritten) = (Vec::new(), 0);
        for _ in 0..PASSES {
            let merged = worth_merging(LOOSE_THRESHOLD, packfiles.iter().copied());
            let weight = LOOSE_THRESHOLD + packfiles.drain(..merged).sum::<u64>();
            assert!(weight <= 2 * FINAL_WEIGHT + LOOSE_THRESHOLD);
            rewritten += weight;
            packfiles.push(weight);
            packfiles.sort();
            assert!(packfiles.len() <= 16, "{packfiles:?}");
        }
        assert!(rewritten <= 6 * PASSES * LOOSE_THRESHOLD);
    }
}
