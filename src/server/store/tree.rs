//! Git trees in their stored form: entries of `<mode> <name>\0<20-byte id>`, sorted.
//!
//! Most commits change one entry among thousands. libgit2 would allocate for each of them, which
//! costs more than all the rest of writing or indexing the commit.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use anyhow::anyhow;

use crate::model::Sha;
use crate::server::error::{Error, Result};

const ID_BYTES: usize = 20;
const FOLDER: &[u8] = b"40000";
const FILE: &[u8] = b"100644";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TreeEntry<'t> {
    mode: &'t [u8],
    pub name: &'t [u8],
    pub id: Sha,
}

impl<'t> TreeEntry<'t> {
    pub fn folder(name: &'t str, id: Sha) -> Self {
        Self { mode: FOLDER, name: name.as_bytes(), id }
    }

    pub fn file(name: &'t str, id: Sha) -> Self {
        Self { mode: FILE, name: name.as_bytes(), id }
    }

    pub fn with_id(self, id: Sha) -> Self {
        Self { id, ..self }
    }

    pub fn named(self, name: &'t [u8]) -> Self {
        Self { name, ..self }
    }

    fn parse(bytes: &'t [u8]) -> Option<Self> {
        let (label, id) = bytes.split_at(bytes.len() - ID_BYTES);
        let (mode, name) =
            label[..label.len() - 1].split_at(label.iter().position(|&byte| byte == b' ')?);
        // Some old tools wrote a leading zero.
        let mode = mode.strip_prefix(b"0").unwrap_or(mode);
        let is_octal = !mode.is_empty() && mode.iter().all(|digit| matches!(digit, b'0'..=b'7'));
        (is_octal && name.len() > 1).then_some(Self {
            mode,
            name: &name[1..],
            id: id.try_into().ok()?,
        })
    }

    pub fn is_folder(&self) -> bool {
        self.mode == FOLDER
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == b"160000"
    }

    /// Symbolic links and submodules are never pages.
    pub fn is_regular_file(&self) -> bool {
        self.mode.starts_with(b"100")
    }

    /// Git sorts a folder as if its name ended in a slash.
    fn order(&self, other: &Self) -> Ordering {
        let shared = self.name.len().min(other.name.len());
        let next =
            |entry: &Self| entry.name.get(shared).or(entry.is_folder().then_some(&b'/')).copied();
        self.name[..shared].cmp(&other.name[..shared]).then_with(|| next(self).cmp(&next(other)))
    }
}

/// The bytes of a tree's first entry.
fn first(tree: &[u8]) -> Option<&[u8]> {
    tree.get(..memchr::memchr(0, tree)? + 1 + ID_BYTES)
}

fn malformed() -> Error {
    Error::internal(anyhow!("a tree is malformed"))
}

/// A tree's entries by name. Of two with one name, writing the tree again would lose one.
pub fn read(mut tree: &[u8]) -> Result<BTreeMap<&[u8], TreeEntry<'_>>> {
    let mut entries = Vec::new();
    while !tree.is_empty() {
        let bytes = first(tree).ok_or_else(malformed)?;
        entries.push(TreeEntry::parse(bytes).ok_or_else(malformed)?);
        tree = &tree[bytes.len()..];
    }
    let by_name = BTreeMap::from_iter(entries.iter().map(|entry| (entry.name, *entry)));
    if by_name.len() == entries.len() { Ok(by_name) } else { Err(malformed()) }
}

pub fn write<'t>(entries: impl IntoIterator<Item = TreeEntry<'t>>) -> Vec<u8> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_by(TreeEntry::order);
    let mut tree = Vec::new();
    for TreeEntry { mode, name, id } in &entries {
        for part in [mode, &b" "[..], name, b"\0", id.as_bytes()] {
            tree.extend_from_slice(part);
        }
    }
    tree
}

