//! The objects that make up a new commit, built in memory.

use std::{borrow::Cow, collections::BTreeMap};

use anyhow::anyhow;
use git2::{ObjectType, Oid, Signature, Time};

use super::{Edit, NewCommit, Object};
use crate::{
    model::{InvalidPath, Sha},
    server::{
        error::{Error, Result},
        store::{
            Handle, message, sha,
            tree::{self, Entry},
        },
    },
};

/// An edit, and what remains of its path below the folder being built.
type Pending<'c> = (&'c str, &'c Edit);

struct Builder<'c> {
    git: &'c Handle,
    objects: Vec<Object<'c>>,
}

/// The commit's id, and its objects, of which it is the last.
pub fn objects_of<'c>(git: &'c Handle, commit: &'c NewCommit) -> Result<(Sha, Vec<Object<'c>>)> {
    let mut builder = Builder { git, objects: Vec::new() };
    let base = commit.parent.map(|parent| sha(git.find_commit(parent)?.tree_id())).transpose()?;
    let edits = commit.edits.iter().map(|edit| (edit.path.as_str(), edit)).collect();
    let tree = match builder.folder(base, edits)? {
        Some(tree) => tree,
        None => builder.add(ObjectType::Tree, Vec::new())?,
    };
    let id = builder.add(ObjectType::Commit, commit_text(commit, tree)?.into_bytes())?;
    Ok((id, builder.objects))
}

impl<'c> Builder<'c> {
    /// Adds `base` with `edits` applied, or returns `None` if that leaves it empty.
    fn folder(&mut self, base: Option<Sha>, edits: Vec<Pending<'c>>) -> Result<Option<Sha>> {
        let base = self.git.tree(base)?;
        let mut entries = tree::read(&base)?;
        let mut subfolders = BTreeMap::<&str, Vec<Pending<'_>>>::new();
        let mut files = Vec::new();
        // Removals, then folders, then files: one commit may turn a file into a folder, or back.
        for (rest, edit) in edits {
            match (rest.split_once('/'), &edit.content) {
                (Some((name, below)), _) => subfolders.entry(name).or_default().push((below, edit)),
                (None, Some(content)) => files.push((rest, edit, content)),
                (None, None) => {
                    let absent = || Error::internal(anyhow!("git has no {} to remove", edit.path));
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
                entries.insert(name.as_bytes(), Entry::folder(name, tree));
            }
        }
        for (name, edit, content) in files {
            let blob = self.add(ObjectType::Blob, content.as_bytes())?;
            let entry = match entries.get(name.as_bytes()) {
                None => Entry::file(name, blob),
                Some(existing) if existing.is_regular_file() => existing.with_id(blob),
                Some(_) => return Err(occupied(edit, name)),
            };
            entries.insert(entry.name, entry);
        }
        if entries.is_empty() {
            return Ok(None);
        }
        self.add(ObjectType::Tree, tree::write(entries.into_values())).map(Some)
    }

    fn add(&mut self, kind: ObjectType, bytes: impl Into<Cow<'c, [u8]>>) -> Result<Sha> {
        let bytes = bytes.into();
        let id = sha(Oid::hash_object(kind, &bytes)?)?;
        self.objects.push(Object { id, kind, bytes });
        Ok(id)
    }
}

fn commit_text(commit: &NewCommit, tree: Sha) -> Result<String> {
    let parent = commit.parent.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
    let now = chrono::Utc::now().timestamp();
    let author = person(&commit.author.name, &commit.author.email)?;
    let committer = person(message::COMMITTER_NAME, message::COMMITTER_EMAIL)?;
    let moves =
        commit.edits.iter().filter_map(|edit| Some((edit.moved_from.as_ref()?, &edit.path)));
    let message = message::compose(&commit.message, moves);
    Ok(format!(
        "tree {tree}\n{parent}author {author} {now} +0000\ncommitter {committer} {now} +0000\n\n{message}"
    ))
}

/// `Name <email>`, checked and trimmed as git does it.
fn person(name: &str, email: &str) -> Result<String> {
    let signature = Signature::new(name, email, &Time::new(0, 0)).ok();
    signature.map(|signature| signature.to_string()).filter(|line| !line.contains('\n')).ok_or_else(
        || Error::invalid("invalid_author", "git cannot record this author's name or email"),
    )
}

/// An imported history can hold files that are not pages, which the index does not know.
fn occupied(edit: &Edit, name: &str) -> Error {
    InvalidPath::new(edit.path.as_str(), format!("it clashes with the file or folder {name}"))
        .into()
}
