//! New objects: gathered in memory, then stored and synced together.

mod loose;

use std::borrow::Cow;

use git2::{ObjectType, Odb, Oid, Signature, Time};

pub use loose::TEMPORARY_PREFIX;

use super::tree::{self, TreeEntry};
use super::{Author, GitRepo, Handle, message, sha};
use crate::model::Sha;
use crate::model::api::Code;
use crate::server::error::Result;

/// Each loose object is a file to sync, so from this many on they are stored as one packfile.
const PACKFILE_FROM: usize = 18;

#[derive(Default)]
pub struct NewObjects<'c> {
    objects: Vec<Object<'c>>,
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
        self.add(ObjectType::Commit, text.into_bytes().into())
    }

    pub fn add(&mut self, kind: ObjectType, bytes: Cow<'c, [u8]>) -> Result<Sha> {
        let id = sha(Oid::hash_object(kind, &bytes)?)?;
        self.bytes += bytes.len();
        self.objects.push(Object { id, kind, bytes });
        Ok(id)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Writes these very bytes, whatever the repo may already hold under their ids.
    pub fn store(self, repo: &GitRepo) -> Result<()> {
        let folder = repo.path.join("objects");
        if self.objects.len() < PACKFILE_FROM {
            return Ok(loose::store(&folder, &self.objects)?);
        }
        let memory = Odb::new()?;
        memory.add_new_mempack_backend(1)?;
        // This handle sees nothing else from here on, so it is not one from the pool.
        let Handle { git, .. } = Handle::open(&repo.path)?;
        git.set_odb(&memory)?;
        let mut packfile = git.packbuilder()?;
        for Object { kind, bytes, .. } in self.objects {
            packfile.insert_object(memory.write(kind, &bytes)?, None)?;
        }
        Ok(packfile.write(&folder.join("pack"), 0)?)
    }
}

impl Author {
    /// `Name <email>`, trimmed as git does it; `None` if a commit cannot hold it.
    pub(super) fn as_in_commit(&self) -> Option<String> {
        let signature = Signature::new(&self.name, &self.email, &Time::new(0, 0)).ok()?;
        Some(signature.to_string()).filter(|line| !line.contains('\n'))
    }
}
