//! Texts that the sync state refers to, stored by their hash.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;

use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use super::{Checkout, Project};
use crate::client::error::{IoContext, Result};

/// The first half of a SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct TextId(#[serde(with = "hex")] [u8; 16]);

/// The state has thousands, and this is several times faster than `hex`'s own.
impl Serialize for TextId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&format_args!("{:032x}", u128::from_be_bytes(self.0)))
    }
}

impl TextId {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let hash = Sha256::digest(bytes);
        Self(std::array::from_fn(|at| hash[at]))
    }

    pub(super) fn hex(self) -> String {
        hex::encode(self.0)
    }
}

impl Project {
    /// `None` if the text is gone or damaged.
    pub fn object(&self, digest: TextId) -> Option<String> {
        let text = fs::read_to_string(self.sync_file("objects").join(digest.hex())).ok()?;
        (TextId::of(&text) == digest).then_some(text)
    }

    pub(super) fn drop_object(&self, digest: TextId) {
        // One left behind only takes room.
        fs::remove_file(self.sync_file("objects").join(digest.hex())).ok();
    }
}

impl Checkout {
    /// A crash may have left some that the saved state does not refer to.
    pub(super) fn drop_stray_objects(&self) {
        let needed =
            HashSet::<_>::from_iter(self.objects.iter().map(|digest| OsString::from(digest.hex())));
        let stored =
            fs::read_dir(self.project.sync_file("objects")).into_iter().flatten().flatten();
        for stray in stored.filter(|file| !needed.contains(&file.file_name())) {
            fs::remove_file(stray.path()).ok();
        }
    }

    /// Keeps a text for as long as the state refers to it.
    pub fn store(&mut self, text: &str) -> Result<TextId> {
        let digest = TextId::of(text);
        if self.project.object(digest).is_none() {
            let folder = self.project.sync_file("objects");
            let path = folder.join(digest.hex());
            fs::create_dir_all(&folder)
                .and_then(|()| fs::write(&path, text))
                .cannot("write", &path)?;
            self.unsynced.push(path);
        }
        self.objects.insert(digest);
        Ok(digest)
    }
}
