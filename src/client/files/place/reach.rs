//! How a place is reached: from its top folder, one name at a time, through no link.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path};
use std::sync::Arc;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use super::{Place, Top};
use crate::client::error::Error;
use crate::client::files::{is_tracked, system};

/// What to do about a folder on the way that is not there.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Missing {
    Fail,
    Create,
}

impl Place {
    fn top(&self, missing: Missing) -> io::Result<Arc<Dir>> {
        let Top { path, is_in_project, opened } = &*self.top;
        if let Some(opened) = opened.get() {
            return Ok(opened.clone());
        }
        if *is_in_project && path.is_symlink() && is_tracked(path).map_err(io::Error::other)? {
            return Err(not_followed(
                path,
                "a committed link",
                "if it is your own, run 'git rm --cached' on it",
            ));
        } else if let Some(fault) = system::fault_in_folder(path) {
            return Err(refusal(format!("cannot use {}: {fault}", path.display())));
        } else if missing == Missing::Create {
            fs::create_dir_all(path)?;
        }
        let folder = Arc::new(Dir::open_ambient_dir(path, ambient_authority())?);
        if system::OPEN_FILES_ARE_IN_THE_WAY {
            return Ok(folder);
        }
        Ok(opened.get_or_init(|| folder).clone())
    }

    /// Nothing is at a name that the system would take for something else, and nothing is put there.
    fn check_names(&self, missing: Missing) -> io::Result<()> {
        let fault = self.within.iter().find_map(|it| system::fault_in_name(&it.to_string_lossy()));
        match (fault, missing) {
            (None, _) => Ok(()),
            (Some(_), Missing::Fail) => Err(ErrorKind::NotFound.into()),
            (Some(fault), Missing::Create) => {
                Err(refusal(format!("cannot write {}: {fault}", self.within.display())))
            }
        }
    }

    /// Opens a folder one step at a time, so that no step is a link or leads upwards.
    pub(super) fn folder(&self, within: &Path, missing: Missing) -> io::Result<Arc<Dir>> {
        self.check_names(missing)?;
        let (mut folder, mut path) = (self.top(missing)?, self.top.path.clone());
        for step in within.components() {
            let Component::Normal(name) = step else { return Err(ErrorKind::InvalidInput.into()) };
            path.push(name);
            let opened = match folder.open_dir_nofollow(name) {
                Err(error) if error.kind() == ErrorKind::NotFound && missing == Missing::Create => {
                    match folder.create_dir(name) {
                        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
                        _ => folder.open_dir_nofollow(name),
                    }
                }
                opened => opened,
            };
            folder = Arc::new(opened.map_err(|error| blame_link(error, &folder, name, &path))?);
        }
        Ok(folder)
    }

    /// Runs `act` with the folder that holds this place, and its name there.
    pub(super) fn in_folder<T>(
        &self,
        missing: Missing,
        act: impl FnOnce(&Dir, &OsStr) -> io::Result<T>,
    ) -> io::Result<T> {
        match self.within.parent().zip(self.within.file_name()) {
            Some((parent, name)) => act(&*self.folder(parent, missing)?, name),
            None => act(&*self.folder(&self.within, missing)?, OsStr::new(".")),
        }
    }

    pub(super) fn open_with(
        &self,
        missing: Missing,
        options: &mut OpenOptions,
    ) -> io::Result<File> {
        // Opening a pipe would otherwise wait for ever.
        let options = options.follow(FollowSymlinks::No).nonblock(true);
        let file = self.in_folder(missing, |folder, name| {
            let opened = folder.open_with(name, options);
            opened.map_err(|error| blame_link(error, folder, name, &self.path()))
        })?;
        if !file.metadata()?.is_file() {
            return Err(refusal(format!("{} is not a regular file", self.path().display())));
        }
        Ok(file.into_std())
    }

    pub(super) fn open_folder(&self) -> io::Result<File> {
        Ok(self.folder(&self.within, Missing::Fail)?.open(".")?.into_std())
    }
}

/// Puts a clear refusal in place of the error that opening a link gives.
fn blame_link(error: io::Error, folder: &Dir, name: &OsStr, path: &Path) -> io::Error {
    let is_link = || folder.symlink_metadata(name).is_ok_and(|it| it.is_symlink());
    if error.kind() != ErrorKind::NotFound && is_link() {
        return not_followed(path, "a symbolic link", "remove the link");
    }
    error
}

fn refusal(problem: String) -> io::Error {
    io::Error::other(Error::refused(problem))
}

fn not_followed(link: &Path, what: &str, hint: &str) -> io::Error {
    let problem = format!("{} is {what}, which ctx does not follow", link.display());
    io::Error::other(Error::refused(problem).hint(hint))
}
