//! Talking to an issuer: its discovery document, its keys and its token endpoint.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithBody;
use ureq::{Agent, RequestBuilder};

use crate::model::api::Code;
use crate::server::error::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 1 << 20;
const FRESH_FOR: Duration = Duration::from_secs(60 * 60);
/// How long the last keys serve while the issuer cannot be reached.
const USABLE_FOR: Duration = Duration::from_secs(24 * 60 * 60);
/// Tokens with made-up key ids must not turn into a flood of requests to the issuer.
const RETRY_AFTER: Duration = Duration::from_secs(10);

pub struct Issuer {
    pub url: String,
    agent: Agent,
    cache: tokio::sync::Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    published: Option<Arc<Published>>,
    /// The last fetch that failed, or that an unknown key id caused.
    retried: Option<Instant>,
}

struct Published {
    discovery: Discovery,
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    jwks_uri: String,
    authorization_endpoint: Option<String>,
    token_endpoint: Option<String>,
    userinfo_endpoint: Option<String>,
}

#[derive(Deserialize)]
pub struct Tokens {
    pub id_token: String,
    pub access_token: Option<String>,
}

/// Why the token endpoint gave none.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    error: String,
    error_description: String,
}

impl Issuer {
    pub fn new(url: &str) -> anyhow::Result<Self> {
        let mut settings = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(TIMEOUT));
        if is_loopback(&secure(url)?) {
            settings = settings.proxy(None);
        }
        Ok(Self { url: url.into(), agent: settings.build().new_agent(), cache: Default::default() })
    }

    pub async fn authorization_endpoint(&self) -> Result<Option<String>> {
        Ok(self.published(|_| true).await?.discovery.authorization_endpoint.clone())
    }

    /// An unknown id has the keys fetched again, since the issuer may have rotated them.
    pub async fn key(&self, id: Option<&str>) -> Result<Option<DecodingKey>> {
        Ok(self.published(|known| known.key(id).is_some()).await?.key(id).cloned())
    }

    /// Trades an authorization code for tokens.
    pub async fn redeem(
        &self,
        form: Vec<(&'static str, String)>,
        client_id: &str,
        secret: Option<&str>,
    ) -> Result<Tokens> {
        let discovery = &self.published(|_| true).await?.discovery;
        let endpoint = discovery.token_endpoint.as_deref().context("it has no token_endpoint");
        let endpoint = endpoint.and_then(secure).map_err(unreachable)?;

        let mut outcome = None;
        // Which way a client proves itself is registered with the provider, and published nowhere.
        if let Some(secret) = secret {
            let request =
                self.agent.post(&endpoint).header("Authorization", basic(client_id, secret));
            let answer = ask_for_tokens(request, form.clone()).await?;
            outcome = Some(answer).filter(|it| !it.as_ref().is_err_and(Refusal::is_of_the_client));
        }
        let outcome = match outcome {
            Some(outcome) => outcome,
            None => {
                let client = [("client_id", Some(client_id)), ("client_secret", secret)];
                let client =
                    client.into_iter().filter_map(|(name, value)| Some((name, value?.to_owned())));
                ask_for_tokens(self.agent.post(&endpoint), form.into_iter().chain(client).collect())
                    .await?
            }
        };
        outcome.map_err(|Refusal { error, error_description }| {
            tracing::warn!(
                error,
                error_description,
                "the identity provider refused a sign-in code"
            );
            Code::Unauthorized
                .error("the identity provider refused the sign-in code; the server's log says why")
        })
    }

    /// What the issuer says of whoever an access token is for. `None` if it has no place to ask.
    pub async fn user_info<T: DeserializeOwned + Send + 'static>(
        &self,
        access_token: &str,
    ) -> Result<Option<T>> {
        let published = self.published(|_| true).await?;
        let Some(endpoint) = &published.discovery.userinfo_endpoint else { return Ok(None) };
        let request = self.agent.get(secure(endpoint).map_err(unreachable)?);
        let request = request.header("Authorization", format!("Bearer {access_token}"));
        off_thread(move || json(request.call()?).context("its userinfo").map(Some)).await
    }

    async fn published(&self, suffices: impl Fn(&Published) -> bool) -> Result<Arc<Published>> {
        let mut cache = self.cache.lock().await;
        let younger = |cache: &Cache, age| {
            cache.published.clone().filter(|published| published.fetched.elapsed() < age)
        };
        let fresh = younger(&cache, FRESH_FOR);
        if let Some(published) = fresh.clone().filter(|published| suffices(published)) {
            return Ok(published);
        }
        let mut failure = unreachable(anyhow!("the last try failed moments ago"));
        if cache.retried.is_none_or(|at| at.elapsed() > RETRY_AFTER) {
            // Set first, in case the caller hangs up during the fetch.
            cache.retried = Some(Instant::now());
            let (agent, url) = (self.agent.clone(), self.url.clone());
            match off_thread(move || fetch(&agent, &url)).await {
                Ok(published) => {
                    cache.published = Some(Arc::new(published));
                    cache.retried.take_if(|_| fresh.is_none());
                }
                Err(error) => failure = error,
            }
        }
        younger(&cache, USABLE_FOR).ok_or(failure)
    }
}

