//! The files that git's index or a commit has, found by their paths or by how those end.

use std::cmp::Ordering;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use crate::model::citation::tails;
use crate::model::{file_name_of, folders_above};

pub(super) struct Entry {
    pub path: String,
    pub hash: String,
    /// It is a submodule, or a sparse checkout has left it out.
    pub is_not_checked_out: bool,
}

pub(super) struct TrackedFiles {
    /// Thousands may share a name, so those are in the order of [`from_the_end`].
    by_name: HashMap<String, Vec<Entry>>,
    /// Every end of every folder's path.
    folder_tails: OnceLock<HashSet<String>>,
}

impl FromIterator<Entry> for TrackedFiles {
    fn from_iter<E: IntoIterator<Item = Entry>>(entries: E) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for entry in entries {
            let name = file_name_of(&entry.path).to_owned();
            by_name.entry(name).or_insert_with(|| Vec::with_capacity(1)).push(entry);
        }
        for named in by_name.values_mut() {
            // A file in conflict is listed once for each side.
            named.dedup_by(|next, kept| next.path == kept.path);
            named.sort_unstable_by(|a, b| from_the_end(&a.path, &b.path));
        }
        Self { by_name, folder_tails: OnceLock::new() }
    }
}

impl TrackedFiles {
    /// In no order.
    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.by_name.values().flatten()
    }

    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.from(path).first().filter(|entry| entry.path == path)
    }

    /// Those whose paths end in these parts.
    pub fn ending_in(&self, tail: &str) -> impl Iterator<Item = &Entry> {
        self.from(tail).iter().take_while(move |entry| {
            entry.path.strip_suffix(tail).is_some_and(|it| it.is_empty() || it.ends_with('/'))
        })
    }

    pub fn has_folder_ending_in(&self, tail: &str) -> bool {
        let list = || {
            let folders = HashSet::from_iter(self.all().flat_map(|it| folders_above(&it.path)));
            folders.into_iter().flat_map(tails).map(str::to_owned).collect()
        };
        self.folder_tails.get_or_init(list).contains(tail)
    }

    /// The files with its name, from its place among them on.
    fn from(&self, path: &str) -> &[Entry] {
        let named = self.by_name.get(file_name_of(path)).map_or(&[][..], Vec::as_slice);
        &named[named.partition_point(|entry| from_the_end(&entry.path, path).is_lt())..]
    }
}

/// Compares two paths part by part, the last first.
fn from_the_end(one: &str, other: &str) -> Ordering {
    let backwards = |byte: u8| if byte == b'/' { 0 } else { byte };
    one.bytes().rev().map(backwards).cmp(other.bytes().rev().map(backwards))
}
