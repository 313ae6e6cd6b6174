//! Making a folder a checkout, and undoing that.

use std::fs;
use std::path::Path;

use super::{bases, connect};
use crate::client::checkout::{Change, Checkout, Local, OWN_FILES, Project, SHARED_FILE};
use crate::client::code::WorkTree;
use crate::client::error::{Error, IoContext, Result};
use crate::client::files;
use crate::model::{PageType, decode};

const IGNORE_LINE: &str = ".contexo/";

/// Creates what is missing of `.contexo/`, and changes nothing that is there.
pub fn create(root: &Path) -> Result<Project> {
    let project = Project { root: root.to_owned() };
    create_page_folders(&project)?;
    let mut checkout = Checkout::open(&project)?;
    if !project.own_file("config.json").exists() {
        // In a clone, as on first use.
        if project.shared_file().exists() {
            project.pin(&project.settings()?)?
        } else {
            project.save_config(&project.config()?)?
        }
    }
    // The token stays out of git even where the pages are committed.
    if !project.own_file(".gitignore").exists() {
        files::write(&project.own_file(".gitignore"), b"credentials.json\n.sync/\n")?;
    }
    checkout.catalog()?;
    Ok(project)
}

pub(super) fn create_if_missing(project: &Project) -> Result<()> {
    if project.folder().exists() { Ok(()) } else { create(&project.root).map(drop) }
}

pub(super) fn create_page_folders(project: &Project) -> Result<()> {
    let folders = PageType::ALL.map(|kind| project.file(kind.folder()));
    folders.iter().try_for_each(|folder| fs::create_dir_all(folder).cannot("create", folder))
}

/// Adds `.contexo/` to the project's `.gitignore`, or takes it out. Says whether that changed it.
pub fn set_ignored(project: &Project, ignored: bool) -> Result<bool> {
    let path = project.root.join(".gitignore");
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
        new.extend(format!("{gap}{IGNORE_LINE}{end}").bytes());
    }
    if new.is_empty() { files::remove(&path) } else { files::write(&path, &new) }.map(|()| true)
}

/// A checkout about to be deleted. No other `ctx` can write to it meanwhile.
pub struct Removal {
    checkout: Checkout,
    pages: Vec<Local>,
}

impl Removal {
    pub fn prepare(project: &Project) -> Result<Self> {
        let mut checkout = Checkout::open(project)?;
        // Offline, the pages that Contexo synced stay unknown, and so count as unpushed.
        if let Ok(remote) = connect::remote(project) {
            bases::verify(&mut checkout, &remote)
                .and_then(|_| bases::adopt(&mut checkout, &remote))
                .ok();
        }
        let mut pages = checkout.scan()?.pages;
        pages.retain(|page| page.digest.is_some());
        Ok(Self { checkout, pages })
    }

    /// The files with text that the server may not have.
    pub fn unpushed(&self) -> Vec<&str> {
        self.pages
            .iter()
            .filter(|page| page.change != Change::Same)
            .map(|page| page.path.as_str())
            .collect()
    }

    /// Deletes the pages and what `ctx` made. Says whether other files keep `.contexo/` there.
    pub fn carry_out(self) -> Result<bool> {
        let project = &self.checkout.project;
        for page in &self.pages {
            if project.page(&page.path)?.map(|file| file.digest) != page.digest {
                return Err(Error::conflict(format!("{} has just changed", page.path))
                    .hint("run the command again"));
            }
        }
        self.checkout.discard_state()?;
        let pages = self.pages.iter().map(|page| project.file(&page.path));
        let own = OWN_FILES.into_iter().chain([".gitignore"]).map(|name| project.own_file(name));
        // Once committed, it is the team's.
        let tree = WorkTree::around(&project.root, None);
        let is_committed =
            tree.and_then(|tree| tree.is_tracked(&format!("{}{SHARED_FILE}", tree.prefix)));
        let shared = (!is_committed.unwrap_or(false)).then(|| project.shared_file());
        pages.chain(own).chain(shared).try_for_each(|file| files::remove(&file))?;
        remove_empty(&project.folder());
        Ok(project.folder().exists())
    }
}

fn remove_empty(folder: &Path) {
    let items = fs::read_dir(folder).into_iter().flatten().flatten();
    items
        .filter(|item| item.file_type().is_ok_and(|kind| kind.is_dir()))
        .for_each(|item| remove_empty(&item.path()));
    // Fails, as it should, if anything is left inside.
    fs::remove_dir(folder).ok();
}
