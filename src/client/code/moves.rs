//! Where files that are gone have moved to.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::Path;

use super::{FileChange, History, WorkTree};
use crate::client::error::Result;
use crate::client::files::git::fields;

/// How many moves of one file are followed.
const MAX_MOVES: usize = 8;
/// More untracked files than this are a build's output, and hold no file that was moved by hand.
const MAX_UNTRACKED: usize = 1000;
const RENAMES: [&str; 4] = ["-M", "--diff-filter=R", "--name-status", "-z"];

/// A file, the path that it has been followed to, and the commit that took it from there.
struct Trail {
    file: String,
    path: String,
    removal: Option<FileChange>,
}

impl WorkTree {
    /// For each of the `gone` files that has moved, where it is now. Each comes with its last hash,
    /// if `history` may not know that.
    pub fn moves(
        &self,
        gone: &HashMap<String, Option<&str>>,
        history: &History,
    ) -> Result<HashMap<String, String>> {
        let in_head = self.in_head(gone.keys().map(String::as_str))?;
        let removal = |file: &str| {
            let removal = history.changes(file).iter().find(|change| change.hash.is_none());
            removal.filter(|_| !in_head.contains(file)).cloned()
        };
        self.moves_from(gone, history, removal)
    }

    /// The same, given the commit that took each file from its path, which another may have now.
    pub fn moves_from(
        &self,
        gone: &HashMap<String, Option<&str>>,
        history: &History,
        removal: impl Fn(&str) -> Option<FileChange>,
    ) -> Result<HashMap<String, String>> {
        let trail = |file: &String| Trail {
            file: file.clone(),
            path: file.clone(),
            removal: removal(file),
        };
        let mut open = Vec::from_iter(gone.keys().map(trail));
        let mut ends = Vec::from_iter(open.extract_if(.., |trail| trail.removal.is_none()));
        for _ in 0..MAX_MOVES {
            open = self.follow(open, history)?;
            ends.extend(open.extract_if(.., |trail| trail.removal.is_none()));
        }

        // These were moved by a commit, and have gone from there since.
        let left = ends.iter().filter(|it| it.path != it.file && !self.is_file(&it.path));
        let left = left.map(|it| it.path.as_str()).filter(|_| !history.has_all());
        let later = self.history(&left.collect())?;
        let (mut moved, mut uncommitted) = (HashMap::new(), None);
        for Trail { file, path, .. } in ends {
            if self.has(&path)? {
                moved.insert(file, path);
                continue;
            }
            let known = uncommitted.take().map_or_else(|| self.uncommitted(), Ok)?;
            let changes =
                if path == file || history.has_all() { history } else { &later }.changes(&path);
            let last = changes.first().and_then(|change| change.hash.as_deref());
            let to =
                uncommitted.insert(known).find(self, &path, last.or(gone[&file]), last.is_some());
            moved.extend(to.map(|to| (file, to)));
        }
        Ok(moved)
    }

    /// Takes each trail through its removal, and drops those for which that was no move.
    fn follow(&self, mut trails: Vec<Trail>, history: &History) -> Result<Vec<Trail>> {
        let removals = Vec::from_iter(trails.iter().filter_map(|trail| trail.removal.as_ref()));
        let since = removals.iter().map(|change| change.time).min().unwrap_or(0);
        let renames = self.renames_in(&removals)?;
        trails.retain_mut(|Trail { path, removal, .. }| {
            let to =
                removal.as_ref().and_then(|it| renames.get(&(it.commit.clone(), path.clone())));
            to.map(|to| path.clone_from(to)).is_some()
        });
        let paths = trails.iter().map(|trail| trail.path.as_str()).filter(|_| !history.has_all());
        let later = self.history_since(&paths.collect(), since)?;
        // Another file may have taken the new name since.
        for Trail { path, removal, .. } in &mut trails {
            let changes = if history.has_all() { history } else { &later }.changes(path).iter();
            let is_later = |change: &&FileChange| {
                removal.as_ref().is_some_and(|it| it.commit != change.commit)
            };
            *removal =
                changes.take_while(is_later).filter(|change| change.hash.is_none()).last().cloned();
        }
        Ok(trails)
    }