impl Refusal {
    fn is_of_the_client(&self) -> bool {
        // Keycloak says the second, and some providers answer 401 with no word.
        ["invalid_client", "unauthorized_client", ""].contains(&self.error.as_str())
    }
}

impl Published {
    /// A token may leave the id out only if there is just one key.
    fn key(&self, id: Option<&str>) -> Option<&DecodingKey> {
        match (id, self.keys.as_slice()) {
            (None, [(_, only)]) => Some(only),
            (None, _) => None,
            (id, keys) => keys.iter().find(|(known, _)| known.as_deref() == id).map(|(_, key)| key),
        }
    }
}

async fn ask_for_tokens(
    request: RequestBuilder<WithBody>,
    form: Vec<(&'static str, String)>,
) -> Result<Result<Tokens, Refusal>> {
    off_thread(move || {
        let reply = request.send_form(form)?;
        if reply.status().is_client_error() {
            Ok(Err(body(reply).unwrap_or_default()))
        } else {
            json(reply).map(Ok)
        }
    })
    .await
}

fn fetch(agent: &Agent, issuer: &str) -> anyhow::Result<Published> {
    #[derive(Deserialize)]
    struct KeySet {
        keys: Vec<serde_json::Value>,
    }
    let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
    let discovery: Discovery = json(agent.get(&url).call()?).context(url)?;
    ensure!(discovery.issuer == issuer, "it calls itself {:?}, not {issuer:?}", discovery.issuer);
    let set: KeySet = json(agent.get(secure(&discovery.jwks_uri)?).call()?)?;
    // One key of a kind that we cannot read must not hide the others.
    let keys = (set.keys.into_iter())
        .filter_map(|key| serde_json::from_value::<Jwk>(key).ok())
        .filter(|key| key.common.public_key_use != Some(PublicKeyUse::Encryption))
        .filter_map(|key| Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?)));
    Ok(Published { discovery, keys: keys.collect(), fetched: Instant::now() })
}

fn json<T: DeserializeOwned>(reply: Response<ureq::Body>) -> anyhow::Result<T> {
    ensure!(reply.status().is_success(), "it answered {}", reply.status());
    body(reply)
}

fn body<T: DeserializeOwned>(reply: Response<ureq::Body>) -> anyhow::Result<T> {
    let body = reply.into_body().into_with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
    Ok(serde_json::from_slice(&body)?)
}

fn basic(client_id: &str, secret: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    let [id, secret] = [client_id, secret].map(|text| utf8_percent_encode(text, RESERVED));
    format!("Basic {}", BASE64_STANDARD.encode(format!("{id}:{secret}")))
}

/// Keys that came over plain HTTP would prove nothing.
fn secure(url: &str) -> anyhow::Result<Uri> {
    let uri: Uri = url.parse().with_context(|| format!("{url:?} is not a URL"))?;
    let local = uri.scheme_str() == Some("http") && is_loopback(&uri);
    ensure!(local || uri.scheme_str() == Some("https"), "the issuer's URL {url:?} must be https");
    Ok(uri)
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Not in the slots of `blocking`: a slow issuer must not hold reads or pushes up.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?.map_err(unreachable)
}

fn unreachable(cause: anyhow::Error) -> Error {
    let message = "the identity provider cannot be reached; try again later";
    Code::IssuerUnavailable.error(message).because(cause)
}
