//! Sign-in by OpenID Connect: checks that an ID token is a provider's word on who someone is.

mod issuer;

use anyhow::{Context, ensure};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Validation};
use serde::Deserialize;
use serde_json::Value;

use self::issuer::{Issuer, Tokens};
use super::config::Config;
use super::error::{Error, Result};
use crate::model::api::{Code, ProviderInfo, SignIn};

pub const GOOGLE: &str = "https://accounts.google.com";

/// Someone whom a provider vouches for.
pub struct Identity {
    pub issuer: String,
    pub subject: String,
    /// Only one that is verified.
    pub email: Option<String>,
    pub name: String,
}

pub struct Provider {
    issuer: Issuer,
    client_id: String,
    client_secret: Option<String>,
    /// Empty allows all.
    allowed_domains: Vec<String>,
    /// The operator's word that every address it gives is its holder's.
    trusts_addresses: bool,
}

#[derive(Deserialize)]
struct Claims {
    #[serde(flatten)]
    person: Person,
    nonce: Option<String>,
    aud: Value,
    azp: Option<String>,
    /// Google's: the Workspace domain that manages the account.
    hd: Option<String>,
}

/// What an ID token and the userinfo endpoint may both say.
#[derive(Deserialize)]
struct Person {
    sub: String,
    email: Option<String>,
    #[serde(default)]
    email_verified: Value,
    /// Entra's: the owner of the address's domain has been verified.
    #[serde(default)]
    xms_edov: Value,
    name: Option<String>,
}

/// The providers that the settings name.
pub struct Providers {
    configured: Option<Provider>,
    google: Option<Provider>,
}

impl Providers {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let provider = |issuer: &str, client_id: &str| {
            anyhow::Ok(Provider {
                issuer: Issuer::new(issuer)?,
                client_id: client_id.to_owned(),
                client_secret: config.oidc_client_secret.clone(),
                allowed_domains: config.oidc_allowed_domains.clone(),
                trusts_addresses: config.oidc_trust_emails && issuer != GOOGLE,
            })
        };
        let configured = match (&config.oidc_issuer, config.oidc_client_id.as_deref()) {
            (Some(issuer), id) => {
                Some(provider(issuer, id.context("oidc_issuer needs oidc_client_id")?)?)
            }
            (None, id) => {
                ensure!(id.is_none(), "oidc_client_id needs oidc_issuer");
                None
            }
        };
        let mut google =
            config.google_client_id.as_deref().map(|id| provider(GOOGLE, id)).transpose()?;
        // The secret belongs to the main provider, and must reach no other.
        if let (Some(_), Some(google)) = (&configured, &mut google) {
            google.client_secret = None;
        }
        Ok(Self { configured, google })
    }

    /// The configured issuer, or else Google.
    pub fn main(&self) -> Result<&Provider> {
        self.configured
            .as_ref()
            .or(self.google.as_ref())
            .ok_or_else(|| not_configured("OpenID Connect"))
    }

    pub fn google(&self) -> Result<&Provider> {
        self.google.as_ref().ok_or_else(|| not_configured("Google"))
    }
}

impl Provider {
    pub async fn info(&self) -> Result<ProviderInfo> {
        Ok(ProviderInfo {
            issuer: self.issuer.url.clone(),
            client_id: self.client_id.clone(),
            authorization_endpoint: self.issuer.authorization_endpoint().await?,
        })
    }

    pub async fn identify(&self, proof: &SignIn) -> Result<Identity> {
        let Tokens { id_token, access_token } =
            match (&proof.id_token, &proof.code, &proof.redirect_uri) {
                (Some(token), None, _) => {
                    Tokens { id_token: token.clone(), access_token: proof.access_token.clone() }
                }
                (None, Some(code), Some(redirect_uri)) => {
                    let mut form = vec![
                        ("grant_type", "authorization_code".to_owned()),
                        ("code", code.clone()),
                        ("redirect_uri", redirect_uri.clone()),
                    ];
                    form.extend(proof.code_verifier.clone().map(|text| ("code_verifier", text)));
                    self.issuer.redeem(form, &self.client_id, self.client_secret.as_deref()).await?
                }
                _ => {
                    let rule = "send either id_token, or code with redirect_uri";
                    return Err(Code::InvalidSignIn.error(rule));
                }
            };
        let mut claims = self.verify(id_token.trim()).await?;
        self.check(&claims, proof.nonce.as_deref())?;
        if let Some(access_token) =
            access_token.filter(|_| self.address_of(&claims.person).is_none())
        {
            match self.issuer.user_info::<Person>(&access_token).await {
                Ok(Some(told)) if told.sub != claims.person.sub => {
                    return Err(refused("the provider's userinfo is about someone else"));
                }
                Ok(Some(told)) => {
                    claims.person = Person { name: claims.person.name.or(told.name), ..told }
                }
                Ok(None) => {}
                // Someone who has signed in before needs no address.
                Err(error) => {
                    tracing::warn!(%error, "cannot ask the identity provider for an address")
                }
            }
        }
        self.accept(claims)
    }

