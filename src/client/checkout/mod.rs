//! A project's `.contexo/` folder: its pages, and what is known of them on the server.
//!
//! One rule keeps edits safe: a page's file always descends from its recorded base. Whatever
//! changes both does so in one [`Step`], which a crash leaves either done or not done.

mod briefed;
mod catalog;
mod chosen;
mod conversation;
mod copies;
mod derived;
mod disk;
mod drafts;
mod find;
mod guard;
mod hook_runs;
mod journal;
mod layout;
mod logins;
mod names;
mod narrow;
mod objects;
mod other_repos;
mod outage;
mod project;
mod redact;
mod scan;
mod settings;
mod sorted_lines;
mod spelling;
mod state;
mod step;
mod text_id;
mod uses;
mod variables;
mod walk;

use std::fs::File;

pub use briefed::Briefed;
pub use catalog::Listing;
pub use chosen::leave_spares_alone;
pub use copies::LostPage;
pub use derived::Derived;
pub use disk::Working;
pub use drafts::{Pusher, Writer};
pub use find::enclosing_folders;
use foldhash::HashSet;
pub use hook_runs::{HookOutcome, HookRun};
pub use layout::{is_page, why_kept_out};
pub use logins::{Credentials, save as save_login_at_home};
pub use other_repos::MAX_OTHER_REPOS;
pub use outage::Outage;
pub use project::{Project, SHARED_FILE};
pub use scan::{LocalChange, Scan, ScannedPage};
pub use settings::{Settings, server_url};
pub use state::{Base, Departure, Location, Phase, Sent, State, Theirs, Tracked};
#[cfg(test)]
pub use step::Action;
pub use step::Step;
pub use text_id::TextId;
pub use variables::{is_set, means_yes, variable};

use self::state::Saved;
use self::walk::Walk;
use super::error::Result;
use super::files::Place;

const LOCK: &str = "lock";

/// A project with its sync state loaded. Other processes wait until it is dropped.
pub struct Checkout {
    pub project: Project,
    pub state: State,
    saved: Saved,
    /// The files as they are being listed for the next scan.
    walk: Option<Walk>,
    /// In a [narrow] checkout, the files that it is open for.
    narrowed_to: Option<Vec<String>>,
    /// The texts that the last save needed, and those stored since. The next deletes the unneeded.
    objects: HashSet<TextId>,
    /// Files written but not yet known to be on disk.
    unsynced: Vec<Place>,
    _lock: File,
}

impl Checkout {
    /// Waits for its turn, and finishes whatever a crash interrupted.
    pub fn open(project: &Project) -> Result<Self> {
        Self::with_lock(project, project.sync_file(LOCK).lock()?, None)
    }

    /// The same for a job that will scan the files, which are listed from now on.
    pub fn open_to_scan(project: &Project) -> Result<Self> {
        let lock = project.sync_file(LOCK).lock()?;
        Self::with_lock(project, lock, Some(Walk::start(project)))
    }

    /// `None` if it is another process's turn.
    pub fn open_if_free(project: &Project) -> Result<Option<Self>> {
        let lock = project.sync_file(LOCK).open_or_create()?;
        lock.try_lock().ok().map(|()| Self::with_lock(project, lock, None)).transpose()
    }

    fn with_lock(project: &Project, lock: File, walk: Option<Walk>) -> Result<Self> {
        Self { walk, ..Self::of(project, lock, project.saved()?) }.ready()
    }

    fn of(project: &Project, lock: File, saved: Saved) -> Self {
        Self {
            project: project.clone(),
            state: State::clone(&saved.state),
            objects: HashSet::default(),
            saved,
            walk: None,
            narrowed_to: None,
            unsynced: Vec::new(),
            _lock: lock,
        }
    }

    fn ready(mut self) -> Result<Self> {
        // The state stays out of git even where the pages are committed.
        if !self.project.sync_file(".gitignore").exists() {
            self.project.sync_file(".gitignore").write("*\n")?;
        }
        self.recover()?;
        // If the copies cannot be changed, the scan says so.
        self.notice_lost_files().ok();
        let settings = self.project.settings()?;
        if settings.is_repo_committed() {
            self.project.pin_repo(&settings)?;
        }
        if let Some(repo) = settings.repo_id() {
            self.state.belong_to(repo);
        }
        Ok(self)
    }

    pub fn save(&mut self) -> Result<()> {
        self.sync_written()?;
        // Once a page has gone, a file that takes its place is a stray like any other.
        let State { claimed, entries, .. } = &mut self.state;
        claimed.retain(|file| entries.contains_key(file) || self.project.file(file).exists());
        self.state.claim_synced_files();
        let unneeded = self.release_texts();
        self.saved.save(&self.project, &self.state)?;
        unneeded.into_iter().for_each(|text| self.project.drop_object(text));
        self.discard_pushed_copies().ok();
        Ok(())
    }

    /// Deletes these pages and all that `ctx` keeps for the checkout, but for the kept copies,
    /// which may exist nowhere else.
    pub fn delete(self, pages: Vec<String>) -> Result<()> {
        let project = &self.project;
        project.discard_copies(|path, _| pages.iter().any(|page| page == path))?;
        for folder in project.sync_folders() {
            let names = folder.list().unwrap_or_default().into_iter().map(|(name, _)| name);
            let mut working = names.filter(|name| name != disk::KEPT);
            working.try_for_each(|name| folder.join(name).remove_all())?;
        }
        let own = ["index.md", "tags.md", ".gitignore"].map(|name| project.own_file(name));
        pages.iter().map(|page| project.file(page)).chain(own).try_for_each(|it| it.remove())?;
        project.forget_settings()?;
        project.repository().map(|git| project.folder_in(&git).remove_all()).transpose()?;
        // On Windows, a file that is open may keep its folder there.
        drop(self._lock);
        project.folder().remove_empty_folders();
        Ok(())
    }
}
