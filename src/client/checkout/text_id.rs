use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

/// The first half of a SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct TextId(#[serde(with = "hex")] [u8; 16]);

/// `hex`'s own would put `0x` first.
impl Serialize for TextId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(hex::Buffer::<16>::new().format(&self.0))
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