    async fn verify(&self, token: &str) -> Result<Claims> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| refused("it is not a JWT"))?;
        // With a shared-secret algorithm, anyone who has the public key could sign.
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(refused("it is not signed with a public-key algorithm"));
        }
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.set_audience(&[&self.client_id]);
        validation.validate_nbf = true;
        match self.issuer.url.as_str() {
            GOOGLE => validation.set_issuer(&[GOOGLE, "accounts.google.com"]),
            issuer => validation.set_issuer(&[issuer]),
        }
        let key = self.issuer.key(header.kid.as_deref()).await?;
        let key = key.ok_or_else(|| refused("the issuer has no key with its id"))?;
        let decoded = jsonwebtoken::decode(token, &key, &validation).map_err(|error| {
            refused(match error.kind() {
                ErrorKind::ExpiredSignature => "it has expired",
                ErrorKind::ImmatureSignature => "it is not valid yet",
                ErrorKind::InvalidIssuer => "it is from another issuer",
                ErrorKind::InvalidAudience => "it is meant for another application",
                ErrorKind::MissingRequiredClaim(_) | ErrorKind::Json(_) => "it lacks a claim",
                _ => "its signature is wrong",
            })
        })?;
        Ok(decoded.claims)
    }

    fn check(&self, claims: &Claims, nonce: Option<&str>) -> Result<()> {
        let shared = claims.aud.as_array().is_some_and(|audiences| audiences.len() > 1);
        if claims.azp.as_ref().map_or(shared, |party| *party != self.client_id) {
            Err(refused("it is meant for another application"))
        } else if nonce.is_some() && claims.nonce.as_deref() != nonce {
            Err(refused("it belongs to another sign-in (the nonce differs)"))
        } else if claims.person.sub.is_empty() {
            Err(refused("it lacks a claim"))
        } else {
            Ok(())
        }
    }

    fn address_of(&self, person: &Person) -> Option<String> {
        // Some providers send text, or a digit.
        let is_true = |claim: &Value| {
            ["true", "1"].contains(&claim.to_string().to_lowercase().trim_matches('"'))
        };
        let is_verified =
            self.trusts_addresses || is_true(&person.email_verified) || is_true(&person.xms_edov);
        person.email.clone().filter(|email| is_verified && !email.is_empty())
    }

    fn accept(&self, Claims { person, hd, .. }: Claims) -> Result<Identity> {
        let email = self.address_of(&person);
        if let Some(email) = &email {
            let domain = email.rsplit_once('@').map_or("", |(_, domain)| domain);
            // Anyone can keep a private Google account under an address that they once had at work.
            let managed = self.issuer.url != GOOGLE || hd.is_some() || domain == "gmail.com";
            let listed =
                self.allowed_domains.iter().any(|allowed| allowed.eq_ignore_ascii_case(domain));
            if !(self.allowed_domains.is_empty() || listed && managed) {
                let message =
                    format!("{email} is not an account of a domain that may sign in here");
                return Err(Code::DomainNotAllowed.error(message));
            }
        }
        let (issuer, name) = (self.issuer.url.clone(), person.name.unwrap_or_default());
        Ok(Identity { issuer, subject: person.sub, email, name })
    }
}

fn refused(why: &str) -> Error {
    Code::Unauthorized.error(format!("invalid ID token: {why}"))
}

fn not_configured(provider: &str) -> Error {
    let message = format!("sign-in with {provider} is not configured on this server");
    Code::SignInNotConfigured.error(message)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn at_google_an_allowed_domain_must_also_manage_the_account() {
        let provider = Provider {
            issuer: Issuer::new(GOOGLE).unwrap(),
            client_id: "app".into(),
            client_secret: None,
            allowed_domains: vec!["example.com".into()],
            trusts_addresses: false,
        };
        let accept = |hd: Value| {
            let claims = json!({"sub": "1", "aud": "app", "email": "ann@example.com", "email_verified": true, "hd": hd});
            provider.accept(serde_json::from_value(claims).unwrap())
        };
        assert_eq!(accept(json!("example.com")).unwrap().email.unwrap(), "ann@example.com");
        assert_eq!(accept(Value::Null).err().unwrap().code, Code::DomainNotAllowed);
    }
}
