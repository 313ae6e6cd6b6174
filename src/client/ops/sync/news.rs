//! What the server has that a checkout has not taken in yet.

use std::collections::{BTreeMap, BTreeSet};

use crate::client::checkout::Checkout;
use crate::client::error::Result;
use crate::client::remote::ServerPage;
use crate::model::Sha;
use crate::model::api::{DeletedFile, PullReply};

#[derive(Default)]
pub struct News {
    /// The server's newest commit, up to which this tells.
    pub head: Option<Sha>,
    /// The pages that are new or changed, by path.
    pub written: BTreeMap<String, ServerPage>,
    /// The pages that were moved or deleted, by the path that they left.
    pub gone: BTreeMap<String, Gone>,
    /// Whether to write a page whose file is missing even if the server has not changed it.
    pub refills: bool,
    /// The files from which a purged text has just been taken.
    pub redacted: BTreeSet<String>,
}

pub struct Gone {
    pub sha: Sha,
    /// `None` if the page was deleted.
    pub moved_to: Option<String>,
}

impl News {
    pub fn of(reply: PullReply) -> Result<Self> {
        let mut news = Self { head: reply.new_head, ..Self::default() };
        for file in reply.files {
            news.written.insert(file.path, ServerPage::new(file.sha, file.content)?);
        }
        news.add_gone(reply.deleted);
        Ok(news)
    }

    pub fn add_gone(&mut self, files: Vec<DeletedFile>) {
        for DeletedFile { path, sha, moved_to } in files {
            let moved_to = moved_to.map(|to| to.to_string());
            self.gone.insert(path.to_string(), Gone { sha, moved_to });
        }
    }

    /// Adds the server's side of each recorded conflict, since an edit may have ended it.
    pub fn add_conflicts(&mut self, checkout: &Checkout) {
        for (path, entry) in checkout.state.entries.iter() {
            let is_superseded = || self.written.contains_key(path) || self.gone.contains_key(path);
            let Some(theirs) = entry.conflict().filter(|_| !is_superseded()) else { continue };
            let sha = theirs.sha;
            if theirs.text.is_none() {
                self.gone.insert(path.clone(), Gone { sha, moved_to: None });
            } else if let Some(text) = theirs.text.and_then(|text| checkout.project.object(text)) {
                self.written.insert(path.clone(), ServerPage { sha, text });
            }
        }
    }

    /// Only these pages, and the places that they moved to.
    pub fn only(mut self, mut paths: BTreeSet<String>) -> Self {
        let mut pending = Vec::from_iter(paths.iter().cloned());
        while let Some(path) = pending.pop() {
            let to = self.gone.get(&path).and_then(|gone| gone.moved_to.clone());
            pending.extend(to.filter(|to| paths.insert(to.clone())));
        }
        self.written.retain(|path, _| paths.contains(path));
        self.gone.retain(|path, _| paths.contains(path));
        self
    }
}
