//! Storing a few objects as loose files, with two waits for the disk.
//!
//! libgit2 would sync each file and then its folder, one after another. Syncs that are made at the
//! same time share a commit of the file system's journal.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::thread;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use git2::ObjectType;
use tempfile::NamedTempFile;

use super::Object;
use crate::server::store::objects::header;

/// libgit2's own, so that one sweep clears what either writer leaves.
pub const TEMPORARY_PREFIX: &str = "tmp_object_git2_";
const SYNC_THREADS: usize = 32;

/// A file gets its name only once it is synced, so no crash leaves half an object.
pub fn store(root: &Path, objects: &[Object<'_>]) -> io::Result<()> {
    let files = objects.iter().map(|object| write(root, object)).collect::<io::Result<Vec<_>>>()?;
    sync_together(files.iter().map(NamedTempFile::as_file))?;
    // The root even if no folder is new in it: a push that failed may have made one.
    let mut folders = BTreeSet::from([root.to_owned()]);
    for (file, object) in files.into_iter().zip(objects) {
        let digits = object.id.to_string();
        let folder = root.join(&digits[..2]);
        fs::create_dir_all(&folder)?;
        file.persist(folder.join(&digits[2..]))?;
        folders.insert(folder);
    }
    sync_together(folders.iter().map(File::open).collect::<io::Result<Vec<_>>>()?.iter())
}

fn write(root: &Path, Object { kind, bytes, .. }: &Object<'_>) -> io::Result<NamedTempFile> {
    // Half of a tree is hashes, and upkeep soon makes it a delta of a few bytes.
    let level = if *kind == ObjectType::Tree { Compression::none() } else { Compression::fast() };
    let mut deflated = ZlibEncoder::new(Vec::new(), level);
    deflated.write_all(header(*kind, bytes.len()).as_bytes())?;
    deflated.write_all(bytes)?;
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .permissions(Permissions::from_mode(0o444))
        .tempfile_in(root)?;
    file.write_all(&deflated.finish()?)?;
    Ok(file)
}

fn sync_together<'f>(files: impl Iterator<Item = &'f File>) -> io::Result<()> {
    let files = Vec::from_iter(files);
    let sync = |files: &[&File]| files.iter().try_for_each(|file| file.sync_all());
    let mut shares = files.chunks(files.len().div_ceil(SYNC_THREADS).max(1));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || sync(share));
        let syncs = shares.map(start).collect::<io::Result<Vec<_>>>()?;
        sync(own)?;
        syncs.into_iter().try_for_each(|sync| sync.join().expect("a sync does not panic"))
    })
}
