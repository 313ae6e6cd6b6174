use std::{fmt, ops::RangeInclusive, str::FromStr};

/// The id of a git object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sha([u8; 20]);

impl Sha {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl TryFrom<&[u8]> for Sha {
    type Error = std::array::TryFromSliceError;

    fn try_from(bytes: &[u8]) -> Result<Self, Self::Error> {
        bytes.try_into().map(Self)
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 40];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        f.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A sha as people type it: 4 to 64 hex digits in either case.
#[derive(Clone, Debug)]
pub struct ShaPrefix(String);

#[derive(Debug, thiserror::Error)]
#[error("a sha is 4 to 64 hex digits")]
pub struct InvalidSha;

impl ShaPrefix {
    /// The shas that start with this prefix; `None` when it is longer than any sha.
    pub fn range(&self) -> Option<RangeInclusive<Sha>> {
        let pad = |digits: String| {
            let mut bytes = [0; 20];
            hex::decode_to_slice(digits, &mut bytes).ok().map(|()| Sha(bytes))
        };
        Some(pad(format!("{:0<40}", self.0))?..=pad(format!("{:f<40}", self.0))?)
    }
}

impl FromStr for ShaPrefix {
    type Err = InvalidSha;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let valid = (4..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit());
        valid.then(|| Self(text.to_owned())).ok_or(InvalidSha)
    }
}
