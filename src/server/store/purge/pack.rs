//! A pack is named by the hashes of its texts, so one that held the text becomes another pack.

use std::collections::BTreeMap;

use crate::model::Sha;
use crate::model::run::{Digest, Pack};
use crate::model::secret::{Purged, redact_text};
use crate::server::error::{Error, Result};
use crate::server::store::Handle;
use crate::server::store::runs::NewPack;

/// With the pack's old hash. `None` if it does not hold the text.
pub fn redacted(git: &Handle, commit: Sha, purged: &[Purged]) -> Result<Option<(Digest, NewPack)>> {
    let read = |manifest: &str| {
        Pack::read(Digest::of(manifest), manifest.as_bytes()).map_err(Error::internal)
    };
    let old = String::from_utf8(git.pack_manifest(commit)?).map_err(Error::internal)?;
    let (pack, mut contents, mut renamed) = (read(&old)?, BTreeMap::new(), BTreeMap::new());
    for hash in pack.manifest.contents() {
        let text = git.pack_content(commit, hash)?;
        let text = redact_text(purged, &text).unwrap_or(text);
        renamed.insert(hash.hex(), Digest::of(&text).hex());
        contents.insert(Digest::of(&text), text);
    }
    // As text, so that a manifest of another format keeps every field.
    let manifest = redact_text(purged, &old).unwrap_or_else(|| old.clone());
    let pieces = manifest.split_inclusive(['"', ':']).map(|piece| {
        match piece.strip_suffix('"').and_then(|hex| renamed.get(hex)) {
            Some(hex) => format!("{hex}\""),
            None => piece.to_owned(),
        }
    });
    let manifest = String::from_iter(pieces);
    if manifest == old {
        return Ok(None);
    }
    let new = read(&manifest)?;
    if !new.manifest.contents().iter().eq(contents.keys()) {
        return Err(super::inseparable());
    }
    Ok(Some((pack.hash, NewPack { hash: new.hash, manifest: manifest.into_bytes(), contents })))
}