/// The `[old, new]` of each entry that was added, removed or changed.
pub fn differences<'t>(
    mut old: &'t [u8],
    mut new: &'t [u8],
) -> Result<Vec<[Option<TreeEntry<'t>>; 2]>> {
    let mut found = Vec::new();
    // After the last change, one comparison passes over all the rest.
    while old != new {
        while let Some(same) = first(old).filter(|entry| new.starts_with(entry)) {
            (old, new) = (&old[same.len()..], &new[same.len()..]);
        }
        let pair = match [old, new].map(|tree| first(tree).and_then(TreeEntry::parse)) {
            [None, None] => return Err(malformed()),
            [Some(a), Some(b)] => match a.order(&b) {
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
    Ok(found)
}

/// The entries of `tree` that `sound` lacks. It refuses what [`read`] does, if `sound` passes that.
pub fn new_entries<'t>(sound: &'t [u8], tree: &'t [u8]) -> Result<Vec<TreeEntry<'t>>> {
    let pairs = differences(sound, tree)?;
    // Only an added entry can repeat a name.
    if pairs.iter().any(|[old, _]| old.is_none()) {
        read(tree)?;
    }
    Ok(pairs.into_iter().filter_map(|[_, new]| new).collect())
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use git2::{ObjectType, Oid, Repository};

    use super::*;
    use crate::server::store::{oid, sha};

    /// Names that start one another, with the bytes on both sides of the slash.
    const NAMES: [&str; 9] = ["a", "a b", "a-b", "a.md", "a0", "ab", "b", "b.md", "é"];

    fn some_entries(random: &mut Rng, ids: [Sha; 3]) -> Vec<TreeEntry<'static>> {
        let entry = |name| match random.usize(..4) {
            0 => None,
            1 => Some(TreeEntry::folder(name, ids[0])),
            file => Some(TreeEntry::file(name, ids[file - 1])),
        };
        let mut entries = Vec::from_iter(NAMES.into_iter().filter_map(entry));
        random.shuffle(&mut entries);
        entries
    }

    #[test]
    fn trees_are_written_as_libgit2_writes_them_and_differ_where_their_entries_do() {
        let folder = tempfile::tempdir().unwrap();
        let git = Repository::init_bare(folder.path()).unwrap();
        let ids = [git.treebuilder(None).unwrap().write(), git.blob(b"1"), git.blob(b"2")];
        let ids = ids.map(|id| sha(id.unwrap()).unwrap());
        let mut random = Rng::with_seed(1);
        for _ in 0..200 {
            let [old, new] = [(); 2].map(|()| some_entries(&mut random, ids));
            let [old_tree, new_tree] = [&old, &new].map(|entries| write(entries.iter().copied()));

            let mut builder = git.treebuilder(None).unwrap();
            for entry in &new {
                let mode = if entry.is_folder() { 0o40000 } else { 0o100644 };
                builder.insert(entry.name, oid(entry.id), mode).unwrap();
            }
            let id = Oid::hash_object(ObjectType::Tree, &new_tree).unwrap();
            assert_eq!(id, builder.write().unwrap(), "{new:?}");
            assert_eq!(write(read(&new_tree).unwrap().into_values()), new_tree);

            let found = differences(&old_tree, &new_tree).unwrap();
            for (side, (own, other)) in [(&old, &new), (&new, &old)].into_iter().enumerate() {
                let mut only_own =
                    Vec::from_iter(own.iter().filter(|entry| !other.contains(entry)));
                only_own.sort_by(|a, b| a.order(b));
                assert_eq!(Vec::from_iter(found.iter().flat_map(|pair| &pair[side])), only_own);
            }
        }
    }

    #[test]
    fn a_malformed_tree_is_refused() {
        let id = Sha::try_from(&[7; ID_BYTES][..]).unwrap();
        let [file, folder] = [TreeEntry::file("a", id), TreeEntry::folder("a", id)];
        let odd_mode = TreeEntry { mode: b"10064x", ..file };
        for entries in
            [&[file, folder][..], &[folder, folder], &[odd_mode], &[TreeEntry::file("", id)]]
        {
            let tree = write(entries.iter().copied());
            assert!(read(&tree).is_err(), "{entries:?}");
            for sound in [write([]), write([file]), write([folder])] {
                assert!(new_entries(&sound, &tree).is_err(), "{entries:?}");
            }
        }
        let tree = write([file]);
        for length in 1..tree.len() {
            assert!(read(&tree[..length]).is_err() && differences(b"", &tree[..length]).is_err());
        }
    }
}
