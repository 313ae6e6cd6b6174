//! Making a folder a checkout, and undoing that.

use std::path::Path;

use crate::client::checkout::{Checkout, LocalChange, LostPage, Project, SHARED_FILE, ScannedPage};
use crate::client::code::forget_log;
use crate::client::error::{Error, Result};
use crate::client::files::{self, Repository};
use crate::client::ops::connect;
use crate::client::ops::sync::bases;
use crate::model::{PageType, decode};

/// Creates what is missing of `.contexo/`, and changes nothing that is there.
pub fn create(root: &Path) -> Result<Project> {
    let project = Project::at(root);
    create_page_folders(&project)?;
    if !project.own_file("config.json").exists() {
        // In a clone, as on first use.
        if project.shared_file()?.exists() {
            project.pin(&project.settings()?)?
        } else {
            project.save_config(&project.config()?)?
        }
    }
    // A person's own settings stay out of git even where the pages are committed.
    if !project.own_file(".gitignore").exists() {
        project.own_file(".gitignore").replace("config.json\ncredentials.json\n.sync*/\n")?;
    }
    Checkout::open(&project)?.renew_catalog()?;
    Ok(project)
}

pub(super) fn create_if_missing(project: &Project) -> Result<()> {
    if project.folder().exists() { Ok(()) } else { create(&project.root).map(drop) }
}

pub(super) fn create_page_folders(project: &Project) -> Result<()> {
    PageType::ALL.into_iter().try_for_each(|kind| project.file(kind.folder()).create_folder())
}

/// Adds `.contexo/` to the project's `.gitignore`, or takes it out. Says whether that changed it.
pub fn set_ignored(project: &Project, ignored: bool) -> Result<bool> {
    let path = files::in_project(&project.root, ".gitignore")?;
    let old = files::read(&path)?.unwrap_or_default();
    let is_ours =
        |line: &&[u8]| decode(line).is_ok_and(|line| line.trim().trim_matches('/') == ".contexo");
    let lines = old.split_inclusive(|&byte| byte == b'\n');
    if lines.clone().any(|line| is_ours(&line)) == ignored {
        return Ok(false);
    }
    let mut new = lines.filter(|line| !is_ours(line)).collect::<Vec<_>>().concat();
    if ignored {
        let end = if old.ends_with(b"\r\n") { "\r\n" } else { "\n" };
        let gap = if old.is_empty() || old.ends_with(b"\n") { "" } else { end };
        // To git, a link to a folder is no folder.
        let line = if project.folder().path().is_symlink() { ".contexo" } else { ".contexo/" };
        new.extend(format!("{gap}{line}{end}").bytes());
    }
    if new.is_empty() { files::remove(&path) } else { files::write(&path, &new) }.map(|()| true)
}

/// A checkout about to be deleted. No other `ctx` can write to it meanwhile.
pub struct Removal {
    checkout: Checkout,
    pages: Vec<ScannedPage>,
    lost: Vec<LostPage>,
}

impl Removal {
    pub fn prepare(project: &Project) -> Result<Self> {
        let mut checkout = Checkout::open(project)?;
        // Offline, the pages that Contexo synced stay unknown, and so count as unpushed.
        if let Ok(remote) = connect::remote(project) {
            bases::verify(&mut checkout, &remote)
                .and_then(|_| bases::fetch_missing(&mut checkout, &remote))
                .ok();
        }
        let mut pages = checkout.scan()?.pages;
        pages.retain(|page| page.digest.is_some());
        // A worktree's lost pages are left for the main work tree to recover.
        let lost = if project.is_in_worktree() { Vec::new() } else { project.lost_pages()? };
        let lost = lost.into_iter().filter(|it| it.belongs_to(checkout.state.repo())).collect();
        Ok(Self { checkout, pages, lost })
    }

    /// The files with text that the server may not have.
    pub fn unpushed(&self) -> Vec<&str> {
        let edited = self.pages.iter().filter(|page| page.change != LocalChange::Same);
        let lost = self.lost.iter().map(|page| page.path.as_str());
        edited.map(|page| page.path.as_str()).chain(lost).collect()
    }

    /// Deletes the pages and what `ctx` made. Says whether other files keep `.contexo/` there.
    pub fn carry_out(self) -> Result<bool> {
        let project = self.checkout.project.clone();
        for page in &self.pages {
            if project.page(&page.path)?.map(|file| file.digest) != page.digest {
                return Err(Error::conflict(format!("{} has just changed", page.path))
                    .hint("run the command again"));
            }
        }
        project.discard_lost(&self.lost)?;
        self.checkout.delete(self.pages.into_iter().map(|page| page.path).collect())?;
        Repository::around(&project.root).as_ref().map(forget_log).transpose()?;
        // Once committed, it is the team's.
        let shared = project.root.join(SHARED_FILE);
        if !files::is_tracked(&shared)? {
            files::remove(&shared)?;
        }
        Ok(project.folder().path().exists())
    }
}
