//! Reading objects, each checked against its id.
//!
//! libgit2's own check is off. Ours finds crafted collisions too, and is several times faster, since
//! it uses the processor's SHA-1.

use anyhow::anyhow;
use git2::{Commit, ObjectType};

use super::{Handle, oid, sha, tree};
use crate::model::Sha;
use crate::model::api::Code;
use crate::server::error::{Error, Result};

impl Handle {
    pub(super) fn object(&self, id: Sha) -> Result<(ObjectType, Vec<u8>)> {
        let odb = self.git.odb()?;
        let object = odb.read(oid(id)).map_err(|error| {
            let cause = anyhow!("cannot read the object {id}: {}", error.message());
            match Error::from(error) {
                for_now if for_now.code == Code::StorageUnavailable => for_now.because(cause),
                _ => Error::damaged(id, cause),
            }
        })?;
        self.bytes_read.update(|read| read + object.len());
        if id_of(object.kind(), object.data())? != id {
            return Err(Error::damaged(id, anyhow!("it does not match its hash")));
        }
        Ok((object.kind(), object.data().to_vec()))
    }

    pub fn can_read(&self, object: Sha) -> bool {
        self.object(object).is_ok()
    }

    pub(super) fn find_commit(&self, id: Sha) -> Result<Commit<'_>> {
        // libgit2 then parses it from its cache.
        self.object(id)?;
        Ok(self.git.find_commit(oid(id))?)
    }

    pub(super) fn tree_of(&self, commit: Sha) -> Result<Sha> {
        sha(self.find_commit(commit)?.tree_id())
    }

    /// A tree in its stored form; no tree is an empty one.
    pub(super) fn tree(&self, tree: Option<Sha>) -> Result<Vec<u8>> {
        tree.map_or(Ok(Vec::new()), |tree| Ok(self.object(tree)?.1))
    }

    /// What a commit has at a path.
    pub fn id_at(&self, commit: Sha, path: &str) -> Result<Option<Sha>> {
        let mut id = self.tree_of(commit)?;
        for name in path.split('/') {
            match tree::read(&self.tree(Some(id))?)?.get(name.as_bytes()) {
                Some(entry) => id = entry.id,
                None => return Ok(None),
            }
        }
        Ok(Some(id))
    }

    pub fn blob(&self, blob: Sha) -> Result<Vec<u8>> {
        Ok(self.object(blob)?.1)
    }

    /// A blob as text; no blob is an empty page. Only imported pages can hold invalid UTF-8.
    pub fn text(&self, blob: Option<Sha>) -> Result<String> {
        let bytes = blob.map_or(Ok(Vec::new()), |blob| self.blob(blob))?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }
}

/// Fails on bytes that were crafted to have the id of others.
pub(super) fn id_of(kind: ObjectType, bytes: &[u8]) -> Result<Sha> {
    let mut hasher = sha1dc::Hasher::new();
    hasher.update(header(kind, bytes.len()).as_bytes());
    hasher.update(bytes);
    let hash = hasher.finalize().map_err(Error::internal)?;
    Ok(Sha::try_from(&hash.as_bytes()[..]).expect("a SHA-1 has the length of a Sha"))
}

/// What precedes an object's bytes in its hash, and in its file while it is loose.
pub(super) fn header(kind: ObjectType, length: usize) -> String {
    format!("{} {length}\0", kind.str())
}
