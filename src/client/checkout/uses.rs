//! Briefings and reads that the server has yet to hear of. Each is a file of its own, so whoever
//! leaves one waits for no lock. `other` is the repo that has the pages, if that is not the project's.

use std::fs::File;

use super::{Project, TextId};
use crate::client::files::Place;
use crate::model::RepoId;
use crate::model::api::Use;

/// A cache, so its version is in its name.
pub(super) const FOLDER: &str = "uses-1";
/// Among git's own files, so that not even a heading of another repo is in the work tree.
const OTHERS_FOLDER: &str = "other-uses-1";
/// Past this many, further ones go uncounted until the server has been reached.
const MAX_WAITING: usize = 500;

impl Project {
    pub fn note_use(&self, used: &Use) {
        self.note_use_of(None, used);
    }

    /// A failure only loses a count.
    pub fn note_use_of(&self, other: Option<&RepoId>, used: &Use) {
        let folder = self.uses_folder(other);
        if let Some(repo) = self.repo_mark(other).filter(|_| !self.is_new())
            && folder.names().unwrap_or_default().len() < MAX_WAITING
        {
            let now = chrono::Utc::now().timestamp_nanos_opt().unwrap_or_default();
            let file = folder.join(format!("{repo}-{now}-{}", std::process::id()));
            file.replace_unsynced(serde_json::json!(used).to_string()).ok();
        }
    }

    /// The repos for which some are waiting. `None` is the project's own.
    pub fn repos_with_uses(&self) -> Vec<Option<RepoId>> {
        let settings = self.for_all_trees(OTHERS_FOLDER).exists().then(|| self.settings().ok());
        let others = settings.flatten().map(|it| it.other_repos()).unwrap_or_default();
        let has_some = |other: &Option<RepoId>| {
            self.uses_folder(other.as_ref()).names().is_ok_and(|names| !names.is_empty())
        };
        [None].into_iter().chain(others.into_iter().map(Some)).filter(has_some).collect()
    }

    /// Waits for any other process that is sending them. Gives the lock, and the files of those that
    /// are for the present server and repo. The rest are deleted.
    pub fn take_uses(&self, other: Option<&RepoId>) -> Option<(File, Vec<Place>)> {
        let (folder, repo) = (self.uses_folder(other), self.repo_mark(other)?);
        let lock = folder.exists().then(|| folder.lock().ok())??;
        let (own, rest): (Vec<_>, Vec<_>) =
            folder.names().ok()?.into_iter().partition(|name| name.starts_with(&repo));
        rest.iter().for_each(|name| drop(folder.join(name).remove()));
        Some((lock, own.iter().map(|name| folder.join(name)).collect()))
    }

    fn uses_folder(&self, other: Option<&RepoId>) -> Place {
        match other {
            Some(repo) => self.for_all_trees(OTHERS_FOLDER).join(TextId::of(repo.as_str()).hex()),
            None => self.sync_file(FOLDER),
        }
    }

    /// So that one repo's paths and headings are never sent to another.
    fn repo_mark(&self, other: Option<&RepoId>) -> Option<String> {
        let settings = self.settings().ok()?;
        let repo = other.map(RepoId::to_string).or_else(|| settings.repo_id())?;
        Some(TextId::of(format!("{} {repo}", settings.server_url()?)).hex())
    }
}
