//! Writing one durable commit.

use std::{collections::BTreeMap, sync::Arc};

use git2::{FileMode, ObjectType, Oid, Repository, Signature, Tree};

use super::{BRANCH, GitRepo, Handle, message, oid, sha};
use crate::{
    model::{InvalidPath, PagePath, Sha},
    server::error::{Error, Result},
};

/// Each loose object costs two syncs, so from this many pages on a commit is written as one pack.
const PACK_FROM: usize = 16;

#[derive(Clone, Debug)]
pub struct Author {
    pub name: String,
    pub email: String,
}

pub struct NewCommit {
    pub parent: Option<Sha>,
    pub author: Author,
    pub message: String,
    pub edits: Vec<Edit>,
}

pub struct Edit {
    pub path: PagePath,
    /// `None` removes the page.
    pub content: Option<Arc<String>>,
    /// Recorded as the page's origin. Removing that path is an edit of its own.
    pub moved_from: Option<PagePath>,
}

impl GitRepo {
    /// Syncs the commit's objects, then moves the branch if it is still at the parent.
    /// That move is the commit point: before it nothing is visible, after it nothing can be lost.
    pub fn commit(&self, commit: &NewCommit) -> Result<Sha> {
        self.with(|handle| {
            let id = if commit.edits.len() < PACK_FROM {
                ObjectWriter::new(&handle.git).commit(commit)?
            } else {
                self.write_as_pack(commit)?
            };
            // The zero id stands for "the branch must not exist yet".
            let expected = commit.parent.map_or(Oid::ZERO_SHA1, oid);
            handle.git.reference_matching(BRANCH, id, true, expected, "push")?;
            sha(id)
        })
    }

    fn write_as_pack(&self, commit: &NewCommit) -> Result<Oid> {
        // A memory backend cannot be taken off a handle, so this one is not reused.
        let Handle { git, .. } = Handle::open(&self.path)?;
        let odb = git.odb()?;
        odb.add_new_mempack_backend(i32::MAX)?;
        let mut writer = ObjectWriter::new(&git);
        let id = writer.commit(commit)?;
        let mut pack = git.packbuilder()?;
        for object in writer.written {
            pack.insert_object(object, None)?;
        }
        pack.write(&self.path.join("objects/pack"), 0)?;
        Ok(id)
    }
}

struct ObjectWriter<'r> {
    git: &'r Repository,
    written: Vec<Oid>,
}

/// An edit, and what remains of its path below the folder being built.
type Pending<'e> = (&'e str, &'e Edit);

impl<'r> ObjectWriter<'r> {
    fn new(git: &'r Repository) -> Self {
        Self { git, written: Vec::new() }
    }

    fn commit(&mut self, commit: &NewCommit) -> Result<Oid> {
        let git = self.git;
        let parent = commit.parent.map(|parent| git.find_commit(oid(parent))).transpose()?;
        let base = parent.as_ref().map(git2::Commit::tree).transpose()?;
        let edits = commit.edits.iter().map(|edit| (edit.path.as_str(), edit)).collect();
        let tree = match self.folder(base.as_ref(), edits)? {
            Some(tree) => tree,
            None => self.keep(git.treebuilder(None)?.write()?),
        };
        let moves =
            commit.edits.iter().filter_map(|edit| Some((edit.moved_from.as_ref()?, &edit.path)));
        let now = git2::Time::new(chrono::Utc::now().timestamp(), 0);
        let author =
            Signature::new(&commit.author.name, &commit.author.email, &now).map_err(|error| {
                Error::invalid("invalid_author", "git cannot record this author's name or email")
                    .because(error)
            })?;
        let id = git.commit(
            None,
            &author,
            &Signature::new(message::COMMITTER_NAME, message::COMMITTER_EMAIL, &now)?,
            &message::compose(&commit.message, moves),
            &git.find_tree(tree)?,
            &Vec::from_iter(&parent),
        )?;
        Ok(self.keep(id))
    }

    /// Writes `base` with `edits` applied, or returns `None` if that leaves it empty.
    fn folder(&mut self, base: Option<&Tree<'_>>, edits: Vec<Pending<'_>>) -> Result<Option<Oid>> {
        let git = self.git;
        let mut builder = git.treebuilder(base)?;
        let mut subfolders = BTreeMap::<&str, Vec<Pending<'_>>>::new();
        let mut files = Vec::new();
        // Removals, then folders, then files: one commit may turn a file into a folder, or back.
        for (rest, edit) in edits {
            match (rest.split_once('/'), &edit.content) {
                (Some((name, below)), _) => subfolders.entry(name).or_default().push((below, edit)),
                (None, Some(content)) => files.push((rest, edit, content)),
                (None, None) => builder.remove(rest)?,
            }
        }
        for (name, edits) in subfolders {
            let existing = match builder.get(name)? {
                Some(entry) if entry.kind() == Some(ObjectType::Tree) => {
                    Some(git.find_tree(entry.id())?)
                }
                Some(_) => return Err(occupied(edits[0].1, name)),
                None => None,
            };
            match self.folder(existing.as_ref(), edits)? {
                Some(tree) => drop(builder.insert(name, tree, FileMode::Tree.into())?),
                None => builder.remove(name)?,
            }
        }
        for (name, edit, content) in files {
            let mode = builder.get(name)?.map_or(FileMode::Blob.into(), |entry| entry.filemode());
            if !super::changes::is_regular_file(mode) {
                return Err(occupied(edit, name));
            }
            builder.insert(name, self.keep(git.blob(content.as_bytes())?), mode)?;
        }
        Ok(if builder.is_empty() { None } else { Some(self.keep(builder.write()?)) })
    }

    fn keep(&mut self, object: Oid) -> Oid {
        self.written.push(object);
        object
    }
}

/// An imported history can hold files that are not pages, which the index does not know.
fn occupied(edit: &Edit, name: &str) -> Error {
    InvalidPath::new(edit.path.as_str(), format!("it clashes with the file or folder {name}"))
        .into()
}
