//! Writing durable commits of pages.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::anyhow;

use super::message::Trailers;
use super::originals::ORIGINALS;
use super::pictures::PICTURES;
use super::tree::{self, TreeEntry};
use super::write::NewObjects;
use super::{BRANCH, GitRepo, Handle, message};
use crate::model::picture::PicturePath;
use crate::model::{InvalidPath, PagePath, Sha};
use crate::server::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Author {
    pub name: String,
    pub email: String,
}

impl Author {
    pub(super) fn operator() -> Self {
        Self { name: "operator".into(), email: message::COMMITTER_EMAIL.into() }
    }
}

pub struct NewCommit {
    pub author: Author,
    pub message: String,
    pub trailers: Trailers,
    pub edits: Vec<Edit>,
    /// The same, within the folder of originals.
    pub originals: Vec<Edit>,
    pub pictures: Vec<(PicturePath, Body)>,
}

pub struct Edit {
    pub path: PagePath,
    /// `None` removes the page.
    pub content: Option<Body>,
    /// The page's origin. Removing that path is an edit of its own.
    pub moved_from: Option<PagePath>,
}

#[derive(Clone)]
pub enum Body {
    Text(Arc<String>),
    Bytes(Arc<Vec<u8>>),
    /// A blob that the repo has, which need not be held in memory.
    Stored(Sha),
}

impl GitRepo {
    /// Syncs the objects of commits that follow one another, then moves the branch if it is still at
    /// `parent`.
    pub fn commit(&self, parent: Option<Sha>, commits: &[NewCommit]) -> Result<Vec<Sha>> {
        self.with(|handle| {
            let mut builder = Builder { git: handle, objects: NewObjects::default() };
            let (mut tree, mut ids) =
                (parent.map(|it| handle.tree_of(it)).transpose()?, Vec::new());
            for commit @ NewCommit { author, message, trailers, .. } in commits {
                let (root, last) = (builder.root(tree, commit)?, ids.last().copied().or(parent));
                ids.push(builder.objects.commit(
                    root,
                    last,
                    author,
                    &message::compose(message, trailers),
                )?);
                tree = Some(root);
            }
            if let Some(&tip) = ids.last() {
                builder.objects.publish(handle, BRANCH, parent, tip)?;
            }
            Ok(ids)
        })
    }
}

struct Builder<'c> {
    git: &'c Handle,
    objects: NewObjects<'c>,
}

/// What remains of a file's path below the folder being built, its own path, and its new content.
type Pending<'p, 'c> = (&'p str, &'c str, Option<&'c Body>);

impl<'c> Builder<'c> {
    fn root(&mut self, base: Option<Sha>, commit: &'c NewCommit) -> Result<Sha> {
        let NewCommit { edits, originals, pictures, .. } = commit;
        let originals = originals.iter().map(|it| (ORIGINALS, &*it.path, it.content.as_ref()));
        let pictures = pictures.iter().map(|(path, body)| (PICTURES, &**path, Some(body)));
        let placed = |(folder, path, content)| (format!("{folder}/{path}"), path, content);
        let others = Vec::from_iter(originals.chain(pictures).map(placed));
        let others = others.iter().map(|(place, path, content)| (place.as_str(), *path, *content));
        let pages = edits.iter().map(|it| (&*it.path, &*it.path, it.content.as_ref()));
        let pending = pages.chain(others).collect();
        self.folder(base, pending)?.map_or_else(|| self.objects.tree([]), Ok)
    }

    /// Adds `base` with `edits` applied, or returns `None` if that leaves it empty.
    fn folder(&mut self, base: Option<Sha>, edits: Vec<Pending<'_, 'c>>) -> Result<Option<Sha>> {
        let unstored = base.and_then(|base| self.objects.get(base)).map(<[u8]>::to_vec);
        let base = unstored.map_or_else(|| self.git.tree(base), Ok)?;
        let mut entries = tree::read(&base)?;
        let mut subfolders = BTreeMap::<&str, Vec<Pending<'_, '_>>>::new();
        let mut files = Vec::new();
        // Removals, then folders, then files: one commit may turn a file into a folder, or back.
        for (rest, path, content) in edits {
            match (rest.split_once('/'), content) {
                (Some((name, below)), _) => {
                    subfolders.entry(name).or_default().push((below, path, content))
                }
                (None, Some(content)) => files.push((rest, path, content)),
                (None, None) => {
                    let absent = || Error::internal(anyhow!("git has no {path} to remove"));
                    entries.remove(rest.as_bytes()).ok_or_else(absent)?;
                }
            }
        }
        for (name, edits) in subfolders {
            let existing = entries.remove(name.as_bytes());
            if existing.is_some_and(|entry| !entry.is_folder()) {
                return Err(occupied(edits[0].1, name));
            }
            if let Some(tree) = self.folder(existing.map(|entry| entry.id), edits)? {
                entries.insert(name.as_bytes(), TreeEntry::folder(name, tree));
            }
        }
        for (name, path, content) in files {
            let blob = match content {
                Body::Text(text) => self.objects.blob(text.as_bytes())?,
                Body::Bytes(bytes) => self.objects.blob(bytes)?,
                // Read only to know that it is whole.
                Body::Stored(blob) => self.git.blob(*blob).map(|_| *blob)?,
            };
            let entry = match entries.get(name.as_bytes()) {
                None => TreeEntry::file(name, blob),
                Some(existing) if existing.is_regular_file() => existing.with_id(blob),
                Some(_) => return Err(occupied(path, name)),
            };
            entries.insert(entry.name, entry);
        }
        if entries.is_empty() {
            return Ok(None);
        }
        self.objects.tree(entries.into_values()).map(Some)
    }
}

/// An imported history can hold files that are not pages, which the index does not know.
fn occupied(path: &str, name: &str) -> Error {
    InvalidPath::new(path, format!("it clashes with the file or folder {name}")).into()
}
