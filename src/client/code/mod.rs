//! The project's own code, as its git sees it. Every path is from the top of the work tree.

mod branch;
mod committed;
mod history;
mod kept_log;
mod log;
mod moves;
mod past;
mod tracked;
mod trunk;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

pub use branch::Tip;
pub use history::History;
use kept_log::Difference;
pub use kept_log::{forget_log, keep_log};
pub use log::FileChange;
use parking_lot::Mutex;
use past::Past;
use tracked::{Entry, TrackedFiles};
pub use trunk::{MainBranch, USUAL_MAIN_BRANCHES};

use super::error::{Error, Result};
use super::files::git::{Git, fields};
use super::files::{PathExt, fault_in_path};
use crate::model::{decode, folder_of, folders_above};

/// A larger file is data, and is not searched for names.
const MAX_READ_BYTES: u64 = 2 << 20;
/// In these a name is only a word.
const PROSE: [&str; 6] = ["adoc", "md", "mdc", "mdx", "rst", "txt"];

pub struct WorkTree {
    git: Git,
    /// The project's folder, with its `/`. Empty at the top.
    pub prefix: String,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub is_shallow: bool,
    /// Whether `git replace` has given any object a stand-in.
    has_replacements: bool,
    /// How long `git rev-parse` took, which is about the least that any git command takes.
    time_to_start: Duration,
    /// If it stands for an earlier commit, which is then its `head`.
    past: Option<Past>,
    /// Or why git did not list them.
    tracked: OnceLock<std::result::Result<TrackedFiles, String>>,
    remotes: OnceLock<String>,
    identity: OnceLock<(Option<String>, i64)>,
    first_commit: OnceLock<Option<String>>,
    /// How its commit differs from the kept log's.
    difference: OnceLock<Option<Difference>>,
    /// For each folder that was asked about, whether no link leads to it.
    direct_folders: Mutex<foldhash::HashMap<String, bool>>,
}

fn is_prose(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| PROSE.contains(&ending))
}

/// One of git's settings, such as `user.email`.
pub fn setting(folder: &Path, name: &str) -> Option<String> {
    let told =
        Git { folder: folder.to_owned(), patience: None }.text(&["config", name], "").ok()?;
    Some(told.trim().to_owned()).filter(|value| !value.is_empty())
}

impl WorkTree {
    /// The one that `folder` is in. No single git command may take longer than `patience`.
    pub fn around(folder: &Path, patience: Option<Duration>) -> Result<Self> {
        let asked = ["--show-toplevel", "--show-prefix", "--is-shallow-repository", "--revs-only"];
        // After `--not`, git prints each replacement's id with a `^`, which tells it from HEAD's.
        let revisions = ["HEAD", "--not", "--glob=refs/replace"];
        let (git, start) = (Git { folder: folder.to_owned(), patience }, Instant::now());
        let told = git.text(&[&["rev-parse"], &asked[..], &revisions].concat(), "")?;
        let [top, prefix, shallow, ids @ ..] = &Vec::from_iter(told.lines())[..] else {
            return Err(Error::config(format!("{} is in no work tree", folder.display())));
        };
        let (replacements, head): (Vec<&str>, _) = ids.iter().partition(|id| id.starts_with('^'));
        Ok(Self {
            git: Git { folder: PathBuf::from(top), patience },
            prefix: (*prefix).to_owned(),
            head: head.first().map(|&head| head.to_owned()),
            is_shallow: *shallow == "true",
            has_replacements: !replacements.is_empty(),
            time_to_start: start.elapsed(),
            past: None,
            tracked: OnceLock::new(),
            remotes: OnceLock::new(),
            identity: OnceLock::new(),
            first_commit: OnceLock::new(),
            difference: OnceLock::new(),
            direct_folders: Mutex::default(),
        })
    }

    /// Its last commit, as git takes it.
    pub fn revision(&self) -> &str {
        self.head.as_deref().unwrap_or("HEAD")
    }

    /// Whether a step that began then has taken too long for a reader who cannot wait.
    pub fn is_out_of_time(&self, start: Instant) -> bool {
        self.git.patience.is_some_and(|patience| start.elapsed() > patience / 2)
    }

    /// The path in this tree of a file that is named from the root of the file system.
    pub fn relative(&self, absolute: &Path) -> Option<String> {
        Some(absolute.strip_prefix(&self.git.folder).ok()?.slashed())
    }

