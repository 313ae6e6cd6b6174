//! A clone, a worktree or a CI job gets its checkout when something first needs it.

use std::fs;
use std::path::Path;

use super::pull::pull;
use super::{Progress, connect, setup};
use crate::client::checkout::Project;
use crate::client::error::{IoContext, Result};
use crate::client::files;

/// The project that `start` is in, with its pages. Until they have come, every use tries again,
/// so that no command takes an empty checkout for an empty repo.
pub fn open(start: &Path, progress: Progress) -> Result<Project> {
    let project = prepare(start)?;
    if project.is_unfilled() && project.settings()?.is_complete() {
        match pull(&project, false, progress) {
            // Its first push will make the repo.
            Err(error) if error.status() == Some(404) => {}
            pulled => drop(pulled?),
        }
    }
    Ok(project)
}

/// The same, but the pages may still be to pull.
pub fn prepare(start: &Path) -> Result<Project> {
    let project = Project::require(start)?;
    if project.folder().exists() {
        return Ok(project);
    }
    let settings = project.settings()?;
    if settings.server_url().is_some() {
        connect::server(&settings)?;
    }

    // Made aside, since an agent's hook and its first tool call may both get here.
    let root = &project.root;
    let aside =
        tempfile::Builder::new().prefix(".ctx").tempdir_in(root).cannot("write in", root)?;
    let draft = Project { root: aside.path().into() };
    // Nobody has asked for a change to the project's own `.gitignore`.
    files::write(&draft.own_file(".gitignore"), b"*\n")?;
    draft.pin(&settings)?;
    draft.set_unfilled(true)?;
    setup::create_page_folders(&draft)?;
    match fs::rename(draft.folder(), project.folder()) {
        Err(_) if project.folder().exists() => Ok(project),
        moved => moved.cannot("create", &project.folder()).map(|()| project),
    }
}
