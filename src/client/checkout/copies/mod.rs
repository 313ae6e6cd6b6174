//! Plain copies of unpushed pages, kept where git does not clean.
//!
//! Git ignores a checkout, so `git clean`, `git stash -a` and `git worktree remove` take it
//! without a word. Each checkout therefore has a shelf of copies in the repository's common folder.
//! A shelf whose checkout is gone holds lost pages.

mod lost;
mod shelf;

use std::fs::File;
use std::sync::Arc;

pub use lost::LostPage;
use shelf::{Origin, Owner, PageCopy, Shelf};

use super::project::TrackedPages;
use super::{Checkout, LocalChange, Project, Scan, ScannedPage, State, TextId, Working, disk};
use crate::client::error::Result;
use crate::client::files::{self, Place, Repository, system};
use crate::model::secret::Purged;

const SHELVES: &str = "unpushed";
/// In the sync folder. It goes with the checkout, so one that is made again gets another shelf.
const ID: &str = "id";

impl Project {
    /// Copies the pages that have been edited. This does not wait for the checkout's lock.
    pub fn copy_unpushed(&self) -> Result<()> {
        if Repository::around(&self.root).is_none() || !self.folder().exists() {
            return Ok(());
        }
        let (state, scan) = self.scan()?;
        self.copy_among(&state, &scan)
    }

    /// A scan for a reader of all pages, which copies the unpushed ones and does not fail for that.
    pub fn scan_and_copy(&self) -> Result<(Arc<State>, Scan)> {
        let (state, scan) = self.scan()?;
        self.copy_among(&state, &scan).ok();
        Ok((state, scan))
    }

    /// Copies one file that is being read, if it is unpushed. The read does not fail for this.
    pub fn copy_if_unpushed(&self, file: &Working) {
        let is_copy =
            |shelf: Shelf| shelf.pages.get(&file.path).is_some_and(|it| it.digest == file.digest);
        let is_copied =
            || self.own_shelf().is_ok_and(|it| it.is_some_and(|(shelf, _)| is_copy(shelf)));
        if !self.is_base(&file.path, Some(file.digest)) && !is_copied() {
            self.copy_one(&file.path).ok();
        }
    }

    /// Whether the page that the server has at `path` was last synced with this text.
    fn is_base(&self, path: &str, text: Option<TextId>) -> bool {
        let has =
            |state: Arc<State>| state.entries.get(path).is_some_and(|it| it.base_text() == text);
        self.state_about(path).is_ok_and(has)
    }

    fn copy_one(&self, path: &str) -> Result<()> {
        let state = self.state_about(path)?;
        self.copy_among(&state, &self.scan_only(&[path.to_owned()], &state)?)
    }

    /// Copies those of the pages of a scan that have been edited.
    fn copy_among(&self, state: &State, scan: &Scan) -> Result<()> {
        let is_unpushed =
            |page: &&ScannedPage| page.digest.is_some() && page.change != LocalChange::Same;
        let stray = |path: &String| {
            let digest = disk::digest_of(&self.file(path)).ok().flatten();
            ScannedPage { path: path.clone(), change: LocalChange::New, moved_from: None, digest }
        };
        let strays = Vec::from_iter(scan.strays.iter().map(stray));
        let mut unpushed = Vec::from_iter(scan.pages.iter().chain(&strays).filter(is_unpushed));
        let Some(git) = Repository::around(&self.root).filter(|_| !unpushed.is_empty()) else {
            return Ok(());
        };
        let tracked = self.tracked_pages()?;
        // Git has those texts itself, and they may be a stranger's.
        unpushed.retain(|page| !tracked.is_gits(self, &page.path));
        let (mut shelf, _turn) = self.open_own_shelf()?;
        self.set_aside(&mut shelf, |path, copy| self.is_overwritten(path, copy, &tracked))?;

        let prefix = self.root.strip_prefix(&git.top).unwrap_or(&self.root);
        let tree = git.own.strip_prefix(&git.common).unwrap_or(&git.own);
        let [root, prefix, tree] =
            [&self.root, prefix, tree].map(|it| it.to_string_lossy().into_owned());
        let owner = Owner { root, prefix, tree, repo: state.repo().to_owned() };
        let mut has_changed = std::mem::replace(&mut shelf.owner, owner) != shelf.owner;
        for page in unpushed {
            let entry = page.entry(state);
            let origin = entry.and_then(|entry| {
                let (path, intent) = (page.origin().to_owned(), entry.intent.clone());
                Some(Origin { path, sha: entry.sha()?, intent })
            });
            let is_tracked = tracked.has(&page.path);
            let is_stray = !state.is_page_file(&page.path);
            let departures = state.departures.len();
            let copy = |digest| PageCopy {
                digest,
                is_tracked,
                is_stray,
                departures,
                origin: origin.clone(),
            };
            let known = shelf.pages.get(&page.path).map(|it| PageCopy { departures, ..it.clone() });
            if known != page.digest.map(copy)
                && let Some(file) = self.page(&page.path)?
            {
                let base = entry.and_then(|entry| self.base_of(entry));
                shelf.put(&page.path, copy(file.digest), &file.bytes, base.as_deref())?;
                has_changed = true;
            }
        }
        if has_changed && !shelf.pages.is_empty() { shelf.save() } else { Ok(()) }
    }

