//! Page files on disk.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Checkout, Project, TextId, Tracked, is_page};
use crate::client::error::{Error, Result};
use crate::client::files::{PathExt, Place};
use crate::model::{decode, file_name_of};
use crate::tools::edits::text_of;

pub(super) const KEPT: &str = "kept";

/// A page's file as it was when read.
#[derive(Clone)]
pub struct Working {
    pub path: String,
    pub digest: TextId,
    pub bytes: Vec<u8>,
}

impl Working {
    /// For reading only: bytes that are not UTF-8 are replaced.
    pub fn lossy_text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn text(&self) -> Result<&str> {
        text_of(&self.path, &self.bytes)
    }
}

impl Project {
    /// `None` if the page has no file.
    pub fn page(&self, path: &str) -> Result<Option<Working>> {
        let bytes = read(&self.page_file(path)?)?;
        Ok(bytes.map(|bytes| Working { path: path.to_owned(), digest: TextId::of(&bytes), bytes }))
    }

    /// The file of the page that the server has at `path`.
    pub fn file_of(&self, path: &str, entry: &Tracked) -> Result<Option<Working>> {
        Ok(self.page(entry.file(path))?.filter(|file| entry.owns(Some(file.digest))))
    }

    pub fn existing_page(&self, path: &str) -> Result<Working> {
        self.page(path)?.ok_or_else(|| Self::lacks(path))
    }

    pub fn lacks(path: &str) -> Error {
        Error::not_found(format!("{path} is not in this checkout")).hint("run 'ctx status'")
    }

    pub(super) fn page_file(&self, path: &str) -> Result<Place> {
        if !is_page(path) {
            return Err(Error::refused(format!("{path} cannot be a page's path")));
        }
        Ok(self.file(path))
    }

    /// Saves text that exists nowhere else and is about to be replaced. Returns where it is.
    pub fn keep_copy(&self, path: &str, bytes: &[u8]) -> Result<String> {
        let name = file_name_of(path);
        let copy = self.sync_file(KEPT).join(&TextId::of(bytes).hex()[..12]).join(name);
        copy.replace(bytes)?;
        let copy = copy.path();
        Ok(copy.strip_prefix(&self.root).unwrap_or(&copy).slashed())
    }
}

impl Checkout {
    pub(super) fn sync_written(&mut self) -> Result<()> {
        let mut written = std::mem::take(&mut self.unsynced);
        let folders = written.iter().map(Place::parent).map(|folder| (folder.path(), folder));
        written.extend(BTreeMap::from_iter(folders).into_values());
        self.project.folder().sync_together(&written)
    }
}

/// A page's bytes. UTF-16, as PowerShell and Notepad write it, reads as the same text in UTF-8.
pub(super) fn read(file: &Place) -> Result<Option<Vec<u8>>> {
    Ok(file.read()?.map(|bytes| match decode(&bytes) {
        Ok(Cow::Owned(transcoded)) => transcoded.into_bytes(),
        _ => bytes,
    }))
}

pub(super) fn digest_of(file: &Place) -> Result<Option<TextId>> {
    Ok(read(file)?.map(TextId::of))
}
