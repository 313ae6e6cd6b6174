//! A checkout that is open for a few pages only, and so costs the same however many it has.
//!
//! Its state may lack the entry of any other page, and its scans leave those pages out. Such a
//! page is always at rest, so a sync has nothing to clear up for it. Any work that may touch other pages
//! widens the checkout first.

use super::walk::Found;
use super::{Checkout, LOCK, Project, Saved, State, Walk};
use crate::client::error::Result;

impl Checkout {
    /// For work on the files that `files` finds once it is our turn. The checkout is whole if that
    /// finds none, or if the other pages or the catalog need a look too.
    pub fn open_about(
        project: &Project,
        files: impl FnOnce() -> Option<Vec<String>>,
    ) -> Result<Self> {
        let lock = project.sync_file(LOCK).lock()?;
        match files().and_then(|files| Some((project.narrow_state(&files)?, files))) {
            Some((saved, files)) => {
                Self { only: Some(files), ..Self::of(project, lock, saved) }.ready()
            }
            None => Self::with_lock(project, lock, Some(Walk::start(project))),
        }
    }

    /// Saves the state, and reads all of it.
    pub fn widen(&mut self) -> Result<()> {
        if self.only.is_some() {
            self.save()?;
            self.saved = self.project.saved()?;
            self.state = State::clone(&self.saved.state);
            self.only = None;
        }
        Ok(())
    }
}

impl Project {
    fn narrow_state(&self, files: &[String]) -> Option<Saved> {
        let saved = self.saved_about(files)?;
        let is_same_repo = self.settings().ok()?.repo_id()? == saved.state.repo();
        let is_file = |path: &String| matches!(Found::at(&self.file(path)), Some(Found::File(_)));
        let is_enough = is_same_repo
            && !self.has_journal()
            && files.iter().all(|path| is_file(path) && self.is_catalogued(path));
        is_enough.then_some(saved)
    }
}
