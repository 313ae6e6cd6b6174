//! Values that the server hands out, and knows again without storing them.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::server::error::{Error, Result};
use crate::server::secret;

/// Each prefix has a key of its own, so no value passes for one of another kind, or for a session.
pub struct Signer {
    prefix: &'static str,
    signing: EncodingKey,
    checking: DecodingKey,
    validation: Validation,
}

impl Signer {
    pub fn new(prefix: &'static str, session_secret: &str) -> anyhow::Result<Self> {
        let key = secret::digest(&format!("{prefix}:{session_secret}"));
        let mut validation = Validation::new(Algorithm::HS256);
        // A value that has an `exp` is still held to it.
        validation.required_spec_claims.clear();
        validation.leeway = 0;
        Ok(Self {
            prefix,
            signing: EncodingKey::from_secret(key.as_bytes())?,
            checking: DecodingKey::from_secret(key.as_bytes())?,
            validation,
        })
    }

    pub fn sign(&self, claims: &impl Serialize) -> Result<String> {
        let signed = jsonwebtoken::encode(&Header::default(), claims, &self.signing);
        Ok(format!("{}{}", self.prefix, signed.map_err(Error::internal)?))
    }

    /// Whether it looks like one of this kind, genuine or not.
    pub fn is_of_kind(&self, value: &str) -> bool {
        value.starts_with(self.prefix)
    }

    /// What a value says, if it is genuine and has not expired.
    pub fn read<T: DeserializeOwned>(&self, value: &str) -> Option<T> {
        let signed = value.strip_prefix(self.prefix)?;
        jsonwebtoken::decode(signed, &self.checking, &self.validation).ok().map(|data| data.claims)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_value_is_read_only_in_time_by_its_own_kind_and_server() {
        let signer = |prefix, secret| Signer::new(prefix, secret).unwrap();
        let (ours, now) = (signer("a_", "one"), chrono::Utc::now().timestamp());
        let [fresh, old] = [now + 600, now - 1].map(|exp| ours.sign(&json!({"exp": exp})).unwrap());
        assert!(ours.read::<Value>(&fresh).is_some());
        assert!(ours.read::<Value>(&old).is_none());
        assert!(signer("a_", "two").read::<Value>(&fresh).is_none());
        assert!(signer("b_", "one").read::<Value>(&fresh.replacen("a_", "b_", 1)).is_none());
    }
}
