//! The client's way to the disk. Whatever a project commits is a stranger's, its links included.

pub mod checksum;
pub mod git;
mod paths;
mod place;
mod redact;
mod repository;
mod stamp;
pub mod system;
mod tracked;

use std::fmt::Display;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use paths::{PathExt, fault_in_path};
pub use place::Place;
pub use repository::Repository;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use stamp::Stamp;
pub use tracked::{Noted, TrackedIn, is_tracked};

use super::error::{Error, IoContext, Result};
use crate::model::decode;

/// The path of a file that a project may commit and `ctx` reads or edits, such as `.mcp.json`.
/// A committed link on the way is refused, unless it leads to something else that is committed.
pub fn in_project(root: &Path, name: impl AsRef<Path>) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for part in name.as_ref() {
        path.push(part);
        if path.is_symlink() && is_tracked(&path)? && !leads_to_tracked(&path)? {
            let link = path.display();
            return Err(Error::refused(format!(
                "{link} is a committed link that leads out of the project's files"
            ))
            .hint("put a file, or a link of your own that git does not track, in its place"));
        }
    }
    Ok(path)
}

fn leads_to_tracked(link: &Path) -> Result<bool> {
    let top = |path: &Path| Some(Repository::around(&path.parent()?.real().ok()?)?.top);
    match link.real() {
        Ok(target) if top(link).is_some_and(|top| target.starts_with(top)) => is_tracked(&target),
        _ => Ok(false),
    }
}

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
    parse_json(path, &read(path)?.unwrap_or_default())
}

/// The same for bytes that were read from `path`.
pub fn parse_json<T: DeserializeOwned + Default>(path: &Path, bytes: &[u8]) -> Result<T> {
    match decode(bytes).map_err(|cause| unreadable(path, cause))?.trim_end() {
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
    Place::of_file(&path.real().unwrap_or_else(|_| path.to_owned())).replace(bytes)
}

/// Succeeds if the file is gone already.
pub fn remove(path: &Path) -> Result<()> {
    Place::of_file(path).remove()
}

/// Indented JSON and a line end.
pub fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value).map_err(Error::internal)? + "\n")
}

/// Digits for a name or an id that no other process will choose.
pub fn random_id() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(hex::encode(bytes))
}
