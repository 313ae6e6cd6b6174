//! `.ctx/`: contents and manifests by hash, and the names that lead to them.

mod incoming;
mod listing;
mod sweep;

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use listing::Retention;

use crate::client::checkout::Project;
use crate::client::error::{Error, IoContext, Result};
use crate::client::files;
use crate::model::run::{Digest, InvalidPack, Pack};

const FOLDER: &str = ".ctx";
const VERSION: &str = "0.2";
/// ContextSubstrate's stores have the same layout.
const FOREIGN_VERSION: &str = "0.1";

/// A store, which need not exist until something is written to it.
pub struct Store {
    /// The folder that holds `.ctx/`.
    pub root: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Config {
    version: Option<String>,
}

impl Store {
    /// The nearest store or project at or above `start`.
    pub fn find(start: &Path) -> Result<Option<Self>> {
        let project = Project::find(start).map(|project| project.root);
        let is_root = |folder: &&Path| {
            project.as_deref() == Some(folder) || folder.join(FOLDER).join("packs").is_dir()
        };
        let Some(root) = start.ancestors().find(is_root) else { return Ok(None) };
        let store = Self { root: root.to_owned() };
        match files::read_json::<Config>(&store.path("config.json"))?.version.as_deref() {
            None | Some(VERSION | FOREIGN_VERSION) => Ok(Some(store)),
            Some(other) => Err(Error::config(format!(
                "the store {} has format {other:?}, and this ctx reads up to {VERSION}",
                store.folder().display()
            ))
            .hint("upgrade ctx")),
        }
    }

    /// Like [`Self::find`], or else a new store in `start`.
    pub fn near(start: &Path) -> Result<Self> {
        Ok(Self::find(start)?.unwrap_or_else(|| Self { root: start.to_owned() }))
    }

    /// Makes whatever part of the store is missing.
    pub fn create(&self) -> Result<()> {
        // Transcripts are private, and must not be committed by accident.
        let folder = self.folder();
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).cannot("create", &folder)?;
        let config = files::pretty(&Config { version: Some(VERSION.into()) })?;
        for (name, content) in [(".gitignore", "*\n"), ("config.json", &config)] {
            if !self.path(name).exists() {
                files::write(&self.path(name), content.as_bytes())?;
            }
        }
        ["objects", "packs", "tmp"].into_iter().try_for_each(|name| {
            fs::create_dir_all(self.path(name)).cannot("create", &self.path(name))
        })
    }

    pub fn pack(&self, hash: Digest) -> Result<Pack> {
        Pack::read(hash, &self.unverified(hash)?).map_err(|error| match error {
            InvalidPack::Damaged { .. } => self.damaged(hash, "does not match its hash"),
            InvalidPack::Newer(..) => Error::config(error),
            _ => Error::internal(error),
        })
    }

    /// An object, checked against its hash.
    pub fn text(&self, hash: Digest) -> Result<String> {
        let text = String::from_utf8(self.unverified(hash)?).ok();
        let text = text.filter(|text| Digest::of(text) == hash);
        text.ok_or_else(|| self.damaged(hash, "does not match its hash"))
    }

    /// Checks every content of these packs.
    pub fn verify(&self, packs: &[&Pack]) -> Result<()> {
        let contents: BTreeSet<_> =
            packs.iter().flat_map(|pack| pack.manifest.contents()).collect();
        contents.into_iter().try_for_each(|hash| self.text(hash).map(drop))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// The names in one of the store's folders, without drafts; none if it is missing.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let path = self.path(folder);
        let entries = match fs::read_dir(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            listing => listing.and_then(Iterator::collect).cannot("list", &path)?,
        };
        let names = entries.into_iter().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.filter(|name| !name.starts_with('.')).collect())
    }

    /// Waits for the right to change the store's names. It is held only for moments.
    pub fn lock(&self) -> Result<File> {
        let file = self.lock_file("lock")?;
        file.lock().cannot("lock", &self.path("lock"))?;
        Ok(file)
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.path(name);
        File::options().create(true).read(true).append(true).open(&path).cannot("open", &path)
    }

    fn folder(&self) -> PathBuf {
        self.root.join(FOLDER)
    }

    fn object_path(&self, hash: Digest) -> PathBuf {
        self.path("objects").join(place_of(hash))
    }

    fn unverified(&self, hash: Digest) -> Result<Vec<u8>> {
        files::read(&self.object_path(hash))?.ok_or_else(|| self.damaged(hash, "is missing"))
    }

    fn damaged(&self, hash: Digest, how: &str) -> Error {
        let path = self.object_path(hash);
        Error::internal(format!("damaged object {hash}: {} {how}", path.display()))
            .hint("pack the same log again to repair it")
    }
}

/// `<2 hex>/<62 hex>`.
fn place_of(hash: Digest) -> PathBuf {
    let mut digits = hash.hex();
    digits.insert(2, '/');
    digits.into()
}
