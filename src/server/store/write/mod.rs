//! New objects: gathered in memory, then stored and synced together.

mod loose;
mod packfile;
mod reference;
mod together;

use std::borrow::Cow;
use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;

use git2::{ObjectType, Signature, Time};

pub use loose::TEMPORARY_PREFIX;
pub use packfile::Packfile;

use self::reference::LockedRef;
use self::together::Job;
use super::objects::id_of;
use super::tree::{self, TreeEntry};
use super::{Author, GitRepo, Handle, message};
use crate::model::Sha;
use crate::model::api::Code;
use crate::server::error::Result;

/// Each loose object is a file to sync, so from this many to a commit on, they are stored as one packfile.
const PACKFILE_FROM: usize = 18;

#[derive(Default)]
pub struct NewObjects<'c> {
    objects: Vec<Object<'c>>,
    places: HashMap<Sha, usize>,
    commits: usize,
    bytes: usize,
}

struct Object<'c> {
    id: Sha,
    kind: ObjectType,
    bytes: Cow<'c, [u8]>,
}

impl<'c> NewObjects<'c> {
    pub fn blob(&mut self, bytes: &'c [u8]) -> Result<Sha> {
        self.add(ObjectType::Blob, bytes.into())
    }

    pub fn tree<'t>(&mut self, entries: impl IntoIterator<Item = TreeEntry<'t>>) -> Result<Sha> {
        self.add(ObjectType::Tree, tree::write(entries).into())
    }

    pub fn commit(
        &mut self,
        tree: Sha,
        parent: Option<Sha>,
        author: &Author,
        message: &str,
    ) -> Result<Sha> {
        let parent = parent.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
        let now = chrono::Utc::now().timestamp();
        let author = author.as_in_commit().ok_or_else(|| {
            Code::InvalidAuthor.error("git cannot record this author's name or email")
        })?;
        let committer = format!("{} <{}>", message::COMMITTER_NAME, message::COMMITTER_EMAIL);
        let text = format!(
            "tree {tree}\n{parent}author {author} {now} +0000\ncommitter {committer} {now} +0000\n\n{message}"
        );
        self.commits += 1;
        self.add(ObjectType::Commit, text.into_bytes().into())
    }

    pub fn add(&mut self, kind: ObjectType, bytes: Cow<'c, [u8]>) -> Result<Sha> {
        let id = id_of(kind, &bytes)?;
        if let Entry::Vacant(place) = self.places.entry(id) {
            place.insert(self.objects.len());
            self.bytes += bytes.len();
            self.objects.push(Object { id, kind, bytes });
        }
        Ok(id)
    }

    pub fn get(&self, id: Sha) -> Option<&[u8]> {
        Some(&self.objects[*self.places.get(&id)?].bytes)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Writes these very bytes, whatever the repo may already hold under their ids.
    pub fn store(self, repo: &GitRepo) -> Result<()> {
        self.store_beside(&repo.path, None)
    }

    /// Stores them, then moves a ref if it is still at `from`. That move is the commit point: before it
    /// nothing is visible, after it nothing can be lost.
    pub fn publish(self, git: &Handle, name: &str, from: Option<Sha>, to: Sha) -> Result<()> {
        let locked = LockedRef::take(git, name, from, to)?;
        self.store_beside(&git.path, Some(locked.sync()?))?;
        Ok(locked.commit()?)
    }

    fn store_beside(self, repo: &Path, other: Option<Job>) -> Result<()> {
        let (folder, mut jobs) = (repo.join("objects"), Vec::from_iter(other));
        if self.objects.len() < PACKFILE_FROM * self.commits.max(1) {
            jobs.extend(loose::jobs(&folder, &self.objects)?);
        } else {
            let folder = folder.join("pack");
            let mut packfile = Packfile::begin(&folder, self.objects.len())?;
            for Object { kind, bytes, .. } in self.objects {
                packfile.add(kind, &bytes)?;
            }
            packfile.finish()?;
        }
        Ok(together::run(jobs)?)
    }
}

impl Author {
    /// `Name <email>`, trimmed as git does it; `None` if a commit cannot hold it.
    pub(super) fn as_in_commit(&self) -> Option<String> {
        let signature = Signature::new(&self.name, &self.email, &Time::new(0, 0)).ok()?;
        Some(signature.to_string()).filter(|line| !line.contains('\n'))
    }
}
