//! Making and hashing tokens.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the operating system provides randomness");
    hex::encode(random)
}

/// The form in which a token is stored. Tokens are random, so a fast hash is enough.
pub fn digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

/// Compares in constant time. Comparing digests hides the length too.
pub fn same(one: &str, other: &str) -> bool {
    Sha256::digest(one).as_slice().ct_eq(Sha256::digest(other).as_slice()).into()
}
