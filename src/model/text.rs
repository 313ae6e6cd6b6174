//! Text as people save it, and the types that are written as text.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

#[derive(Debug, thiserror::Error)]
#[error("it is not UTF-8")]
pub struct NotText;

/// Reads UTF-8, or the UTF-16 that a byte order mark announces, and leaves the mark out.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors { Err(NotText) } else { Ok(text) }
}

/// A page is stored byte for byte, so its text still has any mark that it was saved with.
pub fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches('\u{feff}').len())
}

/// Tells one text from another among those of one page.
pub type TextHash = i64;

pub fn text_hash(heading: &str, text: &str) -> TextHash {
    let hash = Sha256::new().chain_update(heading).chain_update("\n").chain_update(text).finalize();
    hash.iter().take(8).fold(0, |number, &byte| number << 8 | TextHash::from(byte))
}

/// Two digits for each byte, with no `0x` before them.
pub(super) fn from_hex<const BYTES: usize>(text: &str) -> Option<[u8; BYTES]> {
    hex::decode_to_array(text).ok().filter(|_| text.len() == 2 * BYTES)
}

/// Writes a type in JSON as its `Display` does, and reads it by its `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(super) use serde_as_text;
