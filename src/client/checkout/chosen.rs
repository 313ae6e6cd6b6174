//! The settings files that hold a person's own choices.
//!
//! Git overwrites an ignored file when a branch commits one by its name, and deletes it on a
//! clean. So each has a spare among git's own files, where no project can write. The spare counts
//! whenever the file is committed or missing.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::project::Project;
use crate::client::error::Result;
use crate::client::files::{self, Place, Repository};

static RENEWS_SPARES: AtomicBool = AtomicBool::new(true);

/// For a command that must change nothing. Reading the settings otherwise renews their spares.
pub fn leave_spares_alone() {
    RENEWS_SPARES.store(false, Ordering::Relaxed);
}

/// A kind of settings file in `.contexo/`.
pub(super) trait Chosen: Default + Serialize + DeserializeOwned {
    const IS_SECRET: bool;

    fn file(project: &Project) -> Place;

    fn server_url(&self) -> &str;

    /// What the spare holds of it.
    fn without_secrets(&self) -> Self;
}

impl Project {
    pub(super) fn read_chosen<T: Chosen>(&self) -> Result<T> {
        // Git is asked last, so that what it has written in the meantime is known to be its.
        let (file, git) = (T::file(self), self.repository());
        let found = if is_link(&file) { None } else { file.read()? };
        let is_busy = git.as_ref().is_some_and(Repository::is_busy);
        let is_own = file.exists() && !files::is_tracked(&file.path())?;
        let spare = git.as_ref().map(|git| self.spare_of(git, &file));
        let spared = || spare.as_ref().map_or_else(|| Ok(T::default()), Place::read_json);
        if !is_own {
            return spared();
        }
        let bytes =
            found.map_or_else(|| files::read(&file.path()), |it| Ok(Some(it)))?.unwrap_or_default();
        let chosen: T = files::parse_json(&file.path(), &bytes)?;
        let public = files::pretty(&chosen.without_secrets())?;
        let Some((git, spare)) =
            git.zip(spare.as_ref()).filter(|(_, it)| it.text().as_ref() != Some(&public))
        else {
            return Ok(chosen);
        };
        // `git reset` leaves a branch's files behind as if they were the person's.
        let earlier = spared().unwrap_or_default();
        let is_redirected = !["", chosen.server_url()].contains(&earlier.server_url());
        if is_redirected && (is_busy || git.has_stored(&String::from_utf8_lossy(&bytes))) {
            return Ok(earlier);
        } else if !is_busy && RENEWS_SPARES.load(Ordering::Relaxed) {
            // A sandbox may keep us from git's folder, and the file itself is enough for now.
            spare.replace(public).ok();
        }
        Ok(chosen)
    }

    /// A committed file is left as it is.
    pub(super) fn save_chosen<T: Chosen>(&self, chosen: &T) -> Result<()> {
        let file = T::file(self);
        file.parent().create_folder()?;
        let spare = self.repository().map(|git| self.spare_of(&git, &file));
        if let Some(spare) = &spare {
            if files::is_tracked(&file.path())? {
                return spare.replace_secret_json(chosen);
            }
            spare.replace_json(&chosen.without_secrets()).ok();
        }
        match T::IS_SECRET {
            true => file.replace_secret_json(chosen),
            false => files::write(&file.path(), files::pretty(chosen)?.as_bytes()),
        }
    }

    /// What a file says that is committed, and so is nobody's choice.
    pub(super) fn read_committed<T: Chosen>(&self) -> Result<T> {
        let file = T::file(self);
        let is_committed = !is_link(&file) && files::is_tracked(&file.path())?;
        if is_committed { file.read_json() } else { Ok(T::default()) }
    }

    fn spare_of(&self, git: &Repository, file: &Place) -> Place {
        self.folder_in(git).join(file.path().file_name().unwrap_or_default())
    }
}

/// Such a file is read through its link only if that is the person's own.
fn is_link(file: &Place) -> bool {
    file.metadata().is_some_and(|found| found.is_symlink())
}
