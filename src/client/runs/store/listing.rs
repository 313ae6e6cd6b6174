//! The store's names: `packs/<64 hex>` lists a pack, and `refs/<label>` points at one.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Store;
use crate::client::error::{Error, IoContext, Result};
use crate::client::files;
use crate::model::api::PackSummary;
use crate::model::run::{Digest, Label, Pack, PackName};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Retention {
    Always,
    /// Made by a hook, and dropped when its conversation goes on.
    UntilNextTurn,
}

/// Holds what `ctx log` shows, so that it need not read every manifest.
#[derive(Serialize, Deserialize)]
struct Listing {
    #[serde(flatten)]
    summary: PackSummary,
    keep: Retention,
    /// Earlier releases did not note it.
    #[serde(default)]
    has_prompt: bool,
}

impl Store {
    /// Newest first, and the errors of those that cannot be read.
    pub fn list(&self) -> Result<(Vec<PackSummary>, Vec<Error>)> {
        let mut labels = HashMap::<Digest, Vec<String>>::new();
        let (mut packs, mut errors) = (Vec::new(), Vec::new());
        let mut names = self.names_in("refs")?;
        names.sort();
        for label in names.iter().filter_map(|name| name.parse::<Label>().ok()) {
            match self.labelled(&label) {
                Ok(Some(hash)) => labels.entry(hash).or_default().push(label.as_str().into()),
                Ok(None) => {}
                Err(error) => errors.push(error),
            }
        }
        for hash in self.hashes_in("packs")? {
            match self.summary(hash) {
                Ok(summary) => packs.push(PackSummary {
                    labels: labels.remove(&hash).unwrap_or_default(),
                    ..summary
                }),
                Err(error) => errors.push(error),
            }
        }
        packs.sort_by_key(|pack| (Reverse(pack.created), pack.hash));
        Ok((packs, errors))
    }

    pub fn summary(&self, hash: Digest) -> Result<PackSummary> {
        match self.listing(hash)? {
            Some(listing) if listing.has_prompt => Ok(listing.summary),
            Some(Listing { summary, .. }) => {
                let prompt =
                    self.pack(hash).and_then(|pack| self.first_summary(&pack)).map(|it| it.prompt);
                Ok(PackSummary { prompt: prompt.unwrap_or_default(), ..summary })
            }
            None => self.first_summary(&self.pack(hash)?),
        }
    }

    /// The listed pack that has this name, if any has.
    pub fn resolve(&self, name: &PackName) -> Result<Option<Digest>> {
        let prefix = match name {
            PackName::Label(label) => return self.labelled(label),
            PackName::Hash(prefix) => prefix.as_str(),
        };
        let mut matches = self.hashes_in("packs")?;
        matches.retain(|hash| hash.hex().starts_with(prefix));
        if matches.len() > 1 {
            matches.sort();
            let lines: String = matches.iter().map(|hash| format!("\n  {}", hash.hex())).collect();
            return Err(Error::usage(format!(
                "{name} is ambiguous; it starts these packs:{lines}"
            ))
            .hint("give more digits"));
        }
        Ok(matches.pop())
    }

    /// Points a label at a pack, which is then kept for good.
    pub fn label(&self, label: &Label, hash: Digest) -> Result<()> {
        let _lock = self.lock()?;
        self.enlist(&self.pack(hash)?, Retention::Always)?;
        self.point(label, hash)
    }

    pub(super) fn point(&self, label: &Label, hash: Digest) -> Result<()> {
        files::write(&self.path("refs").join(label.as_str()), format!("{hash}\n").as_bytes())
    }

    /// Lists a pack whose objects are in place. The caller holds the lock.
    pub(super) fn enlist(&self, pack: &Pack, keep: Retention) -> Result<()> {
        let path = self.listing_path(pack.hash);
        let summary = match self.listing(pack.hash)? {
            Some(old) if old.keep == Retention::UntilNextTurn && keep != old.keep => {
                self.summary(pack.hash)?
            }
            _ if path.exists() => return Ok(()),
            _ => self.first_summary(pack)?,
        };
        files::write_json(&path, &Listing { summary, keep, has_prompt: true })
    }

    pub(super) fn retention(&self, hash: Digest) -> Result<Retention> {
        Ok(self.listing(hash)?.map_or(Retention::Always, |listing| listing.keep))
    }

    pub(super) fn hashes_in(&self, folder: &str) -> Result<Vec<Digest>> {
        Ok(self.names_in(folder)?.iter().filter_map(|name| name.parse().ok()).collect())
    }

    pub(super) fn listing_path(&self, hash: Digest) -> PathBuf {
        self.path("packs").join(hash.hex())
    }

    /// `None` too for ContextSubstrate's listings, which hold only the hash.
    fn listing(&self, hash: Digest) -> Result<Option<Listing>> {
        let bytes = files::read(&self.listing_path(hash))?.unwrap_or_default();
        Ok(serde_json::from_slice::<Listing>(&bytes).ok().filter(|l| l.summary.hash == hash))
    }

    fn first_summary(&self, pack: &Pack) -> Result<PackSummary> {
        let path = self.listing_path(pack.hash);
        let created = match (pack.manifest.created, fs::metadata(&path)) {
            (Some(created), _) => created,
            (None, Ok(file)) => DateTime::from(file.modified().cannot("read", &path)?),
            (None, Err(_)) => Utc::now(),
        };
        PackSummary::of(pack, created, |hash| self.text(hash))
    }

    fn labelled(&self, label: &Label) -> Result<Option<Digest>> {
        let path = self.path("refs").join(label.as_str());
        let parse = |bytes: Vec<u8>| {
            String::from_utf8_lossy(&bytes).trim().parse().map_err(|cause| {
                Error::internal(format!("the label {} is damaged: {cause}", path.display()))
                    .hint("set it again with 'ctx label'")
            })
        };
        files::read(&path)?.map(parse).transpose()
    }
}
