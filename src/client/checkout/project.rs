use std::fs;
use std::path::{Path, PathBuf};

use super::layout::segments;
use super::variables::variable;
use crate::client::error::{Error, Result};
use crate::client::files;

const FOLDER: &str = ".contexo";
/// Beside that folder, and committed: the server and the repo that a clone starts with.
pub const SHARED_FILE: &str = ".contexo.json";
const UNFILLED: &str = "unfilled";

/// A folder that holds `.contexo/`, or is about to.
#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// The nearest project at or above `start`. A git worktree never shares one with another tree.
    pub fn find(start: &Path) -> Option<Self> {
        let nearest = nearest(start);
        if let Some(tree) = LinkedTree::around(start)
            && !nearest.is_some_and(|root| root.starts_with(tree.top))
            && let Some((root, _)) = tree.project_for(start)
        {
            return Some(Self { root });
        }
        let nearest = nearest.map(|root| Self { root: root.to_owned() });
        let Some(repo) = variable("CONTEXO_SERVER").and(variable("CONTEXO_REPO")) else {
            return nearest;
        };
        let top = git_top(start);
        // A checkout around this git project, and of another repo, is someone else's.
        let is_foreign = |it: &Self| {
            top.is_some_and(|top| !it.root.starts_with(top))
                && it.config().is_ok_and(|config| !["", &repo].contains(&config.repo_id.as_str()))
        };
        nearest
            .filter(|it| !is_foreign(it))
            .or_else(|| Some(Self { root: top.unwrap_or(start).to_owned() }))
    }

    pub fn require(start: &Path) -> Result<Self> {
        Self::find(start).ok_or_else(|| {
            Error::config(format!(
                "no {FOLDER}/ or {SHARED_FILE} in {} or above it",
                start.display()
            ))
            .hint("run 'ctx init' at the top of your project")
        })
    }

    /// The one that `start` is in, or else `start` as a project to be.
    pub fn near(start: &Path) -> Self {
        Self::find(start).unwrap_or_else(|| Self { root: start.to_owned() })
    }

    /// For a project in a linked worktree, the one whose settings it goes by where it has none.
    pub(super) fn origin(&self) -> Option<Self> {
        let (root, origin) = LinkedTree::around(&self.root)?.project_for(&self.root)?;
        (root == self.root).then_some(Self { root: origin })
    }

    /// `.contexo/`.
    pub fn folder(&self) -> PathBuf {
        self.root.join(FOLDER)
    }

    /// Where a page's file is.
    pub fn file(&self, path: &str) -> PathBuf {
        segments(path).fold(self.folder(), |folder, segment| folder.join(segment))
    }

    /// One of `ctx`'s own files in `.contexo/`.
    pub fn own_file(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn shared_file(&self) -> PathBuf {
        self.root.join(SHARED_FILE)
    }

    /// A file in `.contexo/.sync/`.
    pub(super) fn sync_file(&self, name: &str) -> PathBuf {
        self.own_file(".sync").join(name)
    }

    pub fn is_home(&self) -> bool {
        std::env::home_dir()
            .and_then(|home| home.canonicalize().ok())
            .is_some_and(|home| home == self.root)
    }

    /// Whether nobody has set it up, or pulled into it.
    pub fn is_new(&self) -> bool {
        !self.sync_file("").exists() || self.is_unfilled()
    }

    /// Whether it was made on first use, and still waits for its pages.
    pub fn is_unfilled(&self) -> bool {
        self.sync_file(UNFILLED).exists()
    }

    pub fn set_unfilled(&self, is_unfilled: bool) -> Result<()> {
        let mark = self.sync_file(UNFILLED);
        if is_unfilled { files::write(&mark, b"") } else { files::remove(&mark) }
    }
}

/// One that `git worktree add` made.
struct LinkedTree<'a> {
    top: &'a Path,
    /// A bare repository has none.
    main_top: Option<PathBuf>,
}

impl<'a> LinkedTree<'a> {
    /// By git's own two files, since running it would slow every command and hook down.
    fn around(start: &'a Path) -> Option<Self> {
        start.ancestors().find_map(|top| {
            let link = fs::read_to_string(top.join(".git")).ok()?;
            let own = top.join(link.strip_prefix("gitdir:")?.trim());
            // A submodule has no such file.
            let common = own.join(fs::read_to_string(own.join("commondir")).ok()?.trim());
            let common = common.canonicalize().ok().filter(|folder| folder.ends_with(".git"));
            Some(Self { top, main_top: common.and_then(|it| Some(it.parent()?.to_owned())) })
        })
    }

    /// The root in this tree of the project that `start` belongs to, and that project's root
    /// in the main tree or above this one.
    fn project_for(&self, start: &Path) -> Option<(PathBuf, PathBuf)> {
        let in_main = self.main_top.as_ref().and_then(|main| {
            let origin = nearest(&main.join(start.strip_prefix(self.top).ok()?))?.to_owned();
            let within = origin.strip_prefix(main).unwrap_or(Path::new(""));
            Some((self.top.components().chain(within.components()).collect(), origin))
        });
        in_main.or_else(|| Some((self.top.to_owned(), nearest(self.top.parent()?)?.to_owned())))
    }
}

fn nearest(start: &Path) -> Option<&Path> {
    let is_root =
        |root: &&Path| is_checkout(&root.join(FOLDER)) || root.join(SHARED_FILE).is_file();
    start.ancestors().find(is_root)
}

fn git_top(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(".git").exists())
}

/// Newer versions of Contexo keep a login at home, in a folder by the same name.
fn is_checkout(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    folder.is_dir()
        && (!has("credentials.json") || ["config.json", "wiki", "raw"].into_iter().any(has))
}
