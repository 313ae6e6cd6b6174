//! What the project's git tracks. Names count as equal if they fold alike, since a file system may
//! take another spelling for the same file.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::Metadata;
use gix_index::Entry;
use parking_lot::Mutex;

use super::paths::PathExt;
use super::stamp::{Stamp, written_at};
use super::{Repository, system};
use crate::client::error::{Error, Result};
use crate::model::fold;

/// Git's list of tracked files, as it bears on one folder.
pub struct TrackedIn(Option<(Arc<Index>, String)>);

/// What git noted of a tracked file when it last wrote or added it.
pub struct Noted(gix_index::entry::Stat);

struct Index {
    file: gix_index::File,
    /// The names that a change of ASCII case does not fold, each folded and with its place in the list.
    unusual: BTreeSet<(String, usize)>,
}

/// Whether git tracks this file or link, or anything in this folder.
pub fn is_tracked(path: &Path) -> Result<bool> {
    let TrackedIn(Some((index, name))) = TrackedIn::of(path)? else { return Ok(false) };
    let is_at_or_under = |(rest, _): (Option<u8>, _)| rest.is_none_or(|next| next == b'/');
    Ok(index.starting_with(&name).any(is_at_or_under))
}

impl TrackedIn {
    pub fn of(path: &Path) -> Result<Self> {
        let folder = path.parent().and_then(|folder| folder.real().ok());
        let Some((folder, name)) = folder.zip(path.file_name()) else { return Ok(Self(None)) };
        let Some(repository) = Repository::around(&folder) else { return Ok(Self(None)) };
        let within = folder.strip_prefix(&repository.top).unwrap_or(&folder).join(name);
        Ok(Self(Index::of(&repository)?.map(|index| (index, fold(&within.slashed())))))
    }

    /// `None` unless git tracks the file that has this path in the folder.
    pub fn noted(&self, path: &str) -> Option<Noted> {
        let (index, folder) = self.0.as_ref()?;
        let name = format!("{folder}/{}", fold(path));
        let (_, entry) = index.starting_with(&name).filter(|(rest, _)| rest.is_none()).last()?;
        Some(Noted(entry.stat))
    }
}

impl Noted {
    /// Whether nobody has changed the file since.
    pub fn fits(&self, file: &Metadata) -> bool {
        // Git keeps the low 32 bits of each.
        let written = written_at(file);
        let found = (file.len() as u32, written.as_secs() as u32, written.subsec_nanos());
        found == (self.0.size, self.0.mtime.secs, self.0.mtime.nsecs)
    }
}

impl Index {
    /// It is parsed again only once it has changed.
    fn of(repository: &Repository) -> Result<Option<Arc<Self>>> {
        static LAST: Mutex<Option<(Stamp, Arc<Index>)>> = Mutex::new(None);
        let path = repository.own.join("index");
        let Ok(file) = path.metadata() else { return Ok(None) };
        let (stamp, mut last) = (Stamp::of(&Metadata::from_just_metadata(file)), LAST.lock());
        if last.as_ref().is_none_or(|(known, _)| *known != stamp) {
            *last = Some((stamp, Arc::new(Self::read(repository, &path)?)));
        }
        Ok(last.as_ref().map(|(_, index)| index.clone()))
    }

    fn read(repository: &Repository, path: &Path) -> Result<Self> {
        let file = gix_index::File::at(path, repository.hash_kind(), true, Default::default());
        let file = file.map_err(|cause| {
            let path = path.display();
            Error::config(format!("cannot tell from {path} which files git tracks: {cause}"))
                .hint("see what 'git status' says")
        })?;
        let unusual = file.entries().iter().enumerate().filter_map(|(place, entry)| {
            let (listed, top) = (entry.path(&file), &repository.top);
            let name = system::unaliased(top, listed);
            let is_usual = matches!(name, std::borrow::Cow::Borrowed(it) if it.is_ascii());
            (!is_usual).then(|| (fold(&String::from_utf8_lossy(&name)), place))
        });
        Ok(Self { unusual: unusual.collect(), file })
    }

    /// The entries whose folded names start so, each with the byte that comes next in its name.
    fn starting_with<'a>(
        &'a self,
        start: &'a str,
    ) -> impl Iterator<Item = (Option<u8>, &'a Entry)> {
        let byte_of = |entry: &Entry, at: usize| entry.path(&self.file).get(at).copied();
        // The list is in order, so the names that start alike in each case are a run of it.
        let mut runs = vec![self.file.entries()];
        for (at, byte) in start.bytes().enumerate() {
            let upper = Some(byte.to_ascii_uppercase()).filter(|upper| *upper != byte);
            let narrowed = runs.iter().flat_map(|&run| {
                [upper, Some(byte)].into_iter().filter(Option::is_some).map(move |byte| {
                    let run = &run[run.partition_point(|entry| byte_of(entry, at) < byte)..];
                    &run[..run.partition_point(|entry| byte_of(entry, at) == byte)]
                })
            });
            runs = narrowed.filter(|run| !run.is_empty()).collect();
        }
        let usual =
            runs.into_iter().flatten().map(move |entry| (byte_of(entry, start.len()), entry));
        let unusual =
            self.unusual.range((start.to_owned(), 0)..).map_while(move |(name, place)| {
                Some((name.strip_prefix(start)?.bytes().next(), &self.file.entries()[*place]))
            });
        usual.chain(unusual)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::files::git::Git;

    #[test]
    fn a_name_is_tracked_in_any_spelling_and_only_as_a_whole() {
        let folder = tempfile::TempDir::new().unwrap();
        let (top, git) = (folder.path(), Git { folder: folder.path().to_owned(), patience: None });
        git.text(&["init"], "").unwrap();
        let blob = git.text(&["hash-object", "-w", "--stdin"], "").unwrap();
        let files =
            ["A.b/x", "Ab/C.md", "a-b", "aB/d/é.md", "ab.md", "b\u{212a}/x", "cafe\u{301}/x"];
        let list = String::from_iter(files.map(|it| format!("100644 {}\t{it}\n", blob.trim())));
        git.text(&["update-index", "--index-info"], &list).unwrap();

        for name in ["a.B", "AB", "a-b", "ab.MD", "bk", "CAFÉ"] {
            assert!(is_tracked(&top.join(name)).unwrap(), "{name}");
        }
        for name in ["a", "a.", "ab.m", "abc", "b", "cafe", "z"] {
            assert!(!is_tracked(&top.join(name)).unwrap(), "{name}");
        }
        let folder = TrackedIn::of(&top.join("ab")).unwrap();
        let has = |path| folder.noted(path).is_some();
        assert_eq!(["c.md", "D/E\u{301}.md", "d", "c.m"].map(has), [true, true, false, false]);
    }
}
