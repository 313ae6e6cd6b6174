use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// The first half of a SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TextId(#[serde(with = "hex::serde::no_prefix")] [u8; 16]);

impl TextId {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let hash = Sha256::digest(bytes);
        Self(std::array::from_fn(|at| hash[at]))
    }

    pub(super) fn hex(self) -> String {
        hex::encode(self.0)
    }
}
