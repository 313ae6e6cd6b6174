//! The project's git repository: where its folders are, and what it tracks.
//!
//! This goes by git's own files. Running git would slow every command and hook down, and would
//! give no answer where git is missing or refuses the folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cap_std::fs::Metadata;
use gix_index::hash::Kind;
use parking_lot::Mutex;

use super::git::Git;
use super::paths::PathExt;
use super::stamp::{Stamp, written_at};
use super::system;
use crate::client::error::{Error, Result};
use crate::model::fold;

#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
    /// Git's folder for this work tree, which goes when the tree is removed.
    pub own: PathBuf,
    /// Git's folder for all of the repository's work trees.
    pub common: PathBuf,
}

impl Repository {
    /// The innermost one that `start` is in. A `.git` that is no repository does not count.
    pub fn around(start: &Path) -> Option<Self> {
        start.ancestors().find_map(|top| {
            let own = match fs::read_to_string(top.join(".git")) {
                Ok(link) => top.join(link.strip_prefix("gitdir:")?.trim()).real().ok()?,
                Err(_) => top.join(".git"),
            };
            let common = match fs::read_to_string(own.join("commondir")) {
                Ok(common) => own.join(common.trim()).real().ok()?,
                Err(_) => own.clone(),
            };
            own.join("HEAD").symlink_metadata().ok()?;
            Some(Self { top: top.to_owned(), own, common })
        })
    }

    /// Whether `git worktree add` made this work tree.
    pub fn is_linked(&self) -> bool {
        self.own != self.common
    }

    /// Whether git is changing the work tree, so that it may have written files that it does not
    /// list yet.
    pub fn is_busy(&self) -> bool {
        self.own.join("index.lock").exists()
    }

    /// Whether git has stored this very text, as it has any that was ever committed here.
    pub fn has_stored(&self, text: &str) -> bool {
        let git = Git { folder: self.top.clone(), patience: Some(Duration::from_secs(5)) };
        let has = |text: &str| {
            let id = git.text(&["hash-object", "--stdin"], text);
            id.is_ok_and(|id| git.text(&["cat-file", "-e", id.trim()], "").is_ok())
        };
        // Git may have converted its line ends on the way out.
        has(text) || text.contains("\r\n") && has(&text.replace("\r\n", "\n"))
    }

    /// Where another of its work trees is now, given git's folder for that tree.
    pub fn top_of_tree(&self, own: &Path) -> Option<PathBuf> {
        let link = fs::read_to_string(self.common.join(own).join("gitdir"));
        let dot_git = link.map_or(self.common.clone(), |it| self.common.join(own).join(it.trim()));
        Some(dot_git.parent()?.to_owned())
    }

    /// The list of tracked files. It is parsed again only once it has changed.
    fn index(&self) -> Result<Option<Arc<gix_index::File>>> {
        static LAST: Mutex<Option<(Stamp, Arc<gix_index::File>)>> = Mutex::new(None);
        let path = self.own.join("index");
        let Ok(file) = path.metadata() else { return Ok(None) };
        let (stamp, mut last) = (Stamp::of(&Metadata::from_just_metadata(file)), LAST.lock());
        if last.as_ref().is_none_or(|(known, _)| *known != stamp) {
            let index = gix_index::File::at(&path, self.hash_kind(), true, Default::default());
            let index = index.map_err(|cause| {
                let path = path.display();
                Error::config(format!("cannot tell from {path} which files git tracks: {cause}"))
                    .hint("see what 'git status' says")
            })?;
            *last = Some((stamp, Arc::new(index)));
        }
        Ok(last.as_ref().map(|(_, index)| index.clone()))
    }

    fn hash_kind(&self) -> Kind {
        let config = fs::read(self.common.join("config")).unwrap_or_default();
        let config = String::from_utf8_lossy(&config).to_lowercase().replace([' ', '\t'], "");
        let is_sha256 = config.lines().any(|line| line == "objectformat=sha256");
        if is_sha256 { Kind::Sha256 } else { Kind::Sha1 }
    }
}

/// What git noted of a tracked file when it last wrote or added it.
pub struct Noted(gix_index::entry::Stat);

impl Noted {
    /// Whether nobody has changed the file since.
    pub fn fits(&self, file: &Metadata) -> bool {
        // Git keeps the low 32 bits of each.
        let written = written_at(file);
        let found = (file.len() as u32, written.as_secs() as u32, written.subsec_nanos());
        found == (self.0.size, self.0.mtime.secs, self.0.mtime.nsecs)
    }
}

/// Whether git tracks this file or link, or anything in this folder.
pub fn is_tracked(path: &Path) -> Result<bool> {
    Ok(!tracked_under(path)?.is_empty())
}

/// The files that git tracks at or under a path, each named from there. Names are folded, since a
/// file system may take another spelling for the same file.
pub fn tracked_under(path: &Path) -> Result<Vec<(String, Noted)>> {
    let folder = path.parent().and_then(|folder| folder.real().ok());
    let Some((folder, name)) = folder.zip(path.file_name()) else { return Ok(Vec::new()) };
    let Some(repository) = Repository::around(&folder) else { return Ok(Vec::new()) };
    let Some(index) = repository.index()? else { return Ok(Vec::new()) };
    let within = folder.strip_prefix(&repository.top).unwrap_or(&folder).join(name);
    let wanted = fold(&within.slashed());

    // Most names can be ruled out without folding them.
    let may_match = |entry: &&[u8]| {
        let start = entry.get(..wanted.len());
        start.is_some_and(|it| it.eq_ignore_ascii_case(wanted.as_bytes())) || !entry.is_ascii()
    };
    let rest_of = |entry: &[u8]| {
        let entry = fold(&String::from_utf8_lossy(entry));
        let rest = entry.strip_prefix(&wanted)?;
        rest.strip_prefix('/').or(rest.is_empty().then_some(rest)).map(str::to_owned)
    };
    let found = index.entries().iter().filter_map(|entry| {
        let path = system::unaliased(&repository.top, entry.path(&index));
        let name = Some(&*path).filter(may_match).and_then(rest_of)?;
        Some((name, Noted(entry.stat)))
    });
    Ok(found.collect())
}
