//! Reading and writing whole files, so that a crash leaves the old one or the new one.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::error::{Error, IoContext, Result};
use crate::model::decode;

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).cannot("read", path),
    }
}

/// Empty if there is no such file.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path)?.unwrap_or_default();
    Ok(decode(&bytes).map_err(|cause| unreadable(path, cause))?.into_owned())
}

/// The default if the file is missing or blank.
pub fn read_json<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    match read_text(path)?.trim_end() {
        "" => Ok(T::default()),
        json => serde_json::from_str(json).map_err(|cause| unreadable(path, cause)),
    }
}

pub fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::config(format!("cannot read {}: {cause}", path.display()))
        .hint("correct the file; nothing in it was changed")
}

pub fn check_version(path: &Path, version: u32, newest: u32) -> Result<()> {
    if version <= newest {
        return Ok(());
    }
    Err(Error::config(format!("{} has version {version}, which is too new", path.display()))
        .hint("upgrade ctx"))
}

/// Creates the folder if need be. A file that exists keeps its mode, and a link stays a link.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mode = fs::metadata(&target).ok().map(|old| old.permissions());
    replace(&target, bytes, mode).cannot("write", path)
}

/// Replaces whatever is at `path`, a link included.
pub fn overwrite(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, None).cannot("write", path)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, pretty(value)?.as_bytes())
}

/// For its owner's eyes only.
pub fn write_secret_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, pretty(value)?.as_bytes(), Some(Permissions::from_mode(0o600)))
        .cannot("write", path)
}

/// Indented JSON and a line end.
pub fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value).map_err(Error::internal)? + "\n")
}

/// Succeeds if the file is gone already.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.cannot("remove", path),
    }
}

/// A hidden file in `folder` with these bytes, not yet synced. It is removed unless persisted.
pub fn draft(folder: &Path, bytes: &[u8], mode: Option<Permissions>) -> io::Result<NamedTempFile> {
    let initial = mode.clone().unwrap_or(Permissions::from_mode(0o666));
    let mut file =
        tempfile::Builder::new().prefix(".ctx").permissions(initial).tempfile_in(folder)?;
    if let Some(mode) = mode {
        // Creation is subject to the umask.
        file.as_file().set_permissions(mode)?;
    }
    file.write_all(bytes)?;
    Ok(file)
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

fn replace(path: &Path, bytes: &[u8], mode: Option<Permissions>) -> io::Result<()> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let file = draft(folder, bytes, mode)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    sync_folder(folder)
}
