//! `.ctx/`: contents and manifests by hash, and the names that lead to them.

mod incoming;
mod listing;
mod purge;
mod sweep;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use listing::Retention;

use crate::client::checkout::{Project, enclosing_folders};
use crate::client::error::{Error, Result};
use crate::client::files::{self, Place};
use crate::model::run::{Digest, InvalidPack, Pack};

const FOLDER: &str = ".ctx";
const IGNORE_ALL: &str = "*\n";
const VERSION: &str = "0.2";
/// ContextSubstrate's stores have the same layout.
const FOREIGN_VERSION: &str = "0.1";

/// A store, which need not exist until something is written to it.
pub struct Store {
    /// The folder that holds `.ctx/`.
    pub root: PathBuf,
    folder: Place,
}

#[derive(Default, Serialize, Deserialize)]
struct Config {
    version: Option<String>,
}

impl Store {
    fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), folder: Place::in_project(root.join(FOLDER)) }
    }

    /// The nearest store or project at or above `start`.
    pub fn find(start: &Path) -> Result<Option<Self>> {
        let project = Project::find(start).map(|project| project.root);
        let is_root = |folder: &&Path| {
            project.as_deref() == Some(folder) || folder.join(FOLDER).join("packs").is_dir()
        };
        let Some(root) = enclosing_folders(start).find(is_root) else { return Ok(None) };
        let store = Self::at(root);
        match store.file("config.json").read_json::<Config>()?.version.as_deref() {
            None | Some(VERSION | FOREIGN_VERSION) => Ok(Some(store)),
            Some(other) => Err(Error::config(format!(
                "the store {} has format {other:?}, and this ctx reads up to {VERSION}",
                store.folder.path().display()
            ))
            .hint("upgrade ctx")),
        }
    }

    /// Like [`Self::find`], or else a new store in `start`.
    pub fn near(start: &Path) -> Result<Self> {
        Ok(Self::find(start)?.unwrap_or_else(|| Self::at(start)))
    }

    /// Makes whatever part of the store is missing.
    pub fn create(&self) -> Result<()> {
        // Transcripts are private, and must not be committed by accident.
        self.folder.create_private_folder()?;
        let config = files::pretty(&Config { version: Some(VERSION.into()) })?;
        for (name, content) in [(".gitignore", IGNORE_ALL), ("config.json", &config)] {
            if !self.file(name).exists() {
                self.file(name).replace(content)?;
            }
        }
        ["objects", "packs", "tmp"].into_iter().try_for_each(|name| self.file(name).create_folder())
    }

    /// The same, for what is recorded unasked. A project that commits part of the store must not
    /// thereby have other users, or its next commit, see a transcript.
    pub fn create_private(&self) -> Result<()> {
        self.create()?;
        if !files::is_tracked(&self.folder.path())? {
            return Ok(());
        }
        let ignore = self.file(".gitignore");
        if files::is_tracked(&ignore.path())?
            && ignore.text().is_none_or(|it| it.trim() != IGNORE_ALL.trim())
        {
            let ignore = ignore.path();
            return Err(Error::refused(format!(
                "{} is committed, and would let git see the transcript",
                ignore.display()
            )));
        }
        self.folder.make_private()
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

    /// One of the store's files or folders.
    pub fn file(&self, name: &str) -> Place {
        self.folder.join(name)
    }

    /// Waits for the right to change the store's names. It is held only for moments.
    pub fn lock(&self) -> Result<File> {
        self.file("lock").lock()
    }

    fn object(&self, hash: Digest) -> Place {
        self.file("objects").join(place_of(hash))
    }

    fn unverified(&self, hash: Digest) -> Result<Vec<u8>> {
        self.object(hash).read()?.ok_or_else(|| self.damaged(hash, "is missing"))
    }

    fn damaged(&self, hash: Digest, how: &str) -> Error {
        let path = self.object(hash).path();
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
