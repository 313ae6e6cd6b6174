//! Packs on the server: sharing one, and fetching one that the store lacks.

use super::store::Store;
use crate::client::checkout::Project;
use crate::client::error::{Error, Result};
use crate::client::ops::connect;
use crate::client::remote::Remote;
use crate::model::api::{PackBundle, PackSummary, UploadQuery};
use crate::model::run::{Digest, Pack, PackName, PackObject, holds_secret};

pub const CAPABILITY: &str = "packs";

/// The pack with this name: the store's, or else the server's, which is then stored.
pub fn open(store: &Store, name: &PackName) -> Result<Pack> {
    if let Some(hash) = store.resolve(name)? {
        return store.pack(hash);
    }
    let remote = remote(store)?.ok_or_else(|| not_found(name))?;
    let fetched = remote.pack(name);
    let bundle = fetched.map_err(|error| match error.status() {
        Some(404) => not_found(name),
        _ => Error { message: format!("{name} is not in .ctx/, and {}", error.message), ..error },
    })?;
    let staged = store.stage_bundle(bundle)?;
    if let PackName::Hash(prefix) = name
        && !staged.pack.hash.hex().starts_with(prefix.as_str())
    {
        return Err(Error::network(format!("asked for {name}, the server sent another pack")));
    }
    // The server's label is not copied: it may move there.
    staged.keep(&[])
}

/// The server's packs, newest first; none without a server that keeps packs.
pub fn list(store: &Store, limit: usize) -> Result<Vec<PackSummary>> {
    let Some(remote) = remote(store)? else { return Ok(Vec::new()) };
    match remote.packs(limit) {
        Err(error) if error.status() == Some(404) => Ok(Vec::new()),
        listed => Ok(listed?.packs),
    }
}

/// A pack of the store, checked and ready to be sent.
pub struct Outgoing {
    pub hash: Digest,
    name: PackName,
    bundle: PackBundle,
}

impl Outgoing {
    pub fn read(store: &Store, name: &PackName) -> Result<Self> {
        let hash = store.resolve(name)?.ok_or_else(|| not_found(name))?;
        let manifest = store.pack(hash)?.manifest;
        let object = |hash| Ok(PackObject { hash, content: store.text(hash)? });
        let objects = manifest.contents().into_iter().map(object).collect::<Result<Vec<_>>>()?;
        let bundle = PackBundle { manifest: store.text(hash)?, objects };
        let texts = bundle.objects.iter().map(|object| object.content.as_str());
        if !manifest.is_masked() && texts.chain([bundle.manifest.as_str()]).any(holds_secret) {
            let problem = format!("{name} was made without masking, and seems to hold a secret");
            return Err(Error::refused(problem).hint("pack its log again, and push that pack"));
        }
        Ok(Self { hash, name: name.clone(), bundle })
    }

    /// A pack that was named by a label gets that label on the server too.
    pub fn send(&self, remote: &Remote) -> Result<()> {
        remote.server.require(CAPABILITY, "store packs")?;
        let label = matches!(self.name, PackName::Label(_)).then(|| self.name.to_string());
        remote.push_pack(self.hash, &UploadQuery { label }, &self.bundle).map(drop)
    }
}

fn remote(store: &Store) -> Result<Option<Remote>> {
    let Some(project) = Project::find(&store.root) else { return Ok(None) };
    project.settings()?.is_complete().then(|| connect::remote(&project)).transpose()
}

fn not_found(name: &PackName) -> Error {
    Error::not_found(format!("pack not found: {name}")).hint("'ctx log --packs' lists the packs")
}
