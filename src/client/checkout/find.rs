//! Which project a folder belongs to.

use std::path::{Path, PathBuf};

use super::project::{FOLDER, Project, SHARED_FILE, is_home};
use super::variables::variable;
use crate::client::error::{Error, Result};
use crate::client::files::{Place, Repository, is_tracked};

impl Project {
    /// The nearest project at or above `start`. A git worktree never shares one with another tree.
    pub fn find(start: &Path) -> Option<Self> {
        let (nearest, git) = (nearest(start), Repository::around(start));
        if let Some(tree) = LinkedTree::around(start)
            && !nearest.is_some_and(|root| root.starts_with(&tree.top))
            && let Some((root, _)) = tree.project_for(start)
        {
            return Some(Self::at(&root));
        }
        // `git clean` may have left no sign of a checkout but the copies of its unpushed pages.
        if let Some(git) = &git
            && !nearest.is_some_and(|root| root.starts_with(&git.top))
            && let Some(cleaned) = Self::with_lost_pages(start, git)
        {
            return Some(cleaned);
        }
        let nearest = nearest.map(Self::at);
        let Some(repo) = variable("CONTEXO_SERVER").and(variable("CONTEXO_REPO")) else {
            return nearest;
        };
        let top = git.as_ref().map(|git| git.top.as_path());
        // A checkout around this git project, and of another repo, is someone else's.
        let is_foreign = |it: &Self| {
            top.is_some_and(|top| !it.root.starts_with(top))
                && it.config().is_ok_and(|config| !["", &repo].contains(&config.repo_id.as_str()))
        };
        nearest.filter(|it| !is_foreign(it)).or_else(|| Some(Self::at(top.unwrap_or(start))))
    }

    /// The same for a hook, which runs unasked. The folders below the home folder hold all kinds
    /// of work, so a checkout there hears only of those that git tracks along with it.
    pub fn find_for_hook(start: &Path) -> Option<Self> {
        Self::find(start).filter(|project| {
            let is_inside = start == project.root || start.starts_with(project.folder().path());
            is_inside || !project.is_home() || is_tracked(start).unwrap_or(false)
        })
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
        Self::find(start).unwrap_or_else(|| Self::at(start))
    }

    /// A folder that all of the project's work trees share, and that git does not clean. A project
    /// that is in no repository, though it may hold some, has it in its sync folder.
    pub(super) fn for_all_trees(&self, name: &str) -> Place {
        let main = self.origin().unwrap_or_else(|| self.clone());
        let git = Repository::around(&main.root);
        git.map_or_else(|| main.sync_file(name), |git| git.shared_folder().join(name))
    }

    /// Whether the two are one project, in two work trees.
    pub fn is_other_tree_of(&self, other: &Self) -> bool {
        let main = |project: &Self| project.origin().map_or(project.root.clone(), |it| it.root);
        self.root != other.root && main(self) == main(other)
    }

    /// Whether it goes by a project in another work tree.
    pub fn is_in_worktree(&self) -> bool {
        self.origin().is_some()
    }

    /// For a project in a linked worktree, the one whose settings it goes by where it has none.
    pub(super) fn origin(&self) -> Option<Self> {
        let (root, origin) = LinkedTree::around(&self.root)?.project_for(&self.root)?;
        (root == self.root).then(|| Self::at(&origin))
    }
}

/// The folders whose checkout or store may serve `start`, nearest first. That of the home folder
/// serves no git project below it.
pub fn enclosing_folders(start: &Path) -> impl Iterator<Item = &Path> {
    start.ancestors().take_while(move |&folder| {
        let is_below = |git: Repository| git.top != folder && git.top.starts_with(folder);
        !(folder != start && is_home(folder) && Repository::around(start).is_some_and(is_below))
    })
}

/// One that `git worktree add` made.
struct LinkedTree {
    top: PathBuf,
    /// A bare repository has none.
    main_top: Option<PathBuf>,
}

impl LinkedTree {
    /// `start` may also be in a submodule of it.
    fn around(start: &Path) -> Option<Self> {
        let outer = |git: &Repository| Repository::around(git.top.parent()?);
        let Repository { top, common, .. } =
            std::iter::successors(Repository::around(start), outer).find(Repository::is_linked)?;
        let main_top = common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned);
        Some(Self { top, main_top })
    }

    /// The root in this tree of the project that `start` belongs to, and that project's root
    /// in the main tree or above this one.
    fn project_for(&self, start: &Path) -> Option<(PathBuf, PathBuf)> {
        let in_main = self.main_top.as_ref().and_then(|main| {
            let origin = nearest(&main.join(start.strip_prefix(&self.top).ok()?))?.to_owned();
            let within = origin.strip_prefix(main).unwrap_or(Path::new(""));
            Some((self.top.components().chain(within.components()).collect(), origin))
        });
        let above = || enclosing_folders(&self.top).skip(1).find(is_root).map(Path::to_owned);
        in_main.or_else(|| Some((self.top.clone(), above()?)))
    }
}

fn nearest(start: &Path) -> Option<&Path> {
    enclosing_folders(start).find(is_root)
}

fn is_root(root: &&Path) -> bool {
    is_checkout(&root.join(FOLDER)) || root.join(SHARED_FILE).is_file()
}

/// Newer versions of Contexo keep a login at home, in a folder by the same name.
fn is_checkout(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    folder.is_dir()
        && (!has("credentials.json") || ["config.json", "wiki", "raw"].into_iter().any(has))
}
