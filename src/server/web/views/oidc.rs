//! Signing in at the identity provider: the authorization code flow, with PKCE.

use actix_web::{HttpRequest, HttpResponse, get};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde::Deserialize;

use super::sign_in::{ask, signed_in};
use crate::model::api::{Code, Session, SignIn};
use crate::server::error::{Error, Result};
use crate::server::http::extract::{Query, service};
use crate::server::http::origin::{client_address, server_url};
use crate::server::oauth::challenge_of;
use crate::server::oidc::GOOGLE;
use crate::server::secret;
use crate::server::web::cookies::SIGN_IN;
use crate::server::web::frame::redirect;
use crate::server::web::links;

const ATTEMPT_SECONDS: i64 = 10 * 60;

/// A sign-in that is under way. Only the browser that began it has it, in a cookie.
struct Attempt {
    verifier: String,
    next: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Start {
    next: String,
    /// The account that the provider remembers is the wrong one.
    afresh: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    state: String,
    code: Option<String>,
    error: Option<String>,
    error_description: String,
}

impl Attempt {
    fn of(request: &HttpRequest) -> Option<Self> {
        let cookie = SIGN_IN.read(request)?;
        let (verifier, next) = cookie.split_once('.')?;
        let next = String::from_utf8(BASE64.decode(next).ok()?).ok()?;
        Some(Self { verifier: verifier.to_owned(), next })
    }

    fn cookie(&self) -> String {
        format!("{}.{}", self.verifier, BASE64.encode(&self.next))
    }

    /// A value that is bound to this attempt, and gives nothing of it away.
    fn derive(&self, purpose: &str) -> String {
        secret::digest(&format!("{purpose}:{}", self.verifier))
    }
}

#[get("/sign-in/oidc")]
pub async fn start(request: HttpRequest, Query(to): Query<Start>) -> Result<HttpResponse> {
    let provider = service(&request).providers.main()?.info().await?;
    let endpoint = provider.authorization_endpoint.ok_or_else(|| {
        Code::InvalidSignIn.error("the identity provider has no page to sign in on")
    })?;
    let attempt = Attempt { verifier: secret::random_hex(32), next: links::local(&to.next).into() };
    // Google documents only the first, and some others refuse it.
    let prompt = if provider.issuer == GOOGLE { "select_account" } else { "login" };
    let arguments = [
        ("response_type", "code"),
        ("scope", "openid email profile"),
        ("client_id", &provider.client_id),
        ("redirect_uri", &callback(&request)),
        ("state", &attempt.derive("state")),
        ("nonce", &attempt.derive("nonce")),
        ("code_challenge", &challenge_of(&attempt.verifier)),
        ("code_challenge_method", "S256"),
        ("prompt", if to.afresh { prompt } else { "" }),
    ];
    let mut response = redirect(&links::with_query(&endpoint, &arguments));
    let cookie = SIGN_IN.set(&request, &attempt.cookie(), ATTEMPT_SECONDS);
    response.add_cookie(&cookie).map_err(Error::internal)?;
    Ok(response)
}

#[get("/sign-in/callback")]
pub async fn finish(request: HttpRequest, Query(answer): Query<Answer>) -> Result<HttpResponse> {
    let begun_here = |attempt: &Attempt| secret::same(&attempt.derive("state"), &answer.state);
    let Some(attempt) = Attempt::of(&request).filter(begun_here) else {
        let problem = "that sign-in took too long or began in another browser; try again";
        let next = Attempt::of(&request).map(|attempt| attempt.next).unwrap_or_default();
        return ask(&request, &next, Some(Code::InvalidSignIn.error(problem))).await;
    };
    if let Some(error) = &answer.error {
        tracing::warn!(
            error,
            error_description = answer.error_description,
            "the identity provider refused a sign-in"
        );
    }
    let mut response = match redeem(&request, &attempt, answer.code).await {
        Ok(session) => signed_in(&request, &session, redirect(links::local(&attempt.next)))?,
        Err(error) => ask(&request, &attempt.next, Some(error)).await?,
    };
    response.add_cookie(&SIGN_IN.clear(&request)).map_err(Error::internal)?;
    Ok(response)
}

async fn redeem(request: &HttpRequest, attempt: &Attempt, code: Option<String>) -> Result<Session> {
    let refused = || Code::Unauthorized.error("the identity provider did not sign you in");
    let proof = SignIn {
        id_token: None,
        access_token: None,
        code: Some(code.ok_or_else(refused)?),
        redirect_uri: Some(callback(request)),
        code_verifier: Some(attempt.verifier.clone()),
        nonce: Some(attempt.derive("nonce")),
    };
    let service = service(request);
    service.sign_in(service.providers.main()?, &proof, client_address(request)).await
}

fn callback(request: &HttpRequest) -> String {
    format!("{}/sign-in/callback", server_url(request))
}
