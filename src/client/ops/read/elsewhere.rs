//! What one agent has read in the project's other repos.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use crate::client::error::{Error, Result};
use crate::model::api::Hit;
use crate::model::{PageName, RepoId, file_name_of, fold};

#[derive(Default)]
pub struct Elsewhere {
    /// For each page, the bases of the latest version that it was sent any of. The server wants
    /// them back with a write, which an agent with a checkout is not told of.
    bases: Mutex<BTreeMap<RepoId, BTreeMap<String, Vec<String>>>>,
    /// By a file's folded name, the page that was last opened, or `None` if that was the project's.
    namesakes: Mutex<BTreeMap<String, Option<String>>>,
    /// Those that the project has had at any call, which may have been taken out since.
    repos: Mutex<BTreeSet<String>>,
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
        self.namesakes.lock().insert(key(path), Some(format!("{repo}:{path}")));
    }

    /// A search has shown these. One counts as opened if no page of its name has been.
    pub fn note_hits(&self, hits: &[Hit]) {
        let (mut namesakes, mut hits) = (self.namesakes.lock(), Vec::from_iter(hits));
        hits.sort_by_key(|hit| hit.repo.is_some());
        for hit in hits {
            let path = hit.repo.as_ref().and_then(|_| Some(hit.path.split_once(':')?.1));
            let name = key(path.unwrap_or(&hit.path));
            namesakes.entry(name).or_insert(path.map(|_| hit.path.to_string()));
        }
    }

    pub fn note_repos(&self, repos: &[RepoId]) {
        self.repos.lock().extend(repos.iter().map(RepoId::to_string));
    }

    /// Whether a name starts as those of a repo that the agent may have been told of.
    pub fn has_known_prefix(&self, slug: &str) -> bool {
        slug.split_once(':').is_some_and(|(repo, _)| self.repos.lock().contains(repo))
    }

    /// The agent has read or made the project's own page at this path.
    pub fn note_own(&self, path: &str) {
        self.namesakes.lock().insert(key(path), None);
    }

    /// Refuses to replace text of the project's page, if the agent has likely left out a repo's name.
    pub fn check_not_mistaken(&self, path: &str) -> Result<()> {
        match self.namesakes.lock().get(&key(path)).and_then(Option::as_ref) {
            Some(other) => Err(Error::conflict(format!(
                "{path} is this project's own page, and the one that you last saw is {other}"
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
