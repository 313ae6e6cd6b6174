//! A checkout that is open for a few pages only, and so costs the same however many it has.
//!
//! Its state may lack the entry of any other page, and its scans leave those pages out. So it is
//! opened only while all pages are at rest: none is moved, removed, unanswered or in conflict. Any
//! work that may touch other pages widens the checkout first.

use super::walk::Found;
use super::{Checkout, LOCK, Project, Saved, State, Walk};
use crate::client::error::Result;

impl Checkout {
    /// Takes the lock, and then asks `files` which pages the work is on. The checkout is whole if
    /// that names none, if any page is not at rest, or if the catalog is out of date for one of them.
    pub fn open_narrow(
        project: &Project,
        files: impl FnOnce() -> Option<Vec<String>>,
    ) -> Result<Self> {
        let lock = project.sync_file(LOCK).lock()?;
        match files().and_then(|files| Some((project.narrow_state(&files)?, files))) {
            Some((saved, files)) => {
                Self { narrowed_to: Some(files), ..Self::of(project, lock, saved) }.ready()
            }
            None => Self::with_lock(project, lock, Some(Walk::start(project))),
        }
    }

    /// Saves the state, and reads all of it.
    pub fn widen(&mut self) -> Result<()> {
        if self.narrowed_to.is_some() {
            self.save()?;
            self.saved = self.project.saved()?;
            self.state = State::clone(&self.saved.state);
            self.narrowed_to = None;
        }
        Ok(())
    }
}

impl Project {
    fn narrow_state(&self, files: &[String]) -> Option<Saved> {
        let saved = self.saved_narrow(files)?;
        let is_same_repo = self.settings().ok()?.repo_id()? == saved.state.repo();
        let is_file = |path: &String| matches!(Found::at(&self.file(path)), Some(Found::File(_)));
        let is_enough = is_same_repo
            && !self.has_journal()
            && files.iter().all(|path| is_file(path) && self.is_catalogued(path));
        is_enough.then_some(saved)
    }
}
