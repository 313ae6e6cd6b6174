//! Where the folders of the project's git repository are.
//!
//! This goes by git's own files. Running git would slow every command and hook down, and would
//! give no answer where git is missing or refuses the folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gix_index::hash::Kind;

use super::Place;
use super::git::Git;
use super::paths::PathExt;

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

    /// `ctx`'s folder among git's files, for all work trees.
    pub fn shared_folder(&self) -> Place {
        Place::trusted(self.common.join("ctx"))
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

    pub(super) fn hash_kind(&self) -> Kind {
        let config = fs::read(self.common.join("config")).unwrap_or_default();
        let config = String::from_utf8_lossy(&config).to_lowercase().replace([' ', '\t'], "");
        let is_sha256 = config.lines().any(|line| line == "objectformat=sha256");
        if is_sha256 { Kind::Sha256 } else { Kind::Sha1 }
    }
}
