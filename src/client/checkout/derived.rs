//! What is costly to work out from every page, kept for as long as each page's text stays the same.
//!
//! A file has a [`Head`], each page's bytes, and a checksum. One that a kill has cut short, or that
//! another build of `ctx` wrote, counts as empty.

use std::fs::File;
use std::ops::Range;

use foldhash::HashMap;

use super::{Project, TextId};
use crate::client::error::{Error, Result};
use crate::client::files::{Place, checksum};
use crate::model::{PagePath, in_parallel, together};

const FOLDER: &str = "derived";
/// Whoever may write in that folder holds this from before they look at any page.
const LOCK: &str = "derived.lock";
const FORMAT: u32 = 2;

/// The build that wrote it, and each page's path, digest and number of bytes.
type Head<'h> = (&'h str, Vec<(&'h str, TextId, usize)>);

/// Goes by nothing but a page's path and text.
type Derive = fn(&str, &str) -> Vec<u8>;

/// Some bytes for each page of a checkout.
#[derive(Default)]
pub struct Derived {
    /// In order of path.
    rows: Vec<(PagePath, TextId, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Derived {
    /// For pages in hand, which are in order of path. Nothing is kept.
    pub fn of(pages: impl IntoIterator<Item = (PagePath, String)>, derive: Derive) -> Self {
        let mut derived = Self::default();
        for (path, text) in pages {
            let row = derive(&path, &text);
            derived.add(path, TextId::of(&text), row);
        }
        derived
    }

    fn add(&mut self, path: PagePath, digest: TextId, row: Vec<u8>) {
        self.rows.push((path, digest, self.bytes.len()..self.bytes.len() + row.len()));
        self.bytes.extend(row);
    }

    /// In order of path, each with the digest of the text that its bytes are from.
    pub fn pages(&self) -> impl Iterator<Item = (&PagePath, TextId, &[u8])> {
        self.rows.iter().map(|(path, digest, span)| (path, *digest, &self.bytes[span.clone()]))
    }

    /// The checksum finds out a partial write, so there is no draft to leave behind, and no sync.
    fn save(&self, file: &Place) -> Result<()> {
        let rows = self.pages().map(|(path, digest, bytes)| (path.as_str(), digest, bytes.len()));
        let head: Head = (&build(), rows.collect());
        let mut bytes = postcard::to_allocvec(&head).map_err(Error::internal)?;
        bytes.reserve(self.bytes.len());
        self.pages().for_each(|(.., row)| bytes.extend_from_slice(row));
        // Whoever is reading the old file keeps it whole.
        file.remove()?;
        file.write(checksum::append(bytes))
    }
}

impl Project {
    /// What `derive` gives for each page. Like any look at all pages, this copies the unpushed ones.
    /// It waits for no lock.
    pub fn derived(&self, name: &str, derive: Derive) -> Result<Derived> {
        let (file, turn) = (self.sync_file(FOLDER).join(name), self.turn_to_derive());
        let (scan, bytes) =
            together(|| self.scan_and_copy(), || read_whole(&file).unwrap_or_default());
        let (_, scan) = scan?;
        let mut known = rows_in(&bytes).unwrap_or_default();
        let (mut rows, mut missing) = (Vec::new(), Vec::new());
        for page in scan.pages {
            let Some((path, digest)) = page.path.parse().ok().zip(page.digest) else { continue };
            match known.remove(&*page.path).filter(|(known, _)| *known == digest) {
                Some((_, span)) => rows.push((path, digest, span)),
                None => missing.push(path),
            }
        }
        let has_changed = !known.is_empty() || !missing.is_empty();
        let derive = |path: &PagePath| -> Result<_> {
            Ok(self.page(path)?.map(|it| (path.clone(), it.digest, derive(path, &it.lossy_text()))))
        };
        let mut derived = Derived { rows, bytes };
        for made in in_parallel(&missing, derive) {
            if let Some((path, digest, row)) = made? {
                derived.add(path, digest, row);
            }
        }
        derived.rows.sort_by(|a, b| a.0.cmp(&b.0));
        if has_changed && turn.is_some() {
            derived.save(&file).ok();
        }
        Ok(derived)
    }

    /// For when the pages have lost a text. It waits for any writer that may still have seen that.
    pub(super) fn forget_derived(&self) -> Result<()> {
        let _turn = self.sync_file(LOCK).lock()?;
        self.sync_folders().iter().try_for_each(|folder| folder.join(FOLDER).remove_all())
    }

    /// `None` if it is another process's, or nothing keeps the folder out of git yet.
    fn turn_to_derive(&self) -> Option<File> {
        let is_ignored = self.sync_file(".gitignore").exists();
        let lock = is_ignored.then(|| self.sync_file(LOCK).open_or_create().ok())??;
        lock.try_lock().ok().map(|()| lock)
    }
}

/// Any change to the code may change what is derived. Between releases, the program's size tells.
fn build() -> String {
    let size = std::env::current_exe().and_then(|it| it.metadata()).map_or(0, |it| it.len());
    format!("{FORMAT} {} {size}", env!("CARGO_PKG_VERSION"))
}

fn read_whole(file: &Place) -> Option<Vec<u8>> {
    let mut bytes = file.read().ok()??;
    bytes.truncate(checksum::strip(&bytes)?.len());
    Some(bytes)
}

/// By path, each page's digest and where its bytes are.
fn rows_in(bytes: &[u8]) -> Option<HashMap<&str, (TextId, Range<usize>)>> {
    let ((writer, rows), rest): (Head, _) = postcard::take_from_bytes(bytes).ok()?;
    let mut end = (writer == build()).then_some(bytes.len() - rest.len())?;
    let placed = rows.into_iter().map(|(path, digest, length)| {
        let start = end;
        end = start.checked_add(length).filter(|&end| end <= bytes.len())?;
        Some((path, (digest, start..end)))
    });
    placed.collect()
}
