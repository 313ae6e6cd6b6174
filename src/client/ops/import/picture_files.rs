//! Which files a page may lead an import to send. A page is a stranger's, so they are only those that
//! the user named, and those of the project that git tracks or that an import of all of it would see.

use std::fs;
use std::path::{Path, PathBuf};

use super::originals::{Found, Original};
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::files::Repository;
use crate::model::picture::{Kind, Pictures, Reference, check_size, has_picture_ending};

#[derive(Clone)]
pub struct PictureFile {
    /// As the user would name it.
    pub file: String,
    place: PathBuf,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It was named, or found in a folder that was.
    Named,
    OfProject,
    PassedOver,
}

pub struct PictureFiles<'a> {
    found: &'a Found<'a>,
    root: &'a Path,
    allowed: Pictures<PictureFile>,
}

impl<'a> PictureFiles<'a> {
    pub fn of(found: &'a Found<'a>, root: &'a Path) -> Result<Self> {
        let file =
            |file: String, place, standing| (file.clone(), PictureFile { file, place, standing });
        let named = found.pictures.iter().cloned();
        let named = named.map(|(name, place)| file(name, place, Standing::Named));
        let own = of_project(found, root)?.into_iter();
        let own = own.map(|name| file(name.clone(), root.join(name), Standing::OfProject));
        Ok(Self { found, root, allowed: named.chain(own).collect() })
    }

    /// If the page plainly means a file that is passed over, no other stands in for it.
    pub fn find(&self, reference: &Reference, page: &Original) -> Option<PictureFile> {
        let top = self.found.top_of(&page.file).unwrap_or(self.root);
        for file in reference.whole_paths(&[&page.file]) {
            let place = top.join(&file);
            if let Some(allowed) = self.allowed.get(&file) {
                return Some(allowed.clone());
            } else if place.symlink_metadata().is_ok() {
                return Some(PictureFile { file, place, standing: Standing::PassedOver });
            }
        }
        self.allowed.by_ending(reference, &[&page.file]).cloned()
    }
}

/// By their names from its root.
fn of_project(found: &Found, root: &Path) -> Result<Vec<String>> {
    let Ok(tree) = WorkTree::around(root, None) else {
        // If git cannot be asked, nothing tells what it ignores.
        if Repository::around(root).is_some() {
            return Ok(Vec::new());
        }
        return Ok(found.pictures_under_root()?.into_iter().map(|(file, _)| file).collect());
    };
    let untracked = tree.untracked_files()?;
    let is_hidden = |file: &str| file.split('/').any(|name| name.starts_with('.'));
    let own = |path| str::strip_prefix(path, &tree.prefix);
    let untracked = untracked.iter().map(String::as_str).filter_map(own);
    let files = tree.tracked_files()?.filter_map(own).chain(untracked.filter(|it| !is_hidden(it)));
    let files = files.filter(|file| has_picture_ending(file));
    // Git still lists a file whose deletion is not staged.
    let mut files = Vec::from_iter(files.filter(|file| root.join(file).symlink_metadata().is_ok()));
    files.sort_unstable();
    Ok(files.into_iter().map(str::to_owned).collect())
}

impl PictureFile {
    pub fn is_in(&self, root: &Path) -> bool {
        self.place.starts_with(root)
    }

    /// Its bytes, or why they stay here.
    pub fn read(&self, root: &Path) -> Result<(Kind, Vec<u8>), String> {
        let is_behind_link = || self.place.canonicalize().ok().as_ref() != Some(&self.place);
        let why = match self.standing {
            Standing::Named => None,
            _ if is_behind_link() => Some("a symbolic link leads to it; name it to import it"),
            Standing::OfProject => None,
            _ if !self.is_in(root) => Some("it is outside the project; name it to import it"),
            _ => Some("it is hidden, ignored by git or in another work tree; name it to import it"),
        };
        why.map_or(Ok(()), Err)?;
        let facts = self.place.metadata().map_err(|cause| cause.to_string())?;
        facts.is_file().then_some(()).ok_or("it is no regular file")?;
        check_size(facts.len())?;
        let bytes = fs::read(&self.place).map_err(|cause| cause.to_string())?;
        Ok((Kind::of(&bytes)?, bytes))
    }
}
