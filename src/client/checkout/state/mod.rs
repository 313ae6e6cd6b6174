//! The sync state: what each page was when it was last in step with the server.

mod lookup;
mod saved;
mod stored;
#[cfg(test)]
mod tests;
mod tracked;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(super) use saved::Saved;
use serde::{Deserialize, Serialize};
pub(super) use stored::StoredEntry;
pub use tracked::{Base, Location, Phase, Sent, Theirs, Tracked};

use super::TextId;
use crate::model::{PageType, Sha, folder_of};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// Every change up to this commit is in the checkout, or is recorded as a conflict.
    pub last_pull: Option<Sha>,
    /// Set in a checkout of Contexo's or of an early release, whose pulls passed over the pages
    /// outside the four types' folders.
    pub needs_full_pull: bool,
    /// No commit that is recorded here is newer. While the server has this one, it has them all.
    pub newest: Option<Sha>,
    /// Each move or deletion that this checkout has seen, oldest first.
    pub departures: Vec<Departure>,
    /// By the page's path on the server. Copies of a state share them until one changes any.
    pub entries: Arc<BTreeMap<String, Tracked>>,
    /// The files that are pages though they lie outside the four types' folders: those that `ctx`
    /// wrote, or was told to push. They stay pages when their entries are forgotten.
    pub claimed: BTreeSet<String>,
    /// Stored texts that a narrow checkout has stopped using. The next change that a whole
    /// checkout saves deletes those that no other page needs.
    pub(super) spare_texts: BTreeSet<TextId>,
    repo: String,
}

/// A page's file left its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Departure {
    pub from: String,
    /// `None` if the page was deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

impl State {
    pub fn entries_mut(&mut self) -> &mut BTreeMap<String, Tracked> {
        Arc::make_mut(&mut self.entries)
    }

    /// The texts that its entries need.
    pub(super) fn texts(&self) -> impl Iterator<Item = TextId> {
        self.entries.values().flat_map(Tracked::texts)
    }

    /// The page whose file is at `file`: its path on the server, and its entry.
    pub fn owner_of(&self, file: &str) -> Option<(&str, &Tracked)> {
        let own = self.entries.get_key_value(file).filter(|(_, entry)| entry.moved_to().is_none());
        let moved = || self.entries.iter().find(|(_, entry)| entry.moved_to() == Some(file));
        own.or_else(moved).map(|(path, entry)| (path.as_str(), entry))
    }

    /// Where the server has the page at `file`. After `ctx mv`, that is still its old path.
    pub fn path_on_server<'a>(&'a self, file: &'a str) -> &'a str {
        self.owner_of(file).map_or(file, |(path, _)| path)
    }

    /// Follows `file` through the departures from number `since` on. `None` if it was deleted.
    pub fn whereabouts<'a>(&'a self, file: &'a str, since: usize) -> Option<&'a str> {
        let mut later = self.departures.iter().skip(since);
        later.try_fold(
            file,
            |file, left| if left.from == file { left.to.as_deref() } else { Some(file) },
        )
    }

    /// Whether a folder other than the four holds pages.
    pub fn has_pages_in(&self, folder: &str) -> bool {
        self.claimed.iter().any(|path| folder_of(path) == folder)
    }

    /// Makes a file a page, wherever it is.
    pub fn claim(&mut self, file: &str) {
        if PageType::of(file).is_none() {
            self.claimed.insert(file.to_owned());
        }
    }

    /// Whether a file is a page. An unclaimed file counts while the server has a page at its path.
    pub(super) fn is_page_file(&self, file: &str) -> bool {
        self.has_claimed(file) || self.entries.contains_key(file)
    }

    pub(super) fn has_claimed(&self, file: &str) -> bool {
        PageType::of(file).is_some() || self.claimed.contains(file)
    }

    pub(super) fn claim_synced_files(&mut self) {
        let synced = self.entries.iter().filter(|(_, entry)| entry.sha().is_some());
        let files = synced.map(|(path, entry)| entry.file(path));
        self.claimed.extend(files.filter(|file| PageType::of(file).is_none()).map(str::to_owned));
    }

    /// The pages whose entries differ from another state's, or that only one of the two has.
    fn paths_unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let (mut ours, mut theirs) =
            (self.entries.iter().peekable(), other.entries.iter().peekable());
        std::iter::from_fn(move || {
            loop {
                let (path, _) =
                    ours.peek().into_iter().chain(theirs.peek()).min_by_key(|it| it.0)?;
                let (path, is_next) = (path.as_str(), |it: &(&String, _), path| it.0 == path);
                if ours.next_if(|it| is_next(it, path)) != theirs.next_if(|it| is_next(it, path)) {
                    return Some(path);
                }
            }
        })
    }

    /// Forgets the server, so that every page counts as new.
    pub fn forget(&mut self) {
        self.entries = Arc::default();
        self.last_pull = None;
        self.newest = None;
    }

    /// The repo that all this is about. Empty if none was ever set.
    pub fn repo(&self) -> &str {
        &self.repo
    }

    /// Gives the same repo another id.
    pub fn rename(&mut self, repo: &str) {
        repo.clone_into(&mut self.repo);
    }

    /// Makes this the state of `repo`. What was learnt from another repo is forgotten.
    pub(super) fn belong_to(&mut self, repo: String) {
        if !self.repo.is_empty() && !self.repo.eq_ignore_ascii_case(&repo) {
            self.forget();
        }
        self.repo = repo;
    }
}
