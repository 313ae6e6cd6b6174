//! Which files a page may lead an import to send. A page is a stranger's, so they are only those that
//! the user named, and those of the project that git tracks or that an import of all of it would see.
//! A guess is held to less: it takes no file that git does not track, unless that was named.

use std::fs;
use std::path::{Path, PathBuf};

use super::originals::{Found, Original};
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::files::{PathExt, Repository};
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
    /// Git tracks it, or there is no git.
    OfProject,
    /// The page spells its path out.
    Untracked,
    /// It is untracked, and the page may mean another.
    Guessed,
    PassedOver,
}

pub struct PictureFiles<'a> {
    found: &'a Found<'a>,
    root: &'a Path,
    allowed: Pictures<PictureFile>,
    untracked: Pictures<PictureFile>,
}

impl<'a> PictureFiles<'a> {
    pub fn of(found: &'a Found<'a>, root: &'a Path) -> Result<Self> {
        let file =
            |file: String, place, standing| (file.clone(), PictureFile { file, place, standing });
        let named = found.pictures.iter().cloned();
        let named = named.map(|(name, place)| file(name, place, Standing::Named));
        let in_project = |names: Vec<String>, standing| {
            names.into_iter().map(move |name| file(name.clone(), root.join(name), standing))
        };
        let [own, untracked] = of_project(found, root)?;
        let allowed = named.chain(in_project(own, Standing::OfProject)).collect();
        let untracked = in_project(untracked, Standing::Untracked).collect();
        Ok(Self { found, root, allowed, untracked })
    }

    /// If the page plainly means a file that is passed over, no other stands in for it.
    pub fn find(&self, reference: &Reference, page: &Original) -> Option<PictureFile> {
        let top = self.found.top_of(&page.file).unwrap_or(self.root);
        // A note from elsewhere knows nothing of the project's files.
        let is_in_reach = |it: &&PictureFile| page.is_in_project || it.standing == Standing::Named;
        let plain = reference.plain_path(&page.file);
        for file in reference.whole_paths(&page.file) {
            let place = top.below(&file);
            let listed = [&self.allowed, &self.untracked].map(|files| files.get(&file));
            let mut listed = listed.into_iter().flatten().filter(is_in_reach);
            let is_there = place.symlink_metadata().is_ok();
            // Another spelling stands in only for a file that is not there, or is the same one.
            let is_meant = |it: &&PictureFile| {
                let real = place.real().ok().filter(|_| !place.is_symlink());
                !is_there || it.place == place || real.as_ref() == Some(&it.place)
            };
            match listed.find(is_meant).cloned() {
                Some(it) if it.standing == Standing::Untracked && plain != Some(file.clone()) => {
                    return Some(PictureFile { standing: Standing::Guessed, ..it });
                }
                Some(it) => return Some(it),
                None if is_there => {
                    return Some(PictureFile { file, place, standing: Standing::PassedOver });
                }
                None => {}
            }
        }
        self.allowed.by_ending(reference, &page.file).filter(is_in_reach).cloned()
    }
}

/// Those that are its own, and those that git does not track yet, by their names from its root.
fn of_project(found: &Found, root: &Path) -> Result<[Vec<String>; 2]> {
    let Ok(tree) = WorkTree::around(root, None) else {
        // If git cannot be asked, nothing tells what it ignores.
        if Repository::around(root).is_some() {
            return Ok(Default::default());
        }
        let files = found.pictures_under_root()?.into_iter().map(|(file, _)| file);
        return Ok([files.collect(), Vec::new()]);
    };
    let picture = |path: &str| {
        let file = path.strip_prefix(&tree.prefix).filter(|file| has_picture_ending(file))?;
        // Git still lists a file whose deletion is not staged.
        root.join(file).symlink_metadata().is_ok().then(|| file.to_owned())
    };
    let is_hidden = |file: &str| file.split('/').any(|name| name.starts_with('.'));
    let untracked = tree.untracked_files()?.into_iter().filter_map(|path| picture(&path));
    let untracked = untracked.filter(|file| !is_hidden(file)).collect();
    Ok([tree.tracked_files()?.filter_map(picture).collect(), untracked])
}

impl PictureFile {
    pub fn is_in(&self, root: &Path) -> bool {
        self.place.starts_with(root)
    }

    /// Its bytes, or why they stay here.
    pub fn read(&self, root: &Path) -> Result<(Kind, Vec<u8>), String> {
        let is_behind_link = || self.place.real().ok().as_ref() != Some(&self.place);
        let why = match self.standing {
            Standing::Named => None,
            _ if is_behind_link() => Some("a symbolic link leads to it; name it to import it"),
            Standing::OfProject | Standing::Untracked => None,
            Standing::Guessed => Some("git does not track it; name it to import it"),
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
