//! Compares two git trees in their stored form: entries of `<mode> <name>\0<20-byte id>`, sorted.
//!
//! Most commits change one entry among thousands. Parsing both trees would cost more than all the
//! rest of indexing the commit; here the equal entries are only stepped over.

use std::cmp::Ordering;

use anyhow::anyhow;

use crate::{
    model::Sha,
    server::error::{Error, Result},
};

const ID_BYTES: usize = 20;

#[derive(Clone, Copy)]
pub struct Entry<'t> {
    mode: &'t [u8],
    pub name: &'t [u8],
    pub id: Sha,
}

impl<'t> Entry<'t> {
    fn parse(bytes: &'t [u8]) -> Option<Self> {
        let (label, id) = bytes.split_at(bytes.len() - ID_BYTES);
        let (mode, name) =
            label[..label.len() - 1].split_at(label.iter().position(|&byte| byte == b' ')?);
        Some(Self { mode, name: &name[1..], id: id.try_into().ok()? })
    }

    pub fn is_folder(&self) -> bool {
        // Some old tools wrote a leading zero.
        matches!(self.mode, b"40000" | b"040000")
    }

    /// Symbolic links and submodules are never pages.
    pub fn is_regular_file(&self) -> bool {
        self.mode.starts_with(b"100")
    }

    /// Git sorts a folder as if its name ended in a slash.
    fn sort_key(&self) -> impl Iterator<Item = &u8> {
        self.name.iter().chain(self.is_folder().then_some(&b'/'))
    }
}

/// The bytes of a tree's first entry.
fn first(tree: &[u8]) -> Option<&[u8]> {
    tree.get(..memchr::memchr(0, tree)? + 1 + ID_BYTES)
}

/// The `[old, new]` of each entry that was added, removed or changed.
pub fn differences<'t>(
    mut old: &'t [u8],
    mut new: &'t [u8],
) -> Result<Vec<[Option<Entry<'t>>; 2]>> {
    let mut found = Vec::new();
    loop {
        while let Some(same) = first(old).filter(|entry| new.starts_with(entry)) {
            (old, new) = (&old[same.len()..], &new[same.len()..]);
        }
        let pair = match [old, new].map(|tree| first(tree).and_then(Entry::parse)) {
            [None, None] if old.is_empty() && new.is_empty() => return Ok(found),
            [None, None] => return Err(Error::internal(anyhow!("a tree is malformed"))),
            [Some(a), Some(b)] => match a.sort_key().cmp(b.sort_key()) {
                Ordering::Less => [Some(a), None],
                Ordering::Equal => [Some(a), Some(b)],
                Ordering::Greater => [None, Some(b)],
            },
            one_side => one_side,
        };
        for (tree, taken) in [&mut old, &mut new].into_iter().zip(pair) {
            *tree = &tree[taken.and(first(tree)).map_or(0, <[u8]>::len)..];
        }
        found.push(pair);
    }
}
