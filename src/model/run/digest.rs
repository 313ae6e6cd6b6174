use std::io;
use std::str::FromStr;

use derive_more::{Debug, Display};
use sha2::{Digest as _, Sha256};
use utoipa::ToSchema;

use crate::model::text::{from_hex, serde_as_text};

/// The SHA-256 that names a content or a manifest. It is written `sha256:<64 hex>`.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String)]
#[display("sha256:{}", self.hex())]
#[debug("{self}")]
pub struct Digest([u8; 32]);

#[derive(Debug, thiserror::Error)]
#[error("a hash is 64 hex digits, with or without sha256: before them")]
pub struct InvalidDigest;

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }

    /// The 12 digits that lists and reports show.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl FromStr for Digest {
    type Err = InvalidDigest;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        from_hex(without_scheme(text)).map(Self).ok_or(InvalidDigest)
    }
}

pub(super) fn without_scheme(text: &str) -> &str {
    let text = text.strip_prefix("ctx://").unwrap_or(text);
    text.strip_prefix("sha256:").unwrap_or(text)
}

serde_as_text!(Digest);

/// Hashes what passes through it.
pub(super) struct Hashing<W> {
    hasher: Sha256,
    inner: W,
}

impl<W> Hashing<W> {
    pub fn new(inner: W) -> Self {
        Self { hasher: Sha256::new(), inner }
    }

    pub fn digest(&self) -> Digest {
        Digest(self.hasher.clone().finalize().into())
    }
}

impl<W: io::Write> io::Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
