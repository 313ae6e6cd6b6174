//! Session tokens: the JWTs that Contexo issues, so that its users stay signed in.

use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;

const ISSUER: &str = "contexo";

#[derive(Deserialize)]
struct Claims {
    sub: String,
}

pub struct Sessions {
    key: DecodingKey,
    validation: Validation,
}

impl Sessions {
    pub fn new(secret: &str) -> anyhow::Result<Self> {
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_issuer(&[ISSUER]);
        validation.set_required_spec_claims(&["exp", "iss", "sub"]);
        // One clock both issues and checks these.
        validation.leeway = 0;
        validation.validate_nbf = true;
        Ok(Self { key: DecodingKey::from_secret(secret.as_bytes())?, validation })
    }

    /// The id of the user whose session this is, if it is genuine and has not expired.
    pub fn user_id(&self, token: &str) -> Option<String> {
        jsonwebtoken::decode::<Claims>(token, &self.key, &self.validation)
            .ok()
            .map(|data| data.claims.sub)
    }
}
