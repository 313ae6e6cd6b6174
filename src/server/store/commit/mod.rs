//! Writing one durable commit.

mod build;
mod loose;

use std::{borrow::Cow, sync::Arc};

use git2::{ObjectType, Oid};

pub(super) use loose::TEMPORARY_PREFIX;

use super::{BRANCH, GitRepo, Handle, oid};
use crate::{
    model::{PagePath, Sha},
    server::error::Result,
};

/// Each loose object is a file to sync, so from this many on a commit is written as one pack.
const PACK_FROM: usize = 18;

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

/// An object that is yet to be stored.
struct Object<'c> {
    id: Sha,
    kind: ObjectType,
    bytes: Cow<'c, [u8]>,
}

impl GitRepo {
    /// Syncs the commit's objects, then moves the branch if it is still at the parent.
    /// That move is the commit point: before it nothing is visible, after it nothing can be lost.
    pub fn commit(&self, commit: &NewCommit) -> Result<Sha> {
        self.with(|handle| {
            let (id, objects) = build::objects_of(handle, commit)?;
            if objects.len() < PACK_FROM {
                loose::store(&self.path.join("objects"), &objects)?;
            } else {
                self.store_as_pack(&objects)?;
            }
            // The zero id stands for "the branch must not exist yet".
            let expected = commit.parent.map_or(Oid::ZERO_SHA1, oid);
            handle.git.reference_matching(BRANCH, oid(id), true, expected, "push")?;
            Ok(id)
        })
    }

    fn store_as_pack(&self, objects: &[Object<'_>]) -> Result<()> {
        // A memory backend cannot be taken off a handle, so this one is not reused.
        let Handle { git, .. } = Handle::open(&self.path)?;
        let odb = git.odb()?;
        odb.add_new_mempack_backend(i32::MAX)?;
        let mut pack = git.packbuilder()?;
        for Object { kind, bytes, .. } in objects {
            pack.insert_object(odb.write(*kind, bytes)?, None)?;
        }
        Ok(pack.write(&self.path.join("objects/pack"), 0)?)
    }
}
