//! Tells a cache's whole bytes from damaged ones. Another build of `ctx` may hash otherwise, and
//! then makes the cache again.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

pub fn append(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(checksum(&bytes));
    bytes
}

/// The bytes before the checksum, if it is theirs.
pub fn strip(bytes: &[u8]) -> Option<&[u8]> {
    let (rest, sum) = bytes.split_last_chunk()?;
    (*sum == checksum(rest)).then_some(rest)
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    FixedState::default().hash_one(bytes).to_le_bytes()
}
