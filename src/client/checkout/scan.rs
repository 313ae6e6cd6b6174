//! Compares the pages' files with the sync state, reading only the files that may have changed.

use std::sync::Arc;

use chrono::Utc;
use serde::Serialize;

use super::walk::{Files, Found, Walk};
use super::{Base, Checkout, Location, Phase, Project, State, TextId, Tracked, disk};
use crate::client::error::Result;
use crate::client::files::Stamp;
use crate::model::PagePath;

/// A file changed this recently could change again and keep its times, on a coarse clock.
const SETTLE_SECONDS: i64 = 2;

/// How a page differs from its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LocalChange {
    Same,
    New,
    Edited,
    Moved,
    /// By `ctx rm`.
    Deleted,
    /// The file is gone, and nobody said to delete the page.
    Missing,
    Conflict,
    /// Contexo synced it, and its base has not been fetched yet.
    Unknown,
}

/// A page as it stands in the checkout.
#[derive(Clone, Serialize)]
pub struct ScannedPage {
    pub path: String,
    pub change: LocalChange,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    #[serde(skip)]
    pub digest: Option<TextId>,
}

#[derive(Default)]
pub struct Scan {
    /// In order of path.
    pub pages: Vec<ScannedPage>,
    /// Mostly of files that look like pages but cannot be.
    pub warnings: Vec<String>,
    /// The files that would be pages if a push named them.
    pub strays: Vec<String>,
    /// The entries that gain a stamp or lose a removal. A checkout takes them into its state.
    noted: Vec<(String, Tracked)>,
    /// Whether it looked only at the files that were asked for.
    pub(super) is_narrow: bool,
}

impl Scan {
    /// Whether the state is worth saving after it.
    pub fn has_changed_state(&self) -> bool {
        !self.noted.is_empty()
    }

    /// Each page whose file is at this path, or was.
    pub(super) fn at(&self, path: &str) -> impl Iterator<Item = &ScannedPage> {
        let first = self.pages.partition_point(|page| page.path.as_str() < path);
        self.pages[first..].iter().take_while(move |page| page.path == path)
    }
}

impl ScannedPage {
    /// The page's path on the server.
    pub fn origin(&self) -> &str {
        self.moved_from.as_deref().unwrap_or(&self.path)
    }

    /// `None` for a new page, since an entry at its path is that of a page which has left.
    pub fn entry<'s>(&self, state: &'s State) -> Option<&'s Tracked> {
        state.entries.get(self.origin()).filter(|_| self.change != LocalChange::New)
    }
}

impl Checkout {
    /// Also brings the copies of unpushed pages up to date.
    pub fn scan(&mut self) -> Result<Scan> {
        let mut scan = match (&self.narrowed_to, self.walk.take()) {
            (Some(paths), _) => self.project.scan_only(paths, &self.state)?,
            (None, Some(walk)) => self.project.compare(walk.finish()?, &self.state)?,
            (None, None) => self.project.compare(self.project.walk(|_| true)?, &self.state)?,
        };
        if scan.has_changed_state() {
            self.state.entries_mut().extend(scan.noted.iter().cloned());
        }
        if let Err(error) = self.update_copies(&scan) {
            scan.warnings.push(format!("the copies of unpushed pages are not up to date: {error}"));
        }
        Ok(scan)
    }
}

impl Project {
    /// With the state that it went by. This does not wait for the checkout's lock.
    pub fn scan(&self) -> Result<(Arc<State>, Scan)> {
        let (walk, state) = (Walk::start(self), self.state()?);
        self.compare(walk.finish()?, &state).map(|scan| (state, scan))
    }

    /// `state` need only have the entries of these files.
    pub(super) fn scan_only(&self, paths: &[String], state: &State) -> Result<Scan> {
        let found = |path: &String| Some((path.clone(), Found::at(&self.file(path))?));
        let mut scan = self.compare(paths.iter().filter_map(found).collect(), state)?;
        scan.pages.retain(|page| paths.contains(&page.path));
        Ok(Scan { is_narrow: true, ..scan })
    }

    fn compare(&self, files: Files, state: &State) -> Result<Scan> {
        let settled = Utc::now().timestamp() - SETTLE_SECONDS;
        let mut scan = Scan { pages: Vec::with_capacity(files.len()), ..Scan::default() };
        let mut files = self.pages_among(files, state, &mut scan);
        for (origin, entry) in state.entries.iter() {
            let file = entry.file(origin);
            let is_another = entry.is_removed() && !entry.owns(disk::digest_of(&self.file(file))?);
            let (path, digest) = match (!is_another).then(|| files.remove_entry(file)).flatten() {
                Some((path, stamp)) => {
                    let digest = match entry.phase == Phase::Unedited(stamp) {
                        true => entry.base_text(),
                        false => disk::digest_of(&self.file(&path))?,
                    };
                    let is_unedited = stamp.changed_before(settled) && digest == entry.base_text();
                    let noted = with_file_found(entry, is_unedited.then_some(stamp));
                    scan.noted.extend(noted.map(|entry| (origin.clone(), entry)));
                    (path, digest)
                }
                None => (file.to_owned(), None),
            };
            let moved_from = entry.moved_to().map(|_| origin.clone());
            if let Some(change) = change(entry, digest) {
                scan.pages.push(ScannedPage { path, change, moved_from, digest });
            }
        }
        for path in files.into_keys() {
            let digest = disk::digest_of(&self.file(&path))?;
            scan.pages.push(ScannedPage {
                path,
                change: LocalChange::New,
                moved_from: None,
                digest,
            });
        }
        scan.pages.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(scan)
    }
}

/// What an entry becomes once its file is found, or `None` if it stays as it is. `stamp` is given if
/// it shows that the file equals its base.
fn with_file_found(entry: &Tracked, stamp: Option<Stamp>) -> Option<Tracked> {
    let phase = stamp.map(Phase::Unedited).filter(|phase| entry.is_idle() && *phase != entry.phase);
    if phase.is_none() && !entry.is_removed() {
        return None;
    }
    // Putting the page back as it was takes back its removal.
    let location = if entry.is_removed() { Location::Home } else { entry.location.clone() };
    Some(Tracked { phase: phase.unwrap_or_else(|| entry.phase.clone()), location, ..entry.clone() })
}

fn change(entry: &Tracked, file: Option<TextId>) -> Option<LocalChange> {
    let Some(file) = file else {
        let is_known = entry.sha().is_some() || entry.conflict().is_some();
        return is_known
            .then(|| if entry.is_removed() { LocalChange::Deleted } else { LocalChange::Missing });
    };
    Some(match entry.base {
        _ if entry.conflict().is_some() => LocalChange::Conflict,
        Base::Unshared | Base::Orphaned => LocalChange::New,
        _ if entry.moved_to().is_some() => LocalChange::Moved,
        Base::Commit(_) => LocalChange::Unknown,
        Base::Version(_, text) if text == file => LocalChange::Same,
        Base::Version(..) => LocalChange::Edited,
    })
}

impl Project {
    /// Each with its text, in order of path.
    pub fn all_pages(&self) -> Result<Vec<(PagePath, String)>> {
        let mut pages = Vec::new();
        for path in self.page_files(&*self.state()?)?.into_keys() {
            let file = self.page(&path)?;
            pages.extend(path.parse().ok().zip(file.map(|file| file.lossy_text())));
        }
        pages.sort();
        Ok(pages)
    }
}
