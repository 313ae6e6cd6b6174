//! Briefings and reads that the server has yet to hear of. Each is a file of its own, so whoever
//! leaves one waits for no lock.

use std::fs::File;

use super::{Project, TextId};
use crate::client::files::Place;
use crate::model::api::Use;

/// A cache, so its version is in its name.
pub(super) const FOLDER: &str = "uses-1";
/// Past this many, further ones go uncounted until the server has been reached.
const MAX_WAITING: usize = 500;

impl Project {
    /// A failure only loses a count.
    pub fn note_use(&self, used: &Use) {
        let folder = self.sync_file(FOLDER);
        if let Some(repo) = self.repo_mark().filter(|_| !self.is_new())
            && self.waiting_uses().len() < MAX_WAITING
        {
            let now = chrono::Utc::now().timestamp_nanos_opt().unwrap_or_default();
            let file = folder.join(format!("{repo}-{now}-{}", std::process::id()));
            file.replace_unsynced(serde_json::json!(used).to_string()).ok();
        }
    }

    pub fn waiting_uses(&self) -> Vec<String> {
        self.sync_file(FOLDER).names().unwrap_or_default()
    }

    /// Waits for any other process that is sending them. Gives the lock, and the files of those that
    /// are for the present repo. The others are deleted.
    pub fn take_uses(&self) -> Option<(File, Vec<Place>)> {
        let (folder, repo) = (self.sync_file(FOLDER), self.repo_mark()?);
        let lock = folder.exists().then(|| folder.lock().ok())??;
        let (own, others): (Vec<_>, Vec<_>) =
            self.waiting_uses().into_iter().partition(|name| name.starts_with(&repo));
        others.iter().for_each(|name| drop(folder.join(name).remove()));
        Some((lock, own.iter().map(|name| folder.join(name)).collect()))
    }

    /// So that one repo's paths and headings are never sent to another.
    fn repo_mark(&self) -> Option<String> {
        let settings = self.settings().ok()?;
        Some(TextId::of(format!("{} {}", settings.server_url()?, settings.repo_id()?)).hex())
    }
}