    /// Whether there is such a file or folder, tracked or not.
    pub fn has(&self, path: &str) -> Result<bool> {
        let is_on_disk = || self.git.folder.below(path).symlink_metadata().is_ok();
        let has = match &self.past {
            None => is_on_disk(),
            Some(past) => {
                self.is_tracked(path)?
                    || past.has_folder(path)
                    || past.leaves_alone(path) && is_on_disk()
            }
        };
        Ok(has || self.is_left_out(path)?)
    }

    /// Whether it is in a submodule, or a sparse checkout has left it out, or this system cannot
    /// hold its name.
    pub fn is_left_out(&self, path: &str) -> Result<bool> {
        if fault_in_path(path).is_some() && self.is_tracked(path)? {
            return Ok(true);
        }
        for place in folders_above(path).chain([path]) {
            if self.entry(place)?.is_some_and(|entry| entry.is_not_checked_out) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Those of the paths that git is told to ignore, and does not track.
    pub fn ignored<'p>(&self, paths: impl Iterator<Item = &'p String>) -> HashSet<String> {
        let paths = String::from_iter(paths.map(|path| format!("./{path}\0")));
        // With its index, git would try each path on each tracked file.
        let ask = || self.git.text(&["check-ignore", "--no-index", "-z", "--stdin"], &paths);
        // It fails if there are none.
        let Some(Ok(matching)) = (!paths.is_empty()).then(ask) else { return HashSet::new() };
        let Ok(listed) = self.git.text(&["ls-files", "-z"], "") else { return HashSet::new() };
        let files = HashSet::<_>::from_iter(fields(&listed));
        let folders = HashSet::<_>::from_iter(files.iter().flat_map(|file| folders_above(file)));
        // What is within a submodule is for that to ignore.
        let is_tracked = |path: &str| {
            folders.contains(path) || folders_above(path).chain([path]).any(|it| files.contains(it))
        };
        let matching = fields(&matching).map(|path| path.trim_start_matches("./"));
        matching.filter(|path| !is_tracked(path)).map(str::to_owned).collect()
    }

    pub fn is_tracked(&self, path: &str) -> Result<bool> {
        Ok(self.entry(path)?.is_some())
    }

    /// In no order.
    pub fn tracked_files(&self) -> Result<impl Iterator<Item = &str>> {
        Ok(self.tracked()?.all().map(|entry| entry.path.as_str()))
    }

    /// Those that git neither tracks nor is told to ignore.
    pub fn untracked_files(&self) -> Result<Vec<String>> {
        let listed = self.git.text(&["ls-files", "-z", "--others", "--exclude-standard"], "")?;
        Ok(fields(&listed).map(str::to_owned).collect())
    }

    /// The tracked files whose paths end in these parts.
    pub fn ending_in(&self, tail: &str) -> Result<impl Iterator<Item = &str>> {
        Ok(self.tracked()?.ending_in(tail).map(|entry| entry.path.as_str()))
    }

    /// Whether the path of a tracked file or folder ends in these parts.
    pub fn has_ending(&self, tail: &str) -> Result<bool> {
        Ok(self.ending_in(tail)?.next().is_some() || self.tracked()?.has_folder_ending_in(tail))
    }

    /// Whether one of its remotes is the repository `owner/name`, given in lower case.
    pub fn is_clone_of(&self, repo: &str) -> bool {
        let list = || self.git.text(&["remote", "-v"], "").unwrap_or_default().to_lowercase();
        self.remotes.get_or_init(list).split_whitespace().any(|url| {
            let rest = url.trim_end_matches('/').trim_end_matches(".git").strip_suffix(repo);
            rest.is_some_and(|rest| rest.ends_with(['/', ':']))
        })
    }

    /// The id that git would give each of the regular files among `paths`, as they are now.
    pub fn hashes<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p str>,
    ) -> Result<HashMap<&'p str, String>> {
        let mut paths = Vec::from_iter(paths);
        paths.sort_unstable();
        paths.dedup();
        // Git would read these as quoted, or as several.
        paths.retain(|path| !path.starts_with('"') && !path.contains(['\n', '\r']));
        let replaced = paths.iter().filter_map(|&it| Some((it, self.replaced(it)?.hash.clone())));
        let mut hashes = HashMap::from_iter(replaced);
        paths.retain(|path| self.regular_file(path).is_some());
        if !paths.is_empty() {
            let told = self.git.text(&["hash-object", "--stdin-paths"], &paths.join("\n"))?;
            hashes.extend(paths.into_iter().zip(told.lines().map(str::to_owned)));
        }
        Ok(hashes)
    }

    /// Whether it is a regular file of a size that code has, and no prose.
    pub fn is_code(&self, path: &str) -> bool {
        !is_prose(path) && self.is_readable(path)
    }

    /// Whether it is a regular file of a size that code has.
    pub fn is_readable(&self, path: &str) -> bool {
        if let Some(blob) = self.replaced(path) {
            return blob.bytes(self).is_some();
        }
        self.regular_file(path).is_some_and(|(_, size)| size <= MAX_READ_BYTES)
    }

    /// Whether it is a regular file.
    pub fn is_file(&self, path: &str) -> bool {
        self.replaced(path).is_some() || self.regular_file(path).is_some()
    }

    pub fn code(&self, path: &str) -> Option<Vec<u8>> {
        (!is_prose(path)).then(|| self.contents(path))?
    }

    pub fn contents(&self, path: &str) -> Option<Vec<u8>> {
        match self.replaced(path) {
            Some(blob) => blob.bytes(self).cloned(),
            None => self.is_readable(path).then(|| fs::read(self.git.folder.below(path)).ok())?,
        }
    }

    pub fn text(&self, path: &str) -> Option<String> {
        Some(decode(&self.contents(path)?).ok()?.into_owned())
    }

    /// The bytes of those of these objects that git has, if they are of a size that code has.
    pub fn objects<'n>(
        &self,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Result<HashMap<String, Vec<u8>>> {
        let names = Vec::from_iter(BTreeSet::from_iter(names).into_iter().cloned());
        let mut found = HashMap::new();
        self.for_each_object(&names, |at, bytes| {
            if bytes.len() as u64 <= MAX_READ_BYTES {
                found.insert(names[at].clone(), bytes.to_vec());
            }
        })?;
        Ok(found)
    }

    /// Calls `found` with the place and the bytes of each of these objects that git has.
    pub fn for_each_object(
        &self,
        names: &[String],
        mut found: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        const AT_ONCE: usize = 500;
        for (batch, names) in names.chunks(AT_ONCE).enumerate() {
            let output =
                self.git.bytes(&["cat-file", "--batch", "--buffer"], &(names.join("\n") + "\n"))?;
            let mut rest = output.as_slice();
            for at in 0..names.len() {
                let Some(end) = memchr::memchr(b'\n', rest) else { break };
                let header = String::from_utf8_lossy(&rest[..end]);
                rest = &rest[end + 1..];
                let size = header.rsplit(' ').next().and_then(|size| size.parse().ok());
                if let Some((object, after)) = size.and_then(|size| rest.split_at_checked(size)) {
                    found(batch * AT_ONCE + at, object);
                    rest = after.get(1..).unwrap_or_default();
                }
            }
        }
        Ok(())
    }

    /// On the disk, with its size. No link is followed, since one could lead out of the tree.
    fn regular_file(&self, path: &str) -> Option<(PathBuf, u64)> {
        if self
            .past
            .as_ref()
            .is_some_and(|it| it.changed.contains(path) || !self.has(path).unwrap_or(false))
        {
            return None;
        }
        let file = self.git.folder.below(path);
        let size = file.symlink_metadata().ok().filter(fs::Metadata::is_file)?.len();
        self.is_direct(folder_of(path)).then_some((file, size))
    }

    fn is_direct(&self, folder: &str) -> bool {
        if let Some(&known) = self.direct_folders.lock().get(folder) {
            return known;
        }
        let place = self.git.folder.below(folder);
        let is_direct = place.real().is_ok_and(|real| real == place);
        self.direct_folders.lock().insert(folder.to_owned(), is_direct);
        is_direct
    }

    fn entry(&self, path: &str) -> Result<Option<&Entry>> {
        Ok(self.tracked()?.get(path))
    }

    fn tracked(&self) -> Result<&TrackedFiles> {
        let list = || {
            let listed =
                self.git.text(&["ls-files", "-z", "--stage", "-t"], "").map_err(|it| it.message)?;
            let entries = fields(&listed).filter_map(|line| {
                let (facts, path) = line.split_once('\t')?;
                let hash = facts.split(' ').nth(2).unwrap_or("").to_owned();
                let is_not_checked_out = facts.starts_with('S') || facts.contains(" 160000 ");
                Some(Entry { path: path.to_owned(), hash, is_not_checked_out })
            });
            Ok(entries.collect())
        };
        self.tracked.get_or_init(list).as_ref().map_err(|why| Error::config(why.clone()))
    }
}
