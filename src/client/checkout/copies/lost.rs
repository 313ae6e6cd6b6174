//! The copies whose files are gone.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;
use serde::Serialize;

use super::SHELVES;
use super::shelf::{Origin, Owner, Shelf};
use crate::client::checkout::{Checkout, Project, ScannedPage, TextId, is_page};
use crate::client::error::Result;
use crate::client::files::{PathExt, Place, Repository};

/// An unpushed page whose file was deleted or overwritten, alone or with its checkout.
#[derive(Clone, Serialize)]
pub struct LostPage {
    pub path: String,
    /// The repo that it was written for. Empty if none was set.
    pub repo: String,
    /// The project that it was written in.
    pub written_in: String,
    /// The plain file that has its text.
    pub copy: String,
    #[serde(skip)]
    pub text: Vec<u8>,
    /// The server's version that it descends from, and that version's text.
    #[serde(skip)]
    pub base: Option<(Origin, Option<String>)>,
    /// Whether the file was no page yet, and would be pushed only by name.
    #[serde(skip)]
    pub is_stray: bool,
    #[serde(skip)]
    shelf: String,
}

impl LostPage {
    /// Whether it may go into a checkout of this repo.
    pub fn belongs_to(&self, repo: &str) -> bool {
        self.repo.is_empty() || repo.is_empty() || self.repo.eq_ignore_ascii_case(repo)
    }
}

impl Project {
    /// Those of every work tree of the project's repository, in order of path. Those of another
    /// project in the same tree are left to that one.
    pub fn lost_pages(&self) -> Result<Vec<LostPage>> {
        let (mut lost, git) = (Vec::new(), Repository::around(&self.root));
        let is_anothers = |shelf: &Shelf| {
            let root = git.as_ref().map(|git| git.top.join(&shelf.owner.prefix));
            root.is_some_and(|root| {
                root != self.root && Self::near(&root).root != self.root && root.exists()
            })
        };
        let mut shelves = abandoned(&self.shelves(), git.as_ref(), self.shelf_name())?;
        shelves.retain(|(_, shelf)| !is_anothers(shelf));
        for (name, shelf) in shelves {
            for (path, copy) in shelf.pages.iter().filter(|(path, _)| is_page(path)) {
                let Some(text) = shelf.text_of(path).read()? else { continue };
                lost.push(LostPage {
                    path: path.clone(),
                    repo: shelf.owner.repo.clone(),
                    written_in: shelf.owner.root.clone(),
                    copy: shelf.text_of(path).path().display().to_string(),
                    text,
                    base: copy.origin.clone().map(|origin| (origin, shelf.base_of(path).text())),
                    is_stray: copy.is_stray,
                    shelf: name.clone(),
                });
            }
        }
        lost.sort_by(|a, b| (&a.path, &a.shelf).cmp(&(&b.path, &b.shelf)));
        Ok(lost)
    }

    pub fn discard_lost(&self, pages: &[LostPage]) -> Result<()> {
        let mut by_shelf = BTreeMap::<_, Vec<_>>::new();
        for page in pages {
            by_shelf.entry(&page.shelf).or_default().push(page.path.clone());
        }
        by_shelf.into_iter().try_for_each(|(name, paths)| {
            let (shelves, _turn) = self.lock_shelves()?;
            Shelf::read(shelves.join(name))?.discard(&paths)
        })
    }

    /// The project around `start` that has lost pages, if there is one.
    pub(in crate::client::checkout) fn with_lost_pages(
        start: &Path,
        git: &Repository,
    ) -> Option<Self> {
        let shelves = abandoned(&git.shared_folder().join(SHELVES), Some(git), None).ok()?;
        let roots = shelves.iter().map(|(_, shelf)| git.top.join(&shelf.owner.prefix));
        // A clean may have taken the project's whole folder.
        let mut roots = roots.map(|root| root.real().unwrap_or_else(|_| git.top.clone()));
        roots.find(|root| start.starts_with(root)).map(|root| Self::at(&root))
    }
}

impl Checkout {
    /// Discards the lost pages whose very text this checkout has, in a file or as a base. The others
    /// lose what has been purged, since their own checkout may never have heard of that.
    pub(super) fn tidy_lost_pages(&self, pages: &[ScannedPage]) -> Result<()> {
        let mut lost = self.project.lost_pages()?;
        if lost.is_empty() {
            return Ok(());
        }
        self.project.redact_copies(&self.project.purged()?)?;
        let entries = self.state.entries.iter();
        let bases = entries.filter_map(|(path, entry)| Some((path.as_str(), entry.base_text()?)));
        let files = pages.iter().filter_map(|page| Some((page.path.as_str(), page.digest?)));
        let here = HashSet::from_iter(files.chain(bases));
        let texts = HashSet::from_iter(here.iter().map(|(_, digest)| *digest));
        lost.retain(|page| {
            let digest = TextId::of(&page.text);
            // A new page may have been renamed by hand.
            let is_found = here.contains(&(&page.path, digest))
                || page.base.is_none() && texts.contains(&digest);
            is_found && page.belongs_to(self.state.repo())
        });
        self.project.discard_lost(&lost)
    }
}

/// The shelves that no checkout has any longer, by name. `own` is known to be in use.
fn abandoned(
    shelves: &Place,
    git: Option<&Repository>,
    own: Option<String>,
) -> Result<Vec<(String, Shelf)>> {
    let mut found = Vec::new();
    for name in shelves.names()?.into_iter().filter(|name| Some(name) != own.as_ref()) {
        let shelf = Shelf::read(shelves.join(&name))?;
        let Owner { root, prefix, tree, .. } = &shelf.owner;
        // Its work tree may have been moved since.
        let moved =
            git.and_then(|git| git.top_of_tree(Path::new(tree))).map(|top| top.join(prefix));
        let mut roots = [root.into()].into_iter().chain(moved);
        let is_in_use = roots.any(|root| Project::at(&root).shelf_name().as_ref() == Some(&name));
        if !shelf.pages.is_empty() && !is_in_use {
            found.push((name, shelf));
        }
    }
    Ok(found)
}
