//! A project, and where its files are.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::layout::segments;
use super::text_id::TextId;
use crate::client::error::Result;
use crate::client::files::{self, Noted, PathExt, Place, Repository, TrackedIn};

pub(super) const FOLDER: &str = ".contexo";
/// Beside that folder, and committed: the server and the repo that a clone starts with.
pub const SHARED_FILE: &str = ".contexo.json";
const SYNC: &str = ".sync";
const UNFILLED: &str = "unfilled";

/// A folder that holds `.contexo/`, or is about to.
#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    folder: Place,
    sync_folder: Arc<OnceLock<Place>>,
}

/// The pages whose files the project's git tracks.
pub struct TrackedPages(TrackedIn);

impl TrackedPages {
    pub fn has(&self, path: &str) -> bool {
        self.noted(path).is_some()
    }

    /// Whether a page's file is just as git wrote or added it.
    pub(super) fn is_gits(&self, project: &Project, path: &str) -> bool {
        self.noted(path)
            .is_some_and(|it| project.file(path).metadata().is_some_and(|file| it.fits(&file)))
    }

    fn noted(&self, path: &str) -> Option<Noted> {
        self.0.noted(&Vec::from_iter(segments(path)).join("/"))
    }
}

impl Project {
    pub fn at(root: &Path) -> Self {
        Self::with_folder_in(root, root)
    }

    /// For making `.contexo/` in another folder, from which it is then moved to `root`.
    pub fn with_folder_in(root: &Path, parent: &Path) -> Self {
        let folder = Place::in_project(parent.join(FOLDER));
        Self { root: root.to_owned(), folder, sync_folder: Arc::default() }
    }

    /// `.contexo/`.
    pub fn folder(&self) -> &Place {
        &self.folder
    }

    /// Where a page's file is.
    pub fn file(&self, path: &str) -> Place {
        self.folder.join(Vec::from_iter(segments(path)).join("/"))
    }

    /// One of `ctx`'s own files in `.contexo/`.
    pub fn own_file(&self, name: &str) -> Place {
        self.folder.join(name)
    }

    pub fn shared_file(&self) -> Result<PathBuf> {
        files::in_project(&self.root, SHARED_FILE)
    }

    /// The folder of the sync state: `.contexo/.sync/`, unless git tracks something in that. It is
    /// then `.sync-2/`, or the next number, so that committed state is neither read nor changed.
    pub(super) fn sync_folder(&self) -> &Place {
        self.sync_folder.get_or_init(|| {
            // If git's list cannot be read, reading the state fails and says so.
            let is_own = |folder: &Place| !files::is_tracked(&folder.path()).unwrap_or(false);
            let unused = (1..).map(|number| self.numbered_sync_folder(number));
            let own = self.sync_folders().into_iter().chain(unused).find(is_own);
            own.expect("git tracks only so many folders")
        })
    }

    /// Each that exists, the latest first.
    pub(super) fn sync_folders(&self) -> Vec<Place> {
        let number = |name: &str| match name.strip_prefix(SYNC)? {
            "" => Some(1),
            rest => rest.strip_prefix('-')?.parse().ok(),
        };
        let listed = self.folder.list().unwrap_or_default();
        let mut numbers = Vec::from_iter(listed.iter().filter_map(|(it, _)| number(it.to_str()?)));
        numbers.sort_unstable();
        numbers.into_iter().rev().map(|number| self.numbered_sync_folder(number)).collect()
    }

    fn numbered_sync_folder(&self, number: u32) -> Place {
        if number == 1 { self.own_file(SYNC) } else { self.own_file(&format!("{SYNC}-{number}")) }
    }

    pub(super) fn sync_file(&self, name: &str) -> Place {
        self.sync_folder().join(name)
    }

    /// The repository that could commit the checkout's files.
    pub(super) fn repository(&self) -> Option<Repository> {
        Repository::around(&self.root)
            .or_else(|| Repository::around(&self.folder.path().real().ok()?))
    }

    /// The project's own folder among git's files, which no commit and no clean reaches.
    pub(super) fn folder_in(&self, git: &Repository) -> Place {
        let within = self.root.strip_prefix(&git.top).unwrap_or(&self.root);
        let name = TextId::of(within.as_os_str().as_encoded_bytes()).hex();
        Place::trusted(git.own.join("ctx")).join("projects").join(name)
    }

    pub fn tracked_pages(&self) -> Result<TrackedPages> {
        TrackedIn::of(&self.folder.path()).map(TrackedPages)
    }

    pub fn is_home(&self) -> bool {
        is_home(&self.root)
    }

    /// Whether nobody has set it up, or pulled into it.
    pub fn is_new(&self) -> bool {
        !self.sync_folder().exists() || self.is_unfilled()
    }

    /// Whether it was made on first use, and still waits for its pages.
    pub fn is_unfilled(&self) -> bool {
        self.sync_file(UNFILLED).exists()
    }

    pub fn set_unfilled(&self, is_unfilled: bool) -> Result<()> {
        let mark = self.sync_file(UNFILLED);
        if is_unfilled { mark.replace("") } else { mark.remove() }
    }
}

pub(super) fn is_home(folder: &Path) -> bool {
    std::env::home_dir().and_then(|home| home.real().ok()).is_some_and(|it| it == folder)
}
