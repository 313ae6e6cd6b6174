//! A work tree as it was at an earlier commit, without checking that out.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::{Entry, TrackedFiles, WorkTree};
use crate::client::error::{Error, Result};
use crate::client::files::git::{Git, fields};
use crate::model::folders_above;

/// Where the commit differs from the disk, from which all else is still read.
pub(super) struct Past {
    /// The tracked files that may have been changed, added or deleted since.
    pub changed: HashSet<String>,
    /// Those of them that were regular files.
    pub replaced: HashMap<String, Blob>,
    folders: HashSet<String>,
    /// What a checkout of the commit would leave on the disk: what git ignores, and what is behind
    /// a link.
    left_alone: HashSet<String>,
}

pub(super) struct Blob {
    pub hash: String,
    bytes: OnceLock<Option<Vec<u8>>>,
}

impl WorkTree {
    /// The commit at which this tree left `base`, which is what a pull request is compared with.
    pub fn fork_from(&self, base: &str) -> Result<String> {
        let commit = |name: &str| {
            let is_name = !name.is_empty() && !name.contains(char::is_control);
            self.id_of(&format!("{}^{{commit}}", is_name.then_some(name)?))
        };
        let (start, end) = base.split_once("...").or(base.split_once("..")).unwrap_or((base, ""));
        if !end.is_empty() && commit(end) != self.head {
            return Err(Error::usage(format!("{base} does not end at the commit that you are on"))
                .hint(format!("check {end} out, and pass {start}")));
        }
        // A CI job's clone has only the remote's branches.
        let found = commit(start).or_else(|| commit(&format!("origin/{start}")));
        found.as_ref().and_then(|it| self.fork("HEAD", it)).ok_or_else(|| {
            if self.is_shallow {
                Error::not_found(format!("this shallow clone does not reach back to {start}")).hint(
                    "run 'git fetch --unshallow' and fetch that branch, or give actions/checkout 'fetch-depth: 0'",
                )
            } else if found.is_none() {
                Error::not_found(format!("git knows no branch or commit {start:?}"))
                    .hint("check the name, or fetch it")
            } else {
                Error::not_found(format!("your branch has no commit in common with {start}"))
            }
        })
    }

    /// This tree as it would be with that commit checked out, and nothing uncommitted.
    pub fn at(&self, commit: &str) -> Result<Self> {
        let changed = HashSet::from_iter(self.changed_since(commit)?.into_keys());
        let (mut tracked, mut replaced) = (Vec::new(), HashMap::new());
        let ignored =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let ignored = self.git.text(&ignored, "")?;
        let mut left_alone =
            HashSet::from_iter(fields(&ignored).map(|it| it.trim_end_matches('/').to_owned()));
        for line in fields(&self.git.text(&["ls-tree", "-r", "-z", commit], "")?) {
            let Some((facts, path)) = line.split_once('\t') else { continue };
            let (path, hash) = (path.to_owned(), facts.split(' ').nth(2).unwrap_or("").to_owned());
            let is_not_checked_out = facts.starts_with("160000")
                || self.entry(&path)?.is_some_and(|now| now.is_not_checked_out);
            if facts.starts_with("120000") {
                left_alone.insert(path.clone());
            } else if changed.contains(&path) && !is_not_checked_out {
                replaced.insert(path.clone(), Blob { hash: hash.clone(), bytes: OnceLock::new() });
            }
            tracked.push(Entry { path, hash, is_not_checked_out });
        }
        let files = tracked.iter().map(|entry| &entry.path).chain(&left_alone);
        let folders = HashSet::<_>::from_iter(files.flat_map(|path| folders_above(path)));
        let folders = folders.into_iter().map(str::to_owned).collect();
        Ok(Self {
            git: Git { folder: self.git.folder.clone(), patience: self.git.patience },
            prefix: self.prefix.clone(),
            head: Some(commit.to_owned()),
            is_shallow: self.is_shallow,
            has_replacements: self.has_replacements,
            time_to_start: self.time_to_start,
            past: Some(Past { changed, replaced, folders, left_alone }),
            tracked: Ok(TrackedFiles::from_iter(tracked)).into(),
            remotes: self.remotes.clone(),
            identity: OnceLock::new(),
            first_commit: self.first_commit.clone(),
            difference: OnceLock::new(),
            direct_folders: Default::default(),
        })
    }

    /// For a tree of the past, the tracked files that may have been changed, added or deleted since.
    pub fn changed_later(&self) -> impl Iterator<Item = &str> {
        self.past.iter().flat_map(|past| &past.changed).map(String::as_str)
    }

    /// The file as it was, if this is a tree of the past and the disk has another.
    pub(super) fn replaced(&self, path: &str) -> Option<&Blob> {
        self.past.as_ref()?.replaced.get(path)
    }
}

impl Past {
    pub fn has_folder(&self, path: &str) -> bool {
        self.folders.contains(path)
    }

    pub fn leaves_alone(&self, path: &str) -> bool {
        folders_above(path).chain([path]).any(|place| self.left_alone.contains(place))
    }
}

impl Blob {
    /// `None` if it is larger than code is.
    pub fn bytes(&self, tree: &WorkTree) -> Option<&Vec<u8>> {
        self.bytes.get_or_init(|| tree.objects([&self.hash]).ok()?.remove(&self.hash)).as_ref()
    }
}
