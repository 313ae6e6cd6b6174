//! What one agent has read in the project's other repos.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::client::error::{Error, Result};
use crate::model::{PageName, RepoId, file_name_of, fold};

#[derive(Default)]
pub struct Elsewhere {
    /// For each page, the bases of the latest version that it was sent any of. The server wants
    /// them back with a write, which an agent with a checkout is not told of.
    bases: Mutex<BTreeMap<RepoId, BTreeMap<String, Vec<String>>>>,
    /// By a file's folded name, the page that was last opened, if that was another repo's.
    namesakes: Mutex<BTreeMap<String, String>>,
}

impl Elsewhere {
    /// Those of the page with this name, as a write gives them.
    pub fn bases_of(&self, repo: &RepoId, name: &PageName) -> Option<String> {
        let repos = self.bases.lock();
        let pages = repos.get(repo)?;
        Some(pages.get(&name.find(pages.keys().map(String::as_str)).ok()??)?.join(","))
    }

    pub fn note_base(&self, repo: &RepoId, path: &str, base: &str) {
        let mut repos = self.bases.lock();
        let bases = repos.entry(repo.clone()).or_default().entry(path.to_owned()).or_default();
        // A base starts with its commit.
        bases.retain(|it| it != base && it.split('.').next() == base.split('.').next());
        bases.push(base.to_owned());
    }

    /// For a name that no longer has a page.
    pub fn forget(&self, repo: &RepoId, name: &PageName) {
        if let Some(pages) = self.bases.lock().get_mut(repo)
            && let Ok(Some(path)) = name.find(pages.keys().map(String::as_str))
        {
            pages.remove(&path);
        }
    }

    /// The agent has read or written this page.
    pub fn note_opened(&self, repo: &RepoId, path: &str) {
        self.namesakes.lock().insert(key(path), format!("{repo}:{path}"));
    }

    /// The agent has read or made the project's own page at this path.
    pub fn note_own(&self, path: &str) {
        self.namesakes.lock().remove(&key(path));
    }

    /// Refuses to replace text of the project's page, if the agent has likely left out a repo's name.
    pub fn check_not_mistaken(&self, path: &str) -> Result<()> {
        match self.namesakes.lock().get(&key(path)) {
            Some(other) => Err(Error::conflict(format!(
                "{path} is this project's own page, and the one that you last opened is {other}"
            ))
            .hint("give that whole name to change it; or to mean the project's, read that first")),
            None => Ok(()),
        }
    }
}

fn key(path: &str) -> String {
    let name = fold(file_name_of(path));
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}
