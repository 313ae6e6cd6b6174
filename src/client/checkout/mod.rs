//! A project's `.contexo/` folder: its pages, and what is known of them on the server.
//!
//! One rule keeps edits safe: a page's file always descends from its recorded base. Whatever
//! changes both does so in one [`Step`], which a crash leaves either done or not done.

mod briefed;
mod catalog;
mod disk;
mod journal;
mod layout;
mod logins;
mod names;
mod objects;
mod project;
mod redact;
mod scan;
mod settings;
mod state;
mod variables;

use std::fs::{self, File};
use std::path::PathBuf;

pub use catalog::Overview;
pub use disk::Working;
use foldhash::HashSet;
pub use journal::Step;
pub use layout::{OWN_FILES, is_page};
pub use logins::{Credentials, save as save_login_at_home};
pub use names::Named;
pub use objects::TextId;
pub use project::{Project, SHARED_FILE};
pub use scan::{Change, Local, Scan};
pub use settings::{Settings, server_url};
pub use state::{Departure, SentIn, State, Theirs, Tracked};
pub use variables::{is_set, variable};

use super::error::{IoContext, Result};

/// A project with its sync state loaded. Other processes wait until it is dropped.
pub struct Checkout {
    pub project: Project,
    pub state: State,
    /// The texts that the saved state needs, and those stored since.
    objects: HashSet<TextId>,
    /// Files written but not yet known to be on disk.
    unsynced: Vec<PathBuf>,
    _lock: File,
}

impl Checkout {
    /// Waits for its turn, and finishes whatever a crash interrupted.
    pub fn open(project: &Project) -> Result<Self> {
        let folder = project.sync_file("");
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        let path = project.sync_file("lock");
        let lock = File::options().create(true).append(true).open(&path).cannot("open", &path)?;
        lock.lock().cannot("lock", &path)?;
        let state = project.state()?;
        let mut checkout = Self {
            project: project.clone(),
            objects: state.digests().collect(),
            state,
            unsynced: Vec::new(),
            _lock: lock,
        };
        checkout.recover()?;
        if let Some(repo) = project.settings()?.repo_id() {
            checkout.state.belong_to(repo);
        }
        Ok(checkout)
    }

    pub fn save(&mut self) -> Result<()> {
        self.sync_written()?;
        // Once a page has gone, a file that takes its place is a stray like any other.
        let State { elsewhere, entries, .. } = &mut self.state;
        elsewhere.retain(|file| entries.contains_key(file) || self.project.file(file).exists());
        self.state.claim_synced_files();
        self.project.save_state(&self.state)?;
        let needed: HashSet<_> = self.state.digests().collect();
        self.objects.difference(&needed).for_each(|&digest| self.project.drop_object(digest));
        self.objects = needed;
        Ok(())
    }

    /// Deletes all of `.sync/` but the kept copies, which may exist nowhere else.
    pub fn discard_state(&self) -> Result<()> {
        let folder = self.project.sync_file("");
        for item in fs::read_dir(&folder).cannot("list", &folder)? {
            let path = item.cannot("list", &folder)?.path();
            if !path.is_dir() {
                fs::remove_file(&path).cannot("remove", &path)?;
            } else if !path.ends_with(disk::KEPT) {
                fs::remove_dir_all(&path).cannot("remove", &path)?;
            }
        }
        Ok(())
    }
}