    /// Discards some of this checkout's own copies.
    pub(super) fn discard_copies(&self, which: impl Fn(&str, &PageCopy) -> bool) -> Result<()> {
        let Some((mut shelf, _turn)) = self.own_shelf()? else { return Ok(()) };
        shelf.discard(&shelf.paths_where(which))
    }

    /// Takes purged texts out of every shelf.
    pub(super) fn redact_copies(&self, purged: &[Purged]) -> Result<()> {
        if purged.is_empty() || !self.shelves().exists() {
            return Ok(());
        }
        let (shelves, _turn) = self.lock_shelves()?;
        shelves.redact_all(purged)
    }

    fn shelves(&self) -> Place {
        self.for_all_trees(SHELVES)
    }

    /// Waits for the right to change any shelf. It is held only for moments.
    fn lock_shelves(&self) -> Result<(Place, File)> {
        let shelves = self.shelves();
        shelves.create_folder()?;
        shelves.lock().map(|turn| (shelves, turn))
    }

    /// `None` if no page of this checkout has ever been copied. The name depends on when the id's
    /// file was made, so a checkout that was copied, or put back from a stash or a backup, is another.
    fn shelf_name(&self) -> Option<String> {
        let (id, file) = (self.sync_file(ID).text()?, self.sync_file(ID).metadata()?);
        let (seconds, nanos) = system::changed_at(&file);
        Some(TextId::of(format!("{id} {seconds} {nanos}")).hex())
    }

    /// `None` if this checkout has no copies.
    fn own_shelf(&self) -> Result<Option<(Shelf, File)>> {
        let has_one = self.shelf_name().is_some_and(|name| self.shelves().join(name).exists());
        has_one.then(|| self.open_own_shelf()).transpose()
    }

    fn open_own_shelf(&self) -> Result<(Shelf, File)> {
        let (shelves, turn) = self.lock_shelves()?;
        if !self.sync_file(ID).exists() {
            self.sync_file(ID).replace(files::random_id()?)?;
        }
        let name = self
            .shelf_name()
            .ok_or_else(|| files::unreadable(&self.sync_file(ID).path(), "it is no id"))?;
        Ok((Shelf::read(shelves.join(name))?, turn))
    }

    /// Whether git has written over a copy's text: with a branch's file where it ignored one, or
    /// with the page as it was before the edit.
    fn is_overwritten(&self, path: &str, copy: &PageCopy, tracked: &TrackedPages) -> bool {
        tracked.is_gits(self, path) && {
            let now = disk::digest_of(&self.file(path)).ok().flatten();
            now != Some(copy.digest) && (!copy.is_tracked || self.is_base(path, now))
        }
    }

    /// Moves some copies to a shelf of no checkout, where they count as lost.
    fn set_aside(
        &self,
        shelf: &mut Shelf,
        is_lost: impl Fn(&str, &PageCopy) -> bool,
    ) -> Result<()> {
        let lost = shelf.paths_where(is_lost);
        if !lost.is_empty() {
            let folder = shelf.folder.parent().join(files::random_id()?);
            let mut aside = Shelf { folder, owner: shelf.owner.clone(), pages: Default::default() };
            shelf.copy_to(&mut aside, &lost)?;
        }
        shelf.discard(&lost)
    }
}

impl Checkout {
    /// Discards the copies of files that `ctx` has removed or moved, and takes for lost those whose
    /// files something else has deleted or replaced. This comes before any step, which could write
    /// another text by the same name.
    pub(super) fn notice_lost_files(&self) -> Result<()> {
        let project = &self.project;
        let Some((mut shelf, _turn)) = project.own_shelf()? else { return Ok(()) };
        shelf.discard(&shelf.paths_where(|path, copy| {
            self.state.whereabouts(path, copy.departures) != Some(path)
                && !project.file(path).exists()
        }))?;
        let tracked = project.tracked_pages()?;
        project.set_aside(&mut shelf, |path, copy| {
            !project.file(path).exists() || project.is_overwritten(path, copy, &tracked)
        })
    }

    /// Makes the copies agree with a scan.
    pub(super) fn update_copies(&self, scan: &Scan) -> Result<()> {
        self.notice_lost_files()?;
        self.project.copy_among(&self.state, scan)?;
        // A reader may have copied an edit that came after the scan.
        let is_still_same = |page: &ScannedPage| {
            page.change == LocalChange::Same
                && disk::digest_of(&self.project.file(&page.path)).is_ok_and(|it| it == page.digest)
        };
        self.project.discard_copies(|path, _| scan.at(path).any(is_still_same))?;
        self.tidy_lost_pages(&scan.pages)
    }

    /// Discards the copies whose texts the server now has.
    pub(super) fn discard_pushed_copies(&self) -> Result<()> {
        self.project.discard_copies(|path, copy| {
            let entry = self.state.entries.get(path);
            entry.is_some_and(|entry| entry.base_text() == Some(copy.digest) && !entry.has_left())
        })
    }
}
