//! Storing a few objects as loose files, all at the same time.
//!
//! libgit2 would sync each file and then its folder, one after another.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::mpsc;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use git2::ObjectType;

use super::Object;
use super::together::Job;
use crate::server::data_root::sync_folder;
use crate::server::store::objects::header;

/// libgit2's own, so that one sweep clears what either writer leaves.
pub const TEMPORARY_PREFIX: &str = "tmp_object_git2_";

/// Once these have run, the objects are durable. The last waits for the others.
pub fn jobs(root: &Path, objects: &[Object<'_>]) -> io::Result<Vec<Job>> {
    let encoder = |level| ZlibEncoder::new(Vec::new(), level);
    let (mut plain, mut fast) = (encoder(Compression::none()), encoder(Compression::fast()));
    // Nothing is sent. Each file holds it open until it has its name.
    let (unnamed, all_named) = mpsc::channel::<()>();
    let mut jobs = Vec::<Job>::new();
    for Object { id, kind, bytes } in objects {
        // Half of a tree is hashes, and upkeep soon makes it a delta of a few bytes.
        let encoder = if *kind == ObjectType::Tree { &mut plain } else { &mut fast };
        encoder.write_all(header(*kind, bytes.len()).as_bytes())?;
        encoder.write_all(bytes)?;
        let (deflated, digits) = (encoder.reset(Vec::new())?, id.to_string());
        let (root, folder, unnamed) = (root.to_owned(), root.join(&digits[..2]), unnamed.clone());
        fs::create_dir_all(&folder)?;
        jobs.push(Box::new(move || {
            write(&root, &folder.join(&digits[2..]), &deflated)?;
            drop(unnamed);
            sync_folder(&folder)
        }));
    }
    // The root even if no folder is new in it: a push that failed may have made one.
    let root = root.to_owned();
    jobs.push(Box::new(move || {
        all_named.recv().ok();
        sync_folder(&root)
    }));
    Ok(jobs)
}

/// A file gets its name only once it is synced, so no crash leaves half an object.
fn write(root: &Path, path: &Path, deflated: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .permissions(Permissions::from_mode(0o444))
        .tempfile_in(root)?;
    file.write_all(deflated)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
