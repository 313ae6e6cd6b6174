//! The pages and the code that a check is narrowed to.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::error::{Error, Result};
use crate::client::files::PathExt;
use crate::model::api::{Finding, FindingKind};
use crate::model::{PagePath, paths_for_note};

/// With neither, it is everything.
#[derive(Default)]
pub struct Scope {
    /// Pages, and folders of them.
    pages: Vec<String>,
    /// Files and folders, from the top of the work tree.
    code: Vec<String>,
}

impl Scope {
    /// A name may stand for both, as the folder of imported documents does. One that stands for
    /// neither is an error, since a typing mistake must not pass for a clean check.
    pub fn of(
        project: &Project,
        tree: Option<&WorkTree>,
        pages: &[PagePath],
        folder: &Path,
        names: &[String],
    ) -> Result<Self> {
        let mut scope = Self::default();
        for name in names {
            // A name is tried where it was typed, and then in the project's folder.
            let found = [folder, &project.root]
                .into_iter()
                .map(|folder| Self::at(project, tree, pages, &without_dots(&folder.join(name))));
            let mut found = found.filter(|it| !it.as_ref().is_ok_and(Self::is_empty));
            let Self { pages, code } = match found.next() {
                Some(found) => found?,
                None => Self::named(project, tree, name)?,
            };
            scope.pages.extend(pages);
            scope.code.extend(code);
        }
        Ok(scope)
    }

    /// What is or was at a path from the root of the file system.
    fn at(
        project: &Project,
        tree: Option<&WorkTree>,
        pages: &[PagePath],
        path: &Path,
    ) -> Result<Self> {
        let mut scope = Self::default();
        let checkout = project.folder().path();
        if let Some(page) =
            [&checkout, &project.root].iter().find_map(|it| path.strip_prefix(it).ok())
        {
            scope.pages.extend(paths_for_note(&page.slashed()));
            scope.pages.retain(|it| pages.iter().any(|page| is_within(page, it)));
        }
        // A page's own file is none of the project's, unless git tracks it.
        let is_page_file = !scope.pages.is_empty() && path.starts_with(&checkout);
        if let Some((tree, file)) = tree.and_then(|tree| Some((tree, tree.relative(path)?)))
            && (!is_page_file || tree.is_tracked(&file)?)
            && (tree.has(&file)?
                || tree.history(&BTreeSet::from([&*file]))?.last_touched(&file).is_some())
        {
            scope.code.push(file);
        }
        Ok(scope)
    }

    /// The page with that slug, or else the files whose paths end that way.
    fn named(project: &Project, tree: Option<&WorkTree>, name: &str) -> Result<Self> {
        let mut scope = Self::default();
        if let Some(page) = project.look_up(name, None)? {
            scope.pages.push(page.path);
        } else if let Some(tree) = tree {
            let tail = PathBuf::from_iter(Path::new(name)).slashed();
            scope.code.extend(tree.ending_in(&tail)?.map(str::to_owned));
        }
        if scope.is_empty() {
            return Err(Error::not_found(format!(
                "{name} is no page, and no file or folder that the project has had"
            )));
        }
        Ok(scope)
    }

    fn is_empty(&self) -> bool {
        self.pages.is_empty() && self.code.is_empty()
    }

    pub fn has(&self, Finding { kind, path, target, to, file, .. }: &Finding) -> bool {
        let is_path = !matches!(kind, FindingKind::NameGone | FindingKind::DeadLink);
        let files = [is_path.then_some(target), to.as_ref(), file.as_ref()];
        self.has_page(path) || files.into_iter().flatten().any(|file| self.has_file(file))
    }

    /// Whether any of a page's findings could be among those that it has.
    pub fn may_concern(&self, page: &str) -> bool {
        !self.code.is_empty() || self.has_page(page)
    }

    pub fn has_page(&self, page: &str) -> bool {
        self.is_empty() || self.pages.iter().any(|it| is_within(page, it))
    }

    /// A folder that is cited has the files in it.
    pub fn has_file(&self, path: &str) -> bool {
        self.code.iter().any(|it| is_within(path, it) || is_within(it, path))
    }
}

fn is_within(path: &str, place: &str) -> bool {
    Path::new(path).starts_with(place)
}

/// By its text alone, since the file may be gone.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for step in path.components() {
        match step {
            Component::ParentDir => drop(plain.pop()),
            step => plain.push(step),
        }
    }
    plain
}
