//! Compares the pages' files with the sync state, reading only the files that may have changed.

use cap_std::fs::Metadata;
use chrono::Utc;
use foldhash::HashMap;
use serde::Serialize;

use super::layout::{is_own, is_page};
use super::spelling::Spellings;
use super::{Base, Checkout, Location, Phase, Project, State, TextId, Tracked, disk};
use crate::client::error::Result;
use crate::client::files::{Stamp, fault_in_path, system};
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
    /// Whether the scan noted something in the state, which is then worth saving.
    pub has_changed_state: bool,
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
        let mut scan = self.project.scan(&mut self.state)?;
        if let Err(error) = self.update_copies(&scan) {
            scan.warnings.push(format!("the copies of unpushed pages are not up to date: {error}"));
        }
        Ok(scan)
    }
}

impl Project {
    pub fn scan(&self, state: &mut State) -> Result<Scan> {
        let now = Utc::now().timestamp();
        let mut scan = Scan::default();
        let mut files = self.page_files(state, &mut scan)?;
        for (origin, entry) in &mut state.entries {
            let path = entry.file(origin).to_owned();
            let mut digest = None;
            let is_another = entry.is_removed() && !entry.owns(disk::digest_of(&self.file(&path))?);
            if !is_another && let Some(file) = files.remove(&path) {
                let unedited = Phase::Unedited(Stamp::of(&file));
                digest = if entry.phase == unedited {
                    entry.base_text()
                } else {
                    disk::digest_of(&self.file(&path))?
                };
                let is_at_rest = matches!(entry.phase, Phase::Idle | Phase::Unedited(_));
                let has_settled = system::changed_at(&file).0 + SETTLE_SECONDS < now;
                if is_at_rest
                    && has_settled
                    && entry.phase != unedited
                    && digest == entry.base_text()
                {
                    (entry.phase, scan.has_changed_state) = (unedited, true);
                }
                // Putting the page back as it was takes back its removal.
                if entry.is_removed() {
                    (entry.location, scan.has_changed_state) = (Location::Home, true);
                }
            }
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
        for path in self.page_files(&self.state()?, &mut Scan::default())?.into_keys() {
            let file = self.page(&path)?;
            pages.extend(path.parse().ok().zip(file.map(|file| file.lossy_text())));
        }
        pages.sort();
        Ok(pages)
    }

    /// Every page file, by path. `scan` is told of the files that only look like one.
    pub fn page_files(&self, state: &State, scan: &mut Scan) -> Result<HashMap<String, Metadata>> {
        let (mut found, mut folders) = (HashMap::default(), vec![String::new()]);
        let spellings = Spellings::of(self, state);
        while let Some(folder) = folders.pop() {
            for (name, file) in self.folder().join(&folder).list()? {
                let path = format!("{folder}{}", name.to_string_lossy());
                let is_ours =
                    name.as_encoded_bytes().starts_with(b".") || folder.is_empty() && is_own(&path);
                if is_ours {
                    continue;
                } else if file.is_dir() {
                    folders.push(path + "/");
                    continue;
                }
                let path = spellings.known_as(path);
                if file.is_symlink() {
                    scan.warnings.push(format!("{path} is not synced: it is a symbolic link"));
                } else if let Some(fault) =
                    fault(state, &path, name.to_str().is_some() && file.is_file())
                {
                    let lower = path.to_lowercase();
                    if lower.ends_with(".md") || lower.ends_with(".markdown") {
                        scan.warnings.push(format!("{path} is not synced: {fault}"));
                        scan.strays.extend((file.is_file() && is_page(&path)).then_some(path));
                    }
                } else {
                    found.insert(path, file);
                }
            }
        }
        for path in state.claimed.iter().filter(|path| is_own(path)) {
            let file = self.page_file(path).ok().and_then(|file| file.metadata());
            found.extend(file.filter(Metadata::is_file).map(|file| (path.clone(), file)));
        }
        scan.warnings.sort();
        Ok(found)
    }
}

fn fault(state: &State, path: &str, is_plain: bool) -> Option<String> {
    if !is_plain {
        return Some("a page is a regular file with a UTF-8 name".into());
    } else if let Err(cause) = path.parse::<PagePath>() {
        return Some(cause.to_string());
    } else if let Some(fault) = fault_in_path(path) {
        return Some(fault.into());
    }
    let stray = "new pages go in wiki/{concepts,entities,analyses}/ or raw/sessions/, \
                 unless 'ctx push' is given their paths";
    (!state.is_page_file(path)).then(|| stray.into())
}