    /// By commit and old path.
    fn renames_in(&self, changes: &[&FileChange]) -> Result<HashMap<(String, String), String>> {
        let commits = BTreeSet::from_iter(changes.iter().map(|it| format!("{}\n", it.commit)));
        if commits.is_empty() {
            return Ok(HashMap::new());
        }
        let arguments = [&["diff-tree", "--stdin", "-r"], &RENAMES[..]].concat();
        // A partial clone lacks the contents to compare. Its files are then gone, if not moved.
        let output = self.git.text(&arguments, &String::from_iter(commits)).unwrap_or_default();
        Ok(renames(&output))
    }

    fn uncommitted(&self) -> Result<Uncommitted> {
        let tracked = by_contents(self.tracked()?.all().map(|it| (&*it.path, it.hash.clone())));
        if self.past.is_some() {
            return Ok(Uncommitted { tracked, ..Uncommitted::default() });
        }
        let arguments = [&["diff-index"], &RENAMES[..], &["HEAD", "--"]].concat();
        let staged = renames(&self.git.text(&arguments, "").unwrap_or_default());
        let others = self.git.text(&["ls-files", "-z", "--others", "--exclude-standard"], "")?;
        let others = Some(Vec::from_iter(fields(&others))).filter(|it| it.len() <= MAX_UNTRACKED);
        let untracked = by_contents(self.hashes(others.unwrap_or_default())?);
        Ok(Uncommitted { staged, tracked, untracked })
    }
}

/// What tells of moves that are in no commit that the history has.
#[derive(Default)]
struct Uncommitted {
    staged: HashMap<(String, String), String>,
    tracked: ByContents,
    untracked: ByContents,
}

/// Paths by their hash and their extension, since a backup such as `a.rs.bak` is no move.
type ByContents = HashMap<(String, Option<OsString>), Vec<String>>;

fn contents_key(path: &str, hash: String) -> (String, Option<OsString>) {
    (hash, Path::new(path).extension().map(OsString::from))
}

fn by_contents<'p>(files: impl IntoIterator<Item = (&'p str, String)>) -> ByContents {
    let mut paths = ByContents::new();
    for (path, hash) in files {
        paths.entry(contents_key(path, hash)).or_default().push(path.to_owned());
    }
    paths
}

impl Uncommitted {
    /// A move that git knows of, or else the one other file with just the same contents.
    fn find(
        &self,
        tree: &WorkTree,
        path: &str,
        hash: Option<&str>,
        is_in_history: bool,
    ) -> Option<String> {
        if let Some(to) = self.staged.get(&(String::new(), path.to_owned())) {
            return Some(to.clone());
        }
        let key = contents_key(path, hash?.to_owned());
        // If the history has the file, a tracked copy was there beside it, and is no move.
        let tracked = self.tracked.get(&key).filter(|_| !is_in_history);
        let all = tracked.into_iter().chain(self.untracked.get(&key)).flatten();
        let mut alike = all.filter(|other| *other != path);
        let first = alike.next().filter(|_| alike.next().is_none()).cloned();
        first.filter(|to| tree.code(to).is_none_or(|bytes| !bytes.trim_ascii().is_empty()))
    }
}

/// Reads `R90`, the old path and the new, each time under the commit that was named last.
fn renames(output: &str) -> HashMap<(String, String), String> {
    let (mut fields, mut commit, mut found) = (fields(output), "", HashMap::new());
    while let Some(field) = fields.next() {
        if !field.starts_with('R') {
            commit = field;
        } else if let (Some(from), Some(to)) = (fields.next(), fields.next()) {
            found.insert((commit.to_owned(), from.to_owned()), to.to_owned());
        }
    }
    found
}
